"""The reader of plain turns and of providers' messages, as JSON Lines or as one JSON document.

It takes every file that no other reader claims, so it also says why a file cannot be read at all.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.fields import (
    Fields,
    IncomingMessage,
    as_fields,
    errors_located_at,
    name_or_id,
    optional_time,
    parse_json,
)
from foldmem.core.text import quoted
from foldmem.formats import archive
from foldmem.formats.plain import read_turn
from foldmem.formats.text_files import (
    NotATranscript,
    NumberedLine,
    is_json_lines,
    numbered_lines,
    object_or_empty,
    open_text,
    whole_text,
)
from foldmem.messages.parse import read_message
from foldmem.readers import databases, unsupported
from foldmem.readers.lenient import mappings
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader

_ARRAY_START = r'(?i)\A\s*\[|"messages"\s*:\s*\['
_UNKNOWN_FORMAT = "The file is in no format that foldmem reads."
_RESULT_KEYS = {"type", "tool_use_id", "is_error", "status", "cache_control", "name", "toolset_name", "caller"}


def read(path: str, session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the file's messages. Raise NotATranscript if it is some other kind of file."""
    if description := unsupported.description_of(Opening(path)):
        raise NotATranscript(f"{shown_as}: this is {description}")
    if databases.is_database(path):
        with databases.opened(path, shown_as):  # A damaged database gets an error of its own.
            raise NotATranscript(
                f"{shown_as}: a database of no tool that foldmem knows. From foldmem's own, export first."
            )
    with open_text(path) as file:
        lines = numbered_lines(file, shown_as)
        first_two = list(islice(lines, 2))
        if not first_two:
            return
        number, first_line = first_two[0]
        if not first_line.lstrip().startswith(("{", "[")):
            raise NotATranscript(
                f"{shown_as}, line {number}: not JSON, nor a dated note. "
                "Give JSON Lines of turns, an array of messages, or only lines like: 2026-03-01 text"
            )
        if is_json_lines([line for _, line in first_two]):
            _check_is_transcript(first_two, shown_as)
            yield from _read_lines(chain(first_two, lines), session, shown_as)
        else:
            yield from _read_document(whole_text(file, shown_as).rstrip(), session, shown_as)


def _check_is_transcript(first_two: list[NumberedLine], shown_as: str) -> None:
    """Raise NotATranscript if the first lines are whole objects with no sign of a message, as a program's log has."""
    rows = [object_or_empty(line) for _, line in first_two]
    if all(rows) and not any("messages" in row or _looks_like_message(row) for row in rows):
        number, _ = first_two[0]
        raise NotATranscript(f'{shown_as}, line {number}: "role" is missing. {_UNKNOWN_FORMAT}')


def _read_lines(lines: Iterable[NumberedLine], session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the messages of JSON Lines, where a line is one message or a whole conversation."""
    for position, (number, line) in enumerate(lines, 1):
        where = f"{shown_as}, line {number}"
        with errors_located_at(where):
            fields = as_fields(parse_json(line), "each line")
            if archive.is_header(fields):
                raise BadInput("an export starts here, after turns that are not part of it. Import it on its own.")
            if "messages" in fields:
                own_session = name_or_id(fields, "session") or f"{session}-{position}"
                for item in _conversation(fields):
                    yield from _messages(item, own_session, where)
            else:
                yield from _messages(fields, session, where)


def _read_document(text: str, session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the messages of one JSON value: an array of them, a request that holds such an array, or a single turn."""
    items = _parse_document(text, shown_as)
    if isinstance(items, dict):
        fields = as_fields(items, "a document")
        with errors_located_at(shown_as):
            if archive.is_header(fields):
                return
            session = name_or_id(fields, "session") or session
            items = _conversation(fields) if "messages" in fields else [fields]
    if items and not any(map(_looks_like_message, items)):
        raise NotATranscript(f'{shown_as}, line 1: this JSON holds no messages. Each needs a "role".')
    for item, number in zip(items, _line_numbers(text, len(items)), strict=True):
        where = f"{shown_as}, line {number}"
        with errors_located_at(where):
            yield from _messages(item, session, where)


def _parse_document(text: str, shown_as: str) -> Any:
    try:
        return parse_json(text)
    except BadInput as error:
        number = getattr(error.__cause__, "lineno", 1)
        raise BadInput(f"{shown_as}, line {number}: {error}") from None


def _looks_like_message(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    fields = as_fields(item, "a message")
    return "role" in fields or "text" in fields


def _line_numbers(text: str, count: int) -> list[int]:
    """Return the line that each of `count` messages starts on. The json module does not say, so walk the array."""
    array = re.search(_ARRAY_START, text)
    if not array:
        return [1] * count
    decoder = json.JSONDecoder()
    item_start = re.compile(r"[^\s,]")
    numbers = []
    number = 1
    counted_to = 0
    item = item_start.search(text, array.end())
    while item and item[0] != "]":
        number += text.count("\n", counted_to, item.start())
        numbers.append(number)
        counted_to = item.start()
        _, end = decoder.raw_decode(text, item.start())
        item = item_start.search(text, end)
    # A request's system prompt comes first and is not in the array, so it is given line 1.
    padded = [1] * count + numbers
    return padded[len(numbers) :]


def _conversation(request: Fields) -> list[object]:
    """Return a request's messages, with its system prompt as the first of them."""
    if not isinstance(request["messages"], list):
        raise BadInput('"messages" must be a list.')
    if request.get("system"):
        return [{"role": "system", "content": request["system"]}, *request["messages"]]
    return request["messages"]


def _messages(item: object, session: str, where: str) -> Iterator[LocatedRecord]:
    """Yield a plain turn, or a provider's message. One that holds tool results is a turn for each of them."""
    fields = as_fields(item, "a message")
    is_providers = "text" not in fields and ("content" in fields or "function_call" in fields)
    if not is_providers:
        yield where, read_turn(fields, session)
        return
    _check_results(fields)
    at = optional_time(fields, "at") or optional_time(fields, "timestamp")
    for message in read_message(fields, as_it_came=True):
        yield where, IncomingMessage(name_or_id(fields, "session") or session, message, at)


def _check_results(message: Fields) -> None:
    """Raise NotATranscript if a tool's result has its output under a name of some other program's own."""
    for block in mappings(message.get("content")):
        fields = as_fields(block, "a block")
        if fields.get("type") == "tool_result" and "content" not in fields:
            for key in sorted(fields.keys() - _RESULT_KEYS):
                if fields[key]:
                    raise NotATranscript(f'a "tool_result" has {quoted(key)} and no "content". {_UNKNOWN_FORMAT}')


READER = RecordReader("plain", claims=lambda opening: True, read=read)
