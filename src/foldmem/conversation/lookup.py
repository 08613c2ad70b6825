"""The text behind an id that is not a turn's: lines of indexed code, a note, a fact, a task and the like."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime

from foldmem.core.errors import NotFound
from foldmem.core.facts import Fact
from foldmem.core.ids import HANDLE
from foldmem.core.text import quoted
from foldmem.core.times import now
from foldmem.core.turns import Message, Turn
from foldmem.facts.queries import with_user
from foldmem.store import checkpoints, code, notes, pins, records
from foldmem.store.open_namespace import OpenNamespace

_LINES = r"(.+):(\d{1,9})-(\d{1,9})"
_RECORD = r"(?:note|fact|task|error|master|pin|checkpoint)_[0-9a-f]{12,}"

Text = tuple[str, datetime, str]  # With its id and time.


def is_id(text: str) -> bool:
    """As against words to search for, which may end in something like `10:30-45`."""
    return bool(re.fullmatch(rf"{HANDLE}|{_RECORD}|(?=\S*[A-Za-z])\S+:\d+-\d+", text))


def behind(namespace: OpenNamespace, name: str) -> list[Turn]:
    """Each text as a tool's turn of no session. There are none if the id is of another shape."""
    if lines := re.fullmatch(_LINES, name):
        found = list(_chunks(namespace, posixpath.normpath(lines[1]), int(lines[2]), int(lines[3])))
    elif re.fullmatch(_RECORD, name):
        found = [text for place in with_user(namespace) for text in _records(place, name)][:1]
    else:
        return []
    if not found:
        remedy = "Run: foldmem index" if lines else "Check the id, and --namespace."
        raise NotFound(f"namespace {namespace.name} has no {quoted(name)}. {remedy}")
    return [Turn(own, "", at, Message("tool", text)) for own, at, text in found]


def _chunks(namespace: OpenNamespace, path: str, first: int, last: int) -> Iterator[Text]:
    for _, _, _, at, chunk in sorted(code.load(namespace, code.rows_of(namespace, path))):
        if chunk.first <= last and chunk.last >= first:
            yield f"{path}:{chunk.first}-{chunk.last}", at, chunk.text


def _records(namespace: OpenNamespace, name: str) -> Iterator[Text]:
    record = records.any_with_id(namespace, name)
    if isinstance(record, Fact):
        yield name, record.at, "[no longer holds] " * (not record.holds_at(now())) + str(record)
    elif other := record or notes.with_id(namespace, name) or pins.find(namespace, name):
        yield name, other.at, other.text
    elif saved := checkpoints.find(namespace, name):
        yield name, saved.at, saved.reason
