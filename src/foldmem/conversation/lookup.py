"""Finding the text behind an id that is not a turn's: lines of indexed code, a note, a fact, a task and the like."""

import posixpath
import re
from datetime import datetime

from foldmem.conversation.prefixes import is_cut_id
from foldmem.core.errors import NotFound
from foldmem.core.facts import Fact
from foldmem.core.ids import HANDLE_PATTERN, RECORD_ID_PATTERN, kind_of
from foldmem.core.text import quoted
from foldmem.core.times import now
from foldmem.core.turns import Message, Turn
from foldmem.facts.queries import with_user
from foldmem.store import checkpoints, code, notes, pins, records
from foldmem.store.open_namespace import OpenNamespace

_LINES_OF_FILE = r"(?P<path>.+):(?P<first>\d{1,9})-(?P<last>\d{1,9})"  # As in src/cart.py:10-42
_LINES_AS_ONE_WORD = r"(?=\S*[A-Za-z])\S+:\d+-\d+"  # It needs a letter, since 10:30-45 is more likely a time.


def is_id(text: str) -> bool:
    """Return whether the text is something to look up, as against words to search for."""
    return is_cut_id(text) or _is_record_id(text) or bool(re.fullmatch(f"{HANDLE_PATTERN}|{_LINES_AS_ONE_WORD}", text))


def as_turns(namespace: OpenNamespace, name: str) -> list[Turn]:
    """Return the text behind a record's id or lines of a file, or nothing if the name is of another shape.

    The public `Unfolded` holds turns, so each text comes as a turn with the role `tool` and no session.
    Raise `NotFound` if the name has the right shape and nothing is behind it.
    """
    lines = re.fullmatch(_LINES_OF_FILE, name)
    if lines:
        found = _code_chunks(namespace, posixpath.normpath(lines["path"]), int(lines["first"]), int(lines["last"]))
        if not found:
            raise NotFound(f"namespace {namespace.name} has no {quoted(name)}. Run: foldmem index")
        return found
    if not _is_record_id(name):
        return []
    for place in with_user(namespace):
        record = _record(place, name)
        if record:
            return [record]
    raise NotFound(f"namespace {namespace.name} has no {quoted(name)}. Check the id, and --namespace.")


def _is_record_id(text: str) -> bool:
    """A ticket does not count: the curator may have refused its text, which must not come back unmarked."""
    return bool(re.fullmatch(RECORD_ID_PATTERN, text)) and kind_of(text) != "ticket"


def _code_chunks(namespace: OpenNamespace, path: str, first: int, last: int) -> list[Turn]:
    """Return the indexed chunks of the file that overlap these lines."""
    found = []
    for _, _, _, modified, chunk in sorted(code.load(namespace, code.rows_of(namespace, path))):
        if chunk.first <= last and chunk.last >= first:
            found.append(_as_turn(f"{path}:{chunk.first}-{chunk.last}", modified, chunk.text))
    return found


def _record(namespace: OpenNamespace, record_id: str) -> Turn | None:
    record = records.find_any(namespace, record_id)
    if isinstance(record, Fact):
        text = str(record) if record.holds_at(now()) else f"[no longer holds] {record}"
        return _as_turn(record_id, record.at, text)
    other = record or notes.with_id(namespace, record_id) or pins.find(namespace, record_id)
    if other:
        return _as_turn(record_id, other.at, other.text)
    checkpoint = checkpoints.find(namespace, record_id)
    if checkpoint:
        return _as_turn(record_id, checkpoint.at, checkpoint.reason)
    return None


def _as_turn(item_id: str, at: datetime, text: str) -> Turn:
    return Turn(item_id, "", at, Message("tool", text))
