"""Reading a UTF-8 file by lines or whole, within the limit on the size of one record."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, TextIO

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, errors_located_at, parse_json
from foldmem.core.limits import MB, RECORD_BYTES

NumberedLine = tuple[int, str]

_BAD_BYTE = "[\udc80-\udcff]"  # What `open_text` turns a byte into if it is not UTF-8.
_NOT_UTF8 = "not UTF-8 text. Unpack the file, or save it as UTF-8."


class NotATranscript(BadInput):
    """The file is in no format that foldmem reads. The import of a folder skips such a file."""


def open_text(path: str) -> TextIO:
    """Open a UTF-8 file so that a bad byte does not raise, and `numbered_lines` or `whole_text` can name its line."""
    return open(path, encoding="utf-8-sig", errors="surrogateescape")


def numbered_lines(file: TextIO, name: str) -> Iterator[NumberedLine]:
    """Yield each line that is not blank, after its number. Raise BadInput for one that is too long or not UTF-8."""
    number = 0
    while line := file.readline(RECORD_BYTES + 1):
        number += 1
        if len(line) > RECORD_BYTES:
            raise BadInput(f"{name}, line {number}: longer than the limit of {RECORD_BYTES // MB} MB. Split it.")
        if not line.isascii() and re.search(_BAD_BYTE, line):
            if number == 1 and not line.startswith(("{", "[")):
                raise NotATranscript(f"{name}, line {number}: {_NOT_UTF8}")
            raise BadInput(f"{name}, line {number}: {_NOT_UTF8}")
        if not line.isspace():
            yield number, line.removeprefix("\ufeff")  # Joining files leaves their byte order marks in the middle.


def whole_text(file: TextIO, name: str) -> str:
    """Return the file's text from its start. Raise BadInput if it is too large or not UTF-8."""
    check_document_size(file, name)
    file.seek(0)
    text = file.read()
    bad_byte = re.search(_BAD_BYTE, text)
    if bad_byte:
        number = text.count("\n", 0, bad_byte.start()) + 1
        raise BadInput(f"{name}, line {number}: {_NOT_UTF8}")
    return text


def check_document_size(file: IO[Any], name: str) -> None:
    """Raise BadInput if the file is too large to be read whole."""
    if os.fstat(file.fileno()).st_size > RECORD_BYTES:
        raise BadInput(f"{name}: a JSON document over the limit of {RECORD_BYTES // MB} MB. Split it.")


def is_json_lines(first_two_lines: Sequence[str]) -> bool:
    """Return whether a file that starts with these lines has one object a line, and not one JSON value in all."""
    if len(first_two_lines) < 2:
        return False
    first = first_two_lines[0].strip()
    return first.startswith("{") and (first.endswith("}") or first_two_lines[1].startswith("{"))


def object_or_empty(text: str) -> Fields:
    """Return the JSON object in `text`, with its keys in lower case, or an empty one if it holds anything else."""
    try:
        return as_fields(parse_json(text), "it")
    except BadInput:
        return {}


def json_objects(lines: Iterable[NumberedLine]) -> Iterator[Fields]:
    """Yield the object on each line, with its keys in lower case. Skip a last line that was only half written."""
    for number, line in lines:
        if line.endswith("\n") or object_or_empty(line):
            with errors_located_at(f"line {number}"):
                fields = as_fields(parse_json(line), "each line")
            yield fields
