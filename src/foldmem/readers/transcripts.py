"""Transcripts in JSON or JSON Lines: the plain format, providers' messages, and our own export."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, IncomingMessage, as_fields, label, located, parse_json, time_of
from foldmem.formats import archive
from foldmem.formats.plain import read_turn
from foldmem.formats.text_files import Line, NotATranscript
from foldmem.messages.parse import read_message

Placed = tuple[str, IncomingMessage | archive.Record]  # Where in which file, and what.


def read_lines(lines: Iterable[Line], name: str, session: str) -> Iterator[Placed]:
    in_archive = False
    for index, (number, line) in enumerate(lines):
        where = f"{name}, line {number}"
        with located(where):
            fields = as_fields(parse_json(line), "each line")
            if archive.is_header(fields):
                in_archive = True
            elif in_archive:
                yield (where, archive.read_record(fields))
            elif "messages" in fields:
                own = label(fields, "session") or f"{session}-{index + 1}"
                yield from ((where, said) for item in _conversation(fields) for said in _said(item, own))
            else:
                yield from ((where, said) for said in _said(fields, session))


def read_document(text: str, value: Any, name: str, session: str) -> Iterator[Placed]:
    """One JSON value: an array of messages, a request that holds one, or a single turn."""
    if isinstance(value, dict):
        fields = as_fields(value, "a document")
        with located(name):
            if archive.is_header(fields):
                return
            session = label(fields, "session") or session
            value = _conversation(fields) if "messages" in fields else [fields]
    if value and not any(isinstance(item, dict) and {"role", "text"} & as_fields(item, "").keys() for item in value):
        raise NotATranscript(f'{name}, line 1: this JSON holds no messages. Each needs a "role".')
    for item, number in zip(value, _item_lines(text, len(value)), strict=True):
        with located(where := f"{name}, line {number}"):
            yield from ((where, said) for said in _said(item, session))


def _item_lines(text: str, count: int) -> list[int]:
    """The line that each message starts on. The json module does not say, so walk the array again."""
    array = re.search(r'(?i)\A\s*\[|"messages"\s*:\s*\[', text)
    position, line, lines = array.end() if array else len(text), 1, []
    counted, decoder, gap = 0, json.JSONDecoder(), re.compile(r"[^\s,]")
    while (item := gap.search(text, position)) and item[0] != "]":
        line += text.count("\n", counted, item.start())
        lines.append(line)
        counted, position = item.start(), decoder.raw_decode(text, item.start())[1]
    return ([1] * count + lines)[len(lines) :]


def _conversation(fields: Fields) -> list[object]:
    if not isinstance(fields["messages"], list):
        raise BadInput('"messages" must be a list.')
    system = [{"role": "system", "content": fields["system"]}] if fields.get("system") else []
    return [*system, *fields["messages"]]


def _said(value: object, session: str) -> list[IncomingMessage]:
    fields = as_fields(value, "a message")
    if "text" in fields or not {"content", "function_call"} & fields.keys():
        return [read_turn(fields, session)]
    at = time_of(fields, "at") or time_of(fields, "timestamp")
    return [IncomingMessage(label(fields, "session") or session, message, at) for message in read_message(fields)]
