"""Gemini CLI's two kinds of file: JSON Lines, and the one JSON document that old versions rewrite at every change."""

import json
import re
from collections.abc import Iterator

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.formats.text_files import check_document_size
from foldmem.readers.base import Batch
from foldmem.readers.gemini.chat import Gemini
from foldmem.readers.jsonl_tail import read_lines
from foldmem.readers.lenient import checksum, listed, mapping, parsed

_DOCUMENT = rb'\W*\{(?:\s*\n|[^\n$]*"messages"\s*:)'


def read_gemini(path: str, cursor: str | None, ended: bool) -> Iterator[Batch]:
    with open(path, "rb") as file:
        if is_document := re.match(_DOCUMENT, start := file.read(4096)):
            check_document_size(file, path)
        text = (start + file.read()).decode("utf-8", "replace") if is_document else ""
    if document := parsed(text):
        return _read_document(path, document, cursor, ended)
    if not re.match(r"\W*\{\s*\n", text):
        return read_lines(Gemini, path, cursor, ended)
    if ended:
        raise BadInput(f"{path}: this JSON document is cut short or damaged. Repair it, or leave it out.")
    return iter(())  # Caught while it was being rewritten.


def _read_document(path: str, document: Fields, cursor: str | None, ended: bool) -> Iterator[Batch]:
    """Only the last reply can still grow, so it is parsed again, as a repeated row of the newer format would be."""
    messages = [mapping(message) for message in listed(document.pop("messages", None))]
    start, state = 0, dict[str, object]()
    match parsed(cursor or ""):
        case {"count": int(count), "check": check, "state": dict(saved)} if check == _check(document, messages[:count]):
            start, state = len(messages[:count]), saved
    parser = Gemini(path, state)
    parser.feed(document)
    settled = start, dict(state)
    first = start - 1 if start and messages[start - 1].get("type") == "gemini" else start
    for index, message in enumerate(messages[first:], first + 1):
        parser.state["rows"] = index
        parser.feed(message)
        if ended and index == len(messages):
            parser.close()
        if parser.is_settled:
            settled = index, dict(parser.state)
    count, state = settled
    after = json.dumps({"count": count, "check": _check(document, messages[:count]), "state": state})
    return parser.readings(after, after)


def _check(header: Fields, messages: list[Fields]) -> str:
    return checksum([header.get("sessionId"), *(message.get("id") for message in messages)])
