"""Keeping a server's text from a token that may not erase it. What the server never had may come as a stub."""

from collections.abc import Iterable, Sequence

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Operation, SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Record
from foldmem.store import checkpoints, notes, records, sessions, turns
from foldmem.store.open_namespace import OpenNamespace


def without_erasures(namespace: OpenNamespace, arriving: Sequence[Record]) -> tuple[list[Record], list[str]]:
    """What may be taken, and the names of what stays here though the sender has erased it."""
    sparing = _Sparing(namespace)
    return [kept for kept in map(sparing.harmless, arriving) if kept], sorted(sparing.spared)


class _Sparing:
    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace = namespace
        self.spared: set[str] = set()
        self.leaders = _leaders(namespace)

    def harmless(self, record: Record) -> Record | None:
        match record:
            case Operation(kind="erase"):
                return None if self._spares(record.detail.get("ids", ())) else record
            case Operation(kind="state", detail={"state": "erased"}):
                return None if self._session(record.subject) else record
            case SessionInfo():
                return self._described(record)
            case Turn() | Note() | Ticket() | Fact() | Entry() if _is_stub(record):
                return None if self._spares([record.id]) else record
            case Turn() if (ours := self._turn(record.id)) and not ours.removal:
                # Erasing a session files its shared turns under another. Answered, the sender would insist for ever.
                return None if record.at == ours.at and record.session > ours.session else record
            case Ticket() | Fact() | Entry() if known := records.any_with_id(self.namespace, record.id):
                # A join may prefer either version, so other words under a known id would overwrite ours.
                words = {name: getattr(known, name) for name in ("text", "why") if name in known._fields}
                return record if _is_stub(known) else record._replace(**words)
            case Checkpoint() if (saved := checkpoints.find(self.namespace, record.id)) and saved.reason != ERASED:
                self.spared.update([saved.id] * (record.reason == ERASED and bool(saved.reason)))
                return record._replace(reason=saved.reason or record.reason)
        return record

    def _described(self, theirs: SessionInfo) -> SessionInfo:
        if not (ours := self._session(theirs.name)):
            return theirs
        goal = ours.goal if theirs.goal == ERASED and ours.goal else theirs.goal
        kept = theirs._replace(goal=goal, state=ours.state if theirs.state == "erased" else theirs.state)
        if kept != theirs:
            self.spared.add(f"{'session' if theirs.state == 'erased' else 'the goal of'} {theirs.name}")
        return kept

    def _spares(self, ids: Iterable[str]) -> bool:
        self.spared.update(found := list(filter(self._takes_text, ids)))
        return bool(found)

    def _takes_text(self, item: str) -> bool:
        ours = self._turn(item) or notes.with_id(self.namespace, item) or records.any_with_id(self.namespace, item)
        return not _is_stub(ours) if ours else item in self.leaders

    def _turn(self, turn_id: str) -> Turn | None:
        place = turns.place(self.namespace, turn_id)
        return turns.load(self.namespace, [place.row])[0] if place else None

    def _session(self, name: str) -> SessionInfo | None:
        """If it has something to lose."""
        head = sessions.find(self.namespace, name)
        return head.info if head and head.info.state != "erased" and (head.info.head or head.info.goal) else None


def _is_stub(record: Turn | Note | Ticket | Fact | Entry) -> bool:
    return record.removal == "erased" if isinstance(record, Turn) else record.text == ERASED


def _leaders(namespace: OpenNamespace) -> set[str | None]:
    """Ids whose erasure would take a ticket or a fact that is here along, as `traces` links them."""
    facts = [fact for fact in records.listing(namespace, Fact) if not _is_stub(fact)]
    found = {ticket.fact for ticket in records.listing(namespace, Ticket) if not _is_stub(ticket)}
    found |= {each for fact in facts for each in (fact.ticket, make_id("ticket", fact.id))}
    return found | {fact.replaced_by for fact in facts if fact.kind == "skill"}
