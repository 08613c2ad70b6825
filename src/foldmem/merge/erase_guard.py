"""Filtering another store's records so that merging them erases no text here.

An import uses this unless it is asked to erase, and so does a server for a token that may not. Something that was
erased before it ever came here still arrives, as a tombstone.
"""

from collections.abc import Sequence
from functools import cached_property

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Operation, SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Record
from foldmem.merge.turns import known_among
from foldmem.store import checkpoints, notes, records, sessions, turns
from foldmem.store.open_namespace import OpenNamespace

Erasable = Turn | Note | Ticket | Fact | Entry


def without_erasures(namespace: OpenNamespace, arriving: Sequence[Record]) -> tuple[list[Record], list[str]]:
    """Return the records that are safe to merge, and the names of what keeps its text although they erase it."""
    guard = _Guard(namespace, known_among(namespace, [record for record in arriving if isinstance(record, Turn)]))
    safe = []
    for record in arriving:
        version = guard.safe_version(record)
        if version:
            safe.append(version)
    return safe, sorted(guard.kept)


class _Guard:
    """Judges records one at a time, and collects the names of what it keeps from being erased."""

    def __init__(self, namespace: OpenNamespace, known_turns: set[str]) -> None:
        self.namespace = namespace
        self.known_turns = known_turns
        self.kept: set[str] = set()

    def safe_version(self, record: Record) -> Record | None:
        """Return the record, or a version of it that leaves our text alone, or None if there is none."""
        match record:
            case Operation():
                return None if self._operation_erases_text(record) else record
            case SessionInfo():
                return self._safe_session(record)
            case Checkpoint():
                return self._safe_checkpoint(record)
            case Turn() | Note() | Ticket() | Fact() | Entry() if _is_tombstone(record):
                return None if self._keep([record.id]) else record
            case Turn():
                return None if self._was_refiled_by_an_erasure(record) else record
            case Ticket() | Fact() | Entry():
                return self._with_our_words(record)
        return record

    def _operation_erases_text(self, operation: Operation) -> bool:
        """An operation that is stored is passed on to other stores, so one whose text stays here must be dropped."""
        if operation.kind == "erase":
            ids = operation.detail.get("ids", ())
            return self._keep(ids) or any(self._names_text_here(item) for item in ids)
        if operation.kind == "state" and operation.detail.get("state") == "erased":
            return self._session_with_text(operation.subject) is not None
        return False

    def _safe_session(self, theirs: SessionInfo) -> SessionInfo:
        ours = self._session_with_text(theirs.name)
        if not ours:
            return theirs
        if theirs.state == "erased":
            self.kept.add(f"session {theirs.name}")
            return theirs._replace(goal=ours.goal, state=ours.state)
        if theirs.goal == ERASED and _is_text(ours.goal):
            self.kept.add(f"the goal of {theirs.name}")
            return theirs._replace(goal=ours.goal)
        return theirs

    def _safe_checkpoint(self, theirs: Checkpoint) -> Checkpoint:
        ours = checkpoints.find(self.namespace, theirs.id)
        if not ours or not _is_text(ours.reason):
            return theirs
        if theirs.reason == ERASED:
            self.kept.add(ours.id)
        return theirs._replace(reason=ours.reason)

    def _was_refiled_by_an_erasure(self, theirs: Turn) -> bool:
        """Erasing a session files its shared turns under another. If we sent ours back, the two would never agree."""
        ours = self._turn(theirs.id) if theirs.id in self.known_turns else None
        if not ours or ours.removal:
            return False
        return theirs.at == ours.at and theirs.session > ours.session

    def _with_our_words(self, theirs: Ticket | Fact | Entry) -> Record:
        """A merge may prefer either version of a record, so other words under a known id could overwrite ours."""
        ours = records.find_any(self.namespace, theirs.id)
        if not ours or _is_tombstone(ours):
            return theirs
        words = {name: getattr(ours, name) for name in ("text", "why") if name in ours._fields}
        return theirs._replace(**words)

    def _keep(self, ids: Sequence[str]) -> bool:
        """Note those of the ids whose erasure would remove text here, and return whether there are any."""
        with_text = [item for item in ids if self._erasing_removes_text(item)]
        self.kept.update(with_text)
        return bool(with_text)

    def _erasing_removes_text(self, item: str) -> bool:
        ours = self._turn(item) or notes.with_id(self.namespace, item) or records.find_any(self.namespace, item)
        if ours:
            return not _is_tombstone(ours)
        return item in self._linked_ids

    def _names_text_here(self, item: str) -> bool:
        """Return whether this is the name of a session or its model, or a checkpoint's id, that keeps its text here."""
        if item.startswith("checkpoint_"):
            checkpoint = checkpoints.find(self.namespace, item)
            if checkpoint:
                return _is_text(checkpoint.reason)
        return item in self._sessions_with_text or item in self._session_models

    def _turn(self, turn_id: str) -> Turn | None:
        position = turns.position_of(self.namespace, turn_id)
        if not position:
            return None
        return turns.load(self.namespace, [position.row])[0]

    def _session_with_text(self, name: str) -> SessionInfo | None:
        """Return our session of that name, if it has turns or a goal to lose."""
        found = sessions.find(self.namespace, name)
        return found.info if found and _has_text(found.info) else None

    @cached_property
    def _session_models(self) -> set[str]:
        return {sessions.model_id(head.info.name) for head in sessions.listing(self.namespace) if head.info.model}

    @cached_property
    def _sessions_with_text(self) -> set[str]:
        return {head.info.name for head in sessions.listing(self.namespace) if _has_text(head.info)}

    @cached_property
    def _linked_ids(self) -> set[str | None]:
        """The ids whose erasure also erases a ticket or a fact here, because it has the same words."""
        linked: set[str | None] = set()
        for ticket in records.listing(self.namespace, Ticket):
            if not _is_tombstone(ticket):
                linked.add(ticket.fact)
        for fact in records.listing(self.namespace, Fact):
            if not _is_tombstone(fact):
                linked.add(fact.ticket)
                linked.add(make_id("ticket", fact.id))  # The ticket that it becomes if it loses a conflict.
                if fact.kind == "skill":
                    linked.add(fact.replaced_by)
        return linked


def _is_tombstone(record: Erasable) -> bool:
    if isinstance(record, Turn):
        return record.removal == "erased"
    return record.text == ERASED


def _has_text(session: SessionInfo) -> bool:
    return session.state != "erased" and bool(session.head or session.goal)


def _is_text(text: str) -> bool:
    return text not in ("", ERASED)
