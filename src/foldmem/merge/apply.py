"""Merging another store's records into a namespace.

`sync`, importing an export and `namespaces merge` all end here, so they follow the same rules. A merge is
idempotent, and stores that have merged the same records agree, in whatever order those came.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from foldmem.conversation import validation
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo
from foldmem.core.text import ERASED, checked_name
from foldmem.core.turns import Turn
from foldmem.facts import queries
from foldmem.facts.withdrawal import withdraw_rewound
from foldmem.formats.bundles import Block, Record
from foldmem.maintenance import erase_derived
from foldmem.merge import facts, mutes, notes, turns, versions
from foldmem.merge.erase_guard import without_erasures
from foldmem.merge.redact import redacted
from foldmem.merge.result import Merged
from foldmem.merge.sessions import SessionMerger
from foldmem.recall import indexing
from foldmem.store import changes, checkpoints, operations, peers, pins, records, sessions
from foldmem.store.changes import Changeable
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace

R = TypeVar("R", bound=Record)


class Prepared(NamedTuple):
    """Records that are ready to merge: redacted, with the index terms of the new turns by id."""

    records: Sequence[Record]
    analyses: dict[str, indexing.Analysis]


def prepare(namespace: OpenNamespace, arriving: Sequence[Record]) -> Prepared:
    """Check and redact the records, and analyse the new turns. This is the slow part, so it takes no lock."""
    with namespace.read():
        known = turns.known_among(namespace, _of_type(Turn, arriving))
    prepared: list[Record] = []
    analyses = {}
    for record in arriving:
        if not isinstance(record, Turn):
            prepared.append(redacted(namespace, record))
            continue
        validation.check(record.message, record.priority)
        checked_name(record.session, "session")
        if record.id not in known:  # A known turn's text is stored only to fill a placeholder, which redacts it then.
            record = record._replace(message=validation.redacted_message(namespace, record.message))
            analyses[record.id] = indexing.analyse_turn(record)
        prepared.append(record)
    return Prepared(prepared, analyses)


def apply(
    namespace: OpenNamespace,
    prepared: Prepared,
    known_facts: Collection[str] = (),
    *,
    may_erase: bool = True,
    is_local: bool = False,
) -> Merged:
    """Merge all of the records or none. Raise `MissingTurn` if they build on a turn that is not here.

    `known_facts` are the ids of the facts that the other store has, and so has already judged its own against.
    Without `may_erase`, text that is here stays although the other store erased it, and that erasure is not stored.
    `is_local` says that the records come from another namespace of this store, so what is pruned there stays pruned.
    """
    with namespace.write():
        kept: list[str] = []
        if not may_erase:
            allowed, kept = without_erasures(namespace, prepared.records)
            prepared = prepared._replace(records=allowed)
        merged = _Merge(namespace, prepared, is_local).run(known_facts)
        merged.kept = kept
        return merged


class _Merge:
    """One merge in progress, inside a write transaction."""

    def __init__(self, namespace: OpenNamespace, prepared: Prepared, is_local: bool) -> None:
        self.namespace = namespace
        self.prepared = prepared
        self.is_local = is_local
        self.result = Merged()
        self.to_send_back: list[tuple[Changeable, str]] = []  # Where our version is ahead of the other store's.
        self.has_blanked_text = False

    def run(self, known_facts: Collection[str]) -> Merged:
        """Merge each kind of record in turn. Erasures come before additions, so that they spare what is newer."""
        with self._from_other_store():
            self._add_operations()
        self._apply_erasures()
        with self._from_other_store():
            self._merge_turns_and_sessions()
            self._merge_notes()
            self._merge_versions()
        for kind, subject in self.to_send_back:
            changes.touch(self.namespace, kind, subject)
        self._erase_what_derives_from_erased()
        withdraw_rewound(self.namespace)
        self._judge_facts(known_facts)
        self._carry_mutes_over()
        return self.result

    def _add_operations(self) -> None:
        for operation in self._arriving(Operation):
            if operations.add(self.namespace, operation):
                self.result.added.append(operation)

    def _apply_erasures(self) -> None:
        """Erase what the other store has erased, and whatever was derived from it here."""
        ids = _erased_ids(self.prepared.records)
        has_forgotten = any(operation.kind == "forget" for operation in self._arriving(Operation))
        if not (ids or has_forgotten):
            return
        from foldmem.maintenance import erase  # It is slow to load, and most merges erase nothing.

        plan = erase.plan_for_ids(self.namespace, ids)
        self.result.erased += [name for name, _ in plan.others]
        if has_forgotten:
            plan = plan._replace(others=[*plan.others, *notes.forgotten_summaries(self.namespace)])
        if plan.rows or plan.others:
            self.result.erased += erase.carry_out(self.namespace, lambda: plan, "erased", dry_run=False).turns

    def _merge_turns_and_sessions(self) -> None:
        arriving = self._arriving(Turn)
        known = turns.known_among(self.namespace, arriving)
        new = [turn for turn in arriving if turn.id not in known]
        self.result.added += turns.add_new(self.namespace, new, self.prepared.analyses, self.is_local)

        merger = SessionMerger(self.namespace)
        for theirs in self._arriving(SessionInfo):
            head = turns.position_of(self.namespace, theirs.head)
            theirs = theirs._replace(turns=head.number, tokens=head.total_tokens)
            before = sessions.find(self.namespace, theirs.name)
            merger.merge(theirs, head)
            after = sessions.get(self.namespace, theirs.name)
            self._note_change("session", theirs.name, before.info if before else None, after.info, theirs)
        self.result.branches = merger.branches
        self.result.our_branches = merger.our_branches
        self.result.rewound = merger.rewound
        self.to_send_back += [("session", name) for name in merger.branches_made_here]

        # This needs the sessions' merged states: a turn is not filed under an erased session if another has it.
        in_both = [turn for turn in arriving if turn.id in known]
        self.result.added += turns.fill_placeholders(self.namespace, in_both)
        self.to_send_back += [("turn", turn_id) for turn_id in turns.agree_on_filing(self.namespace, in_both)]

    def _merge_notes(self) -> None:
        self.result.added += notes.add_new(self.namespace, self._arriving(Note))
        added, self.result.unplaced_summaries = notes.add_summaries(self.namespace, self._arriving(Block))
        self.result.added += added

    def _merge_versions(self) -> None:
        """Merge the records that change over time, each with our version of it."""
        for record in self.prepared.records:
            if isinstance(record, Pin):
                self._merge_pin(record)
            elif isinstance(record, Checkpoint):
                self._merge_checkpoint(record)
            elif isinstance(record, Ticket | Fact | Entry):
                self._merge_record(record)

    def _merge_pin(self, theirs: Pin) -> None:
        ours = pins.find(self.namespace, theirs.id)
        merged = versions.of_pins(ours or theirs, theirs)
        if merged != ours:
            pins.put(self.namespace, merged)
        self._note_change("pin", theirs.id, ours, merged, theirs)

    def _merge_checkpoint(self, theirs: Checkpoint) -> None:
        ours = checkpoints.find(self.namespace, theirs.id)
        merged = versions.of_checkpoints(ours or theirs, theirs)
        if merged != ours:
            checkpoints.put(self.namespace, merged)
        self._note_change("checkpoint", theirs.id, ours, merged, theirs)

    def _merge_record(self, theirs: Ticket | Fact | Entry) -> None:
        ours = records.find_any(self.namespace, theirs.id)
        merged = versions.of_records(ours or theirs, theirs)
        if merged != ours:
            if isinstance(merged, Fact):
                queries.put(self.namespace, merged)  # This keeps the index in step.
            else:
                records.put(self.namespace, merged)
        self._note_change("record", theirs.id, ours, merged, theirs)

    def _note_change(
        self, kind: Changeable, subject: str, before: Record | None, after: Record, theirs: Record
    ) -> None:
        """Record what merging their version did to ours, and whether the other store must hear the result."""
        if before is None:
            self.result.added.append(after)
        elif after != before:
            self.result.updated.append(after)
            if _is_blank(after) and not _is_blank(before):
                self.has_blanked_text = True
        if after != theirs:
            self.to_send_back.append((kind, subject))

    def _erase_what_derives_from_erased(self) -> None:
        """Erase what either store made of a ticket or a fact before it heard that the other had erased it."""
        derived = []
        if self.has_blanked_text or self._touches_erased():
            derived = erase_derived.steps_for_erased(self.namespace)
        # With nothing derived, this still clears the blanked text out of the store's free pages.
        if derived or self.has_blanked_text:
            from foldmem.maintenance import erase

            erase.carry_out(self.namespace, lambda: erase.ErasurePlan([], derived), "erased", dry_run=False)
        if self.has_blanked_text:
            # Its operation may have come earlier, when our bundles were cleared with the text still in force.
            for location in peers.locations(self.namespace):
                peers.update(self.namespace, location, erasures=None)

    def _touches_erased(self) -> bool:
        """Return whether a ticket or a fact that came is erased, or is linked to one that is."""
        arrived = [record for record in self.result.news if isinstance(record, Ticket | Fact)]
        if not arrived or self.namespace.name == USER:  # The tickets of the user's facts are in every project.
            return bool(arrived)
        erased = set().union(*map(records.erased_ids, queries.with_user(self.namespace)))
        erased |= {make_id("ticket", record_id) for record_id in erased}
        return any(not erased.isdisjoint(_linked_ids(record)) for record in arrived)

    def _judge_facts(self, known_facts: Collection[str]) -> None:
        arrived = [fact.id for fact in _of_type(Fact, self.result.news)]
        if arrived:
            self.result.conflicts += facts.resolve_conflicts(self.namespace, arrived, set(known_facts))
        for ticket in _of_type(Ticket, self.result.news):
            if ticket.live and ticket.rivals:
                self.result.conflicts.append(ticket.id)

    def _carry_mutes_over(self) -> None:
        """Mute the duplicates of muted items. An item of `user` is muted in each project that was given it."""
        readers = [self.namespace]
        if self.namespace.name == USER:
            readers = [self.namespace.other(name) for name in self.namespace.visible_namespaces().values()]
        for reader in readers:
            mutes.mute_duplicates(reader)

    def _arriving(self, kind: type[R]) -> list[R]:
        return _of_type(kind, self.prepared.records)

    @contextmanager
    def _from_other_store(self) -> Iterator[None]:
        """Note what the block adds to our feeds, so that a sync does not send it back to where it came from."""
        starts = changes.stream_ends(self.namespace)
        yield
        for feed, end in changes.stream_ends(self.namespace).items():
            if end > starts[feed]:
                self.result.shared.setdefault(feed, []).append((starts[feed], end))


def _of_type(kind: type[R], these: Sequence[Record]) -> list[R]:
    return [record for record in these if isinstance(record, kind)]


def _erased_ids(arriving: Sequence[Record]) -> set[str]:
    """Return the ids that the records show to be erased, by an operation or by their own lack of text."""
    ids: set[str] = set()
    for record in arriving:
        match record:
            case Operation(kind="erase"):
                ids.update(record.detail.get("ids", ()))
            case Turn(removal="erased"):
                ids.add(record.id)
            case Note() | Ticket() | Fact() | Entry() if record.text == ERASED:
                ids.add(record.id)
    return ids


def _linked_ids(record: Ticket | Fact) -> list[str | None]:
    if isinstance(record, Ticket):
        return [record.id, record.fact]
    return [record.id, record.ticket, record.replaced_by, make_id("ticket", record.id)]


def _is_blank(record: Record) -> bool:
    """Return whether the record has lost its text, by being erased or unpinned."""
    if isinstance(record, Pin):
        return not record.active
    return any(getattr(record, field, None) == ERASED for field in ("text", "goal", "reason"))
