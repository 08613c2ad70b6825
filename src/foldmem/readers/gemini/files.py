"""Reading Gemini CLI's two kinds of file: JSON Lines, and the one JSON document that old versions keep rewriting."""

import json
import re
from collections.abc import Iterator

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.formats.text_files import check_document_size
from foldmem.readers.base import Batch, Rewinds
from foldmem.readers.gemini.chat import GeminiParser
from foldmem.readers.jsonl_tail import read_lines
from foldmem.readers.lenient import listed, mapping, parse_object
from foldmem.readers.source_ids import checksum

_START_BYTES = 4096
# A brace alone on the first line is a document. A first line with "messages" may be one, or a header of JSON Lines.
_MAY_BE_DOCUMENT = rb'\W*\{(?:\s*\n|[^\n$]*"messages"\s*:)'
_IS_DOCUMENT = r"\W*\{\s*\n"


def read_chat(path: str, cursor: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in either kind of file. A half-written document waits, or if `ended`, raises BadInput."""
    text = _text_if_document(path)
    document = parse_object(text)
    if document:
        yield from _read_document(path, document, cursor, ended)
    elif not re.match(_IS_DOCUMENT, text):
        yield from read_lines(GeminiParser, path, cursor, ended)
    elif ended:
        raise BadInput(f"{path}: this JSON document is cut short or damaged. Repair it, or leave it out.")


def _text_if_document(path: str) -> str:
    """Return the whole text of a file that may be one document, and an empty text for any other."""
    with open(path, "rb") as file:
        start = file.read(_START_BYTES)
        if not re.match(_MAY_BE_DOCUMENT, start):
            return ""
        check_document_size(file, path)
        return (start + file.read()).decode("utf-8", "replace")


def _read_document(path: str, document: Fields, cursor: str | None, ended: bool) -> Iterator[Batch]:
    """Parse the document as its header and a row for each message. The cursor counts the messages that are done."""
    messages = [mapping(message) for message in listed(document.pop("messages", None))]
    done, state = _read_cursor(cursor, document, messages)
    parser = GeminiParser(path, state)
    parser.feed(document)
    state = dict(parser.state)
    start = done
    if done and messages[done - 1].get("type") == "gemini":
        start -= 1  # The last reply can still grow, so it is parsed again, like a repeated row of JSON Lines.
    for number, message in enumerate(messages[start:], start + 1):
        parser.state["rows"] = number
        parser.feed(message)
        if ended and number == len(messages):
            parser.finish_replies()
        if parser.can_resume:
            done = number
            state = dict(parser.state)
    new_cursor = json.dumps({"count": done, "check": _fingerprint(document, messages[:done]), "state": state})
    has_changed = cursor and not start  # Here a rewind deletes messages.
    rewinds = Rewinds([], parser.trail.standing_ids(), lists_all=True) if has_changed else None
    return parser.batches(new_cursor, new_cursor, rewinds)


def _read_cursor(cursor: str | None, header: Fields, messages: list[Fields]) -> tuple[int, Fields]:
    """Return how many messages are done, and the parser's state after them. None are, if they have changed since."""
    match parse_object(cursor or ""):
        case {"count": int(count), "check": fingerprint, "state": dict(state)}:
            done = messages[:count]
            if fingerprint == _fingerprint(header, done):
                return len(done), state
    return 0, {}


def _fingerprint(header: Fields, messages: list[Fields]) -> str:
    message_ids = [message.get("id") for message in messages]
    return checksum([header.get("sessionId"), *message_ids])
