"""Checking one file's records before any is imported, against the limits and against each other."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from foldmem.conversation import validation
from foldmem.conversation.append import NewTurn
from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Fact
from foldmem.core.fields import IncomingMessage
from foldmem.core.ids import id_from_content, id_from_source
from foldmem.core.notes import Note, Summary
from foldmem.core.records import Checkpoint, Pin, SessionInfo, Skipped
from foldmem.core.text import checked_name, quoted
from foldmem.core.times import now
from foldmem.core.turns import Message, Turn
from foldmem.formats.archive import Record
from foldmem.redaction.rules import without_marks


class TranscriptTurn(NamedTuple):
    """A transcript's message with its id and time. It goes after its session's head, where a `Turn` has a parent."""

    id: str
    session: str
    at: datetime
    message: Message
    priority: int

    def to_append(self) -> NewTurn:
        """Return it in the form that is appended to a session."""
        return NewTurn(self.message, self.at, self.priority, self.id)


Checked = TranscriptTurn | Record


def checked(located_records: Iterable[tuple[str, IncomingMessage | Record]]) -> Iterator[tuple[Checked, int]]:
    """Yield each record with the bytes of its message, if it has one. Raise `BadInput` at the first that is bad.

    Each record comes with its place in the file, for the error's text.
    """
    checker = _Checker()
    where = ""
    for where, record in located_records:
        try:
            result = checker.check(record)
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        yield result
    for session, head in checker.heads.items():
        if head and head not in checker.turn_ids:
            raise BadInput(f"{where}: this export stops before the end of session {session}. Export it again.")


class _Checker:
    """What has been seen of one file so far."""

    def __init__(self) -> None:
        self.heads: dict[str, str | None] = {}  # The sessions that the file declares, each with its head.
        self.turn_ids: set[str] = set()  # Of the turns that name their parent.
        self._latest: dict[str, tuple[str, datetime]] = {}  # By session: the id and time of its latest message.
        self._content_hashes: dict[str, int] = {}  # By id, for messages that have an id in the file.

    def check(self, record: IncomingMessage | Record) -> tuple[Checked, int]:
        """Return the record to import, and the bytes of its message."""
        if isinstance(record, IncomingMessage):
            size = validation.check(record.message, record.priority)
            return self._with_id(record), size
        if isinstance(record, Turn):
            size = validation.check(record.message, record.priority)
            self._check_order(record)
            return record, size
        if isinstance(record, SessionInfo):
            self.heads[checked_name(record.name, "session")] = record.head
        return _within_limits(record), 0

    def _with_id(self, incoming: IncomingMessage) -> TranscriptTurn:
        """Give a message its turn's id, and the time of the message before it if it has none."""
        session = incoming.session
        if session in self._latest:
            previous, previous_at = self._latest[session]
        else:
            previous = checked_name(session, "session")
            previous_at = now()
        if incoming.source_id is None:
            turn_id = id_from_content(previous, incoming.message, incoming.at)
        else:
            turn_id = id_from_source(session, incoming.source_id)
            content = hash((incoming.message.role, incoming.message.text))
            if self._content_hashes.setdefault(turn_id, content) != content:
                raise BadInput(f'the "id" {quoted(incoming.source_id)} belongs to an earlier turn. Give each its own.')
        at = incoming.at or previous_at
        self._latest[session] = turn_id, at
        return TranscriptTurn(turn_id, session, at, incoming.message, incoming.priority)

    def _check_order(self, turn: Turn) -> None:
        lacks_parent = turn.parent and turn.parent not in self.turn_ids
        if lacks_parent or turn.session not in self.heads:
            raise BadInput("this turn's session or parent is not earlier in the export. Export it again.")
        self.turn_ids.add(turn.id)


def _within_limits(record: Record) -> Record:
    """Return the record, or raise `BadInput` if its text is too long. A long pin or entry is only skipped."""
    match record:
        case SessionInfo():
            _check_label(record.goal, "goal")
        case Checkpoint():
            _check_label(record.reason, "reason")
        case Note() | Summary():
            _check_label(record.text, "note")
        case Fact():
            _check_label(record.text + record.why, "fact")
        case Pin() | Entry():  # Other tools have no limit on these, and one long trace must not stop a move.
            try:
                _check_label(record.text, record.kind if isinstance(record, Entry) else "pin")
            except BadInput as error:
                return Skipped(f"{quoted(record.text)}: {error}")
    return record


def _check_label(text: str, what: str) -> None:
    """Check a label's length without its marks, which may have taken it past the limit after it was accepted."""
    validation.check_label(without_marks(text), what)
