"""Reading a UTF-8 file by lines or whole, within the limit on one record."""

import os
import re
from collections.abc import Iterator
from typing import IO, Any, TextIO

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB, RECORD_BYTES

Line = tuple[int, str]

_BAD_BYTE = "[\udc80-\udcff]"  # How surrogateescape marks one.
_NOT_UTF8 = "not UTF-8 text. Unpack the file, or save it as UTF-8."


class NotATranscript(BadInput):
    """A file that is something else altogether, which the import of a folder passes over."""


def numbered_lines(file: TextIO, name: str) -> Iterator[Line]:
    """Those that are not blank."""
    for number, line in enumerate(iter(lambda: file.readline(RECORD_BYTES + 1), ""), 1):
        if len(line) > RECORD_BYTES:
            raise BadInput(f"{name}, line {number}: longer than the limit of {RECORD_BYTES // MB} MB. Split it.")
        if not line.isascii() and re.search(_BAD_BYTE, line):
            error = BadInput if number > 1 or line.startswith(("{", "[")) else NotATranscript
            raise error(f"{name}, line {number}: {_NOT_UTF8}")
        if not line.isspace():
            yield number, line.removeprefix("\ufeff")  # Joining files leaves their marks in the middle.


def whole_text(file: TextIO, name: str) -> str:
    check_document(file, name)
    file.seek(0)
    if bad := re.search(_BAD_BYTE, text := file.read()):
        number = text.count("\n", 0, bad.start()) + 1
        raise BadInput(f"{name}, line {number}: {_NOT_UTF8}")
    return text


def check_document(file: IO[Any], name: str) -> None:
    """Before a file is read whole."""
    if os.fstat(file.fileno()).st_size > RECORD_BYTES:
        raise BadInput(f"{name}: a JSON document over the limit of {RECORD_BYTES // MB} MB. Split it.")
