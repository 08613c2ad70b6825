"""One file's records on their way in: turns get their ids, and all are checked against the limits and each other."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from foldmem.conversation import validation
from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Fact
from foldmem.core.fields import IncomingMessage
from foldmem.core.ids import id_from_content, id_from_source
from foldmem.core.notes import Note, Summary
from foldmem.core.records import Checkpoint, Pin, SessionInfo, Skipped
from foldmem.core.text import checked_name, quoted
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.formats.archive import Record
from foldmem.readers.foreign import Followed
from foldmem.readers.transcripts import Placed
from foldmem.transfer.transcript_writer import Arrival

Sized = tuple[Arrival, int]


def checked(entries: Iterable[Placed]) -> Iterator[Sized]:
    source, where = _Source(), ""
    for where, record in entries:
        try:
            size = (
                validation.check(record.message, record.priority) if isinstance(record, IncomingMessage | Turn) else 0
            )
            kept = source.turn(record) if isinstance(record, IncomingMessage) else source.kept(record)
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        yield (kept, isinstance(record, IncomingMessage | Followed)), size
    if missing := [name for name, head in source.heads.items() if head and head not in source.named]:
        raise BadInput(f"{where}: this export stops before the end of session {missing[0]}. Export it again.")


class _Source:
    def __init__(self) -> None:
        self.last: dict[str, tuple[str, datetime]] = {}  # By session: the id and time of its latest turn.
        self.named: dict[str, int] = {}  # The turns that have an id of their own, and a hash of the text.
        self.heads: dict[str, str | None] = {}  # The sessions that an export declares.

    def turn(self, said: IncomingMessage) -> Turn:
        previous, at = self.last.get(said.session) or (checked_name(said.session, "session"), now())
        if said.source_id is None:
            turn_id = id_from_content(previous, said.message, said.at)
        else:
            turn_id = id_from_source(said.session, said.source_id)
            if self.named.setdefault(turn_id, hash(said.message[:2])) != hash(said.message[:2]):
                raise BadInput(f'the "id" {quoted(said.source_id)} belongs to an earlier turn. Give each its own.')
        self.last[said.session] = turn_id, said.at or at
        return Turn(turn_id, said.session, said.at or at, said.message, priority=said.priority)

    def kept(self, record: Record) -> Record:
        match record:
            case Turn():
                if record.session not in self.heads or (record.parent and record.parent not in self.named):
                    raise BadInput("this turn's session or parent is not earlier in the export. Export it again.")
                self.named[record.id] = 0
            case SessionInfo():
                self.heads[checked_name(record.name, "session")] = record.head
                validation.check_label(record.goal, "goal")
            case Checkpoint():
                validation.check_label(record.reason, "reason")
            case Note() | Summary():
                validation.check_label(record.text, "note")
            case Fact():
                validation.check_label(record.text + record.why, "fact")
            case Pin() | Entry():  # Other tools have no limit on these, and one long trace must not stop a move.
                what = record.kind if isinstance(record, Entry) else "pin"
                try:
                    validation.check_label(record.text, what)
                except BadInput as error:
                    return Skipped(f"{quoted(record.text)}: {error}")
        return record
