"""Taking in a bundle: all of it or nothing, and twice is the same as once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.facts import queries
from foldmem.formats.bundles import Block, Bundle, Record
from foldmem.machine.settings import Settings
from foldmem.maintenance import erase, erase_derived
from foldmem.merge import additions, facts, mutes, versions
from foldmem.merge.branches import Branches
from foldmem.merge.redact import cleaned
from foldmem.store import changes, checkpoints, operations, peers, pins, records, sessions
from foldmem.store.changes import Changeable
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import Scope
from foldmem.sync.identity import adopt
from foldmem.sync.outbox import current
from foldmem.sync.ranges import Shared, union

R = TypeVar("R", bound=Record)


class Taken(NamedTuple):
    news: list[Record]
    branches: list[str]
    conflicts: list[str]
    shared: Shared  # What this added to our feeds that the sender has.


def take(scope: Scope, bundle: Bundle, settings: Settings) -> Taken:
    """Raises `additions.Early` if the bundle builds on another that has not come."""
    bundle = bundle._replace(records=[cleaned(record, settings) for record in bundle.records])
    with scope.write():
        adopt(scope, bundle.source)
        return _Taking(scope, bundle).run()


class _Taking:
    def __init__(self, scope: Scope, bundle: Bundle) -> None:
        self.scope, self.bundle = scope, bundle
        self.news: list[Record] = []
        self.shared: Shared = {}
        self.answers: list[tuple[Changeable, str]] = []  # Where we know better than the sender.
        self.loses_text = False

    def run(self) -> Taken:
        scope, branches = self.scope, Branches(self.scope)
        with self._known_to_sender():
            self.news += [each for each in self._all(Operation) if operations.add(scope, each)]
        self._erase()
        with self._known_to_sender():
            self.news += additions.add_turns(scope, self._all(Turn))
            self.news += additions.add_notes(scope, self._all(Note), self._all(Block))
            for info in self._all(SessionInfo):
                before = sessions.find(scope, info.name)
                place = additions.place_of(scope, info.head)
                branches.join(theirs := info._replace(turns=place.number, tokens=place.total), place)
                self._compare("session", info.name, before and before.info, theirs)
            self.answers += (("turn", each) for each in additions.join_turns(scope, self._all(Turn)))
            for record in self.bundle.records:
                self._join(record)
        for kind, subject in (*self.answers, *(("session", name) for name in branches.touched)):
            changes.touch(scope, kind, subject)
        if self.loses_text or (any(isinstance(r, Ticket | Fact) for r in self.news) and erase_derived.of_erased(scope)):
            erase.carry_out(scope, lambda: erase.Plan([], erase_derived.of_erased(scope)), "erased", dry_run=False)
        for location in peers.locations(scope) if self.loses_text else ():
            peers.update(scope, location, erasures=None)  # Its operation may have come first, and been acted on.
        arrived = [record.id for record in self.news if isinstance(record, Fact)]
        conflicts = facts.weigh(scope, arrived, set(self.bundle.known_facts)) if arrived else []
        conflicts += [each.id for each in self.news if isinstance(each, Ticket) and each.live and each.rivals]
        # What is in `user` is muted in the project where it was given out.
        for reader in [Scope(scope.db, name) for name in scope.visible().values()] if scope.name == USER else [scope]:
            mutes.mute_twins(reader)
        return Taken(self.news, branches.made, conflicts, self.shared)

    def _erase(self) -> None:
        """What the sender erased, and whatever we have derived from it. This comes first, to spare what is newer."""
        scope, told = self.scope, self._all(Operation)
        ids = {item for each in told if each.kind == "erase" for item in each.detail.get("ids", ())}
        ids |= {turn.id for turn in self._all(Turn) if turn.removal == "erased"}
        ids |= {r.id for r in self.bundle.records if isinstance(r, Note | Ticket | Fact | Entry) and r.text == ERASED}
        plan = erase.of_ids(scope, ids)
        forgotten = additions.forgotten(scope) if any(each.kind == "forget" for each in told) else []
        if plan.rows or plan.others or forgotten:
            erase.carry_out(scope, lambda: plan._replace(others=[*plan.others, *forgotten]), "erased", dry_run=False)

    def _join(self, theirs: Record) -> None:
        scope = self.scope
        if isinstance(theirs, Pin):
            pin = pins.find(scope, theirs.id)
            if (joined := versions.of_pins(pin or theirs, theirs)) != pin:
                pins.put(scope, joined)
            self._compare("pin", theirs.id, pin, theirs)
        elif isinstance(theirs, Checkpoint):
            saved = checkpoints.find(scope, theirs.id)
            if (later := versions.of_checkpoints(saved or theirs, theirs)) != saved:
                checkpoints.put(scope, later)
            self._compare("checkpoint", theirs.id, saved, theirs)
        elif isinstance(theirs, Ticket | Fact | Entry):
            ours = records.any_with_id(scope, theirs.id)
            if (record := versions.of_records(ours or theirs, theirs)) != ours:
                queries.put(scope, record) if isinstance(record, Fact) else records.put(scope, record)
            self._compare("record", theirs.id, ours, theirs)

    def _compare(self, kind: Changeable, subject: str, before: Record | None, theirs: Record) -> None:
        after = current(self.scope, kind, subject)
        if after and after != before:
            self.news.append(after)
            self.loses_text |= bool(before and _is_blank(after) and not _is_blank(before))
        if after != theirs:
            self.answers.append((kind, subject))

    def _all(self, kind: type[R]) -> Sequence[R]:
        return [record for record in self.bundle.records if isinstance(record, kind)]

    @contextmanager
    def _known_to_sender(self) -> Iterator[None]:
        before = changes.ends(self.scope)
        yield
        added = {feed: [(before[feed], end)] for feed, end in changes.ends(self.scope).items()}
        self.shared = union(self.shared, added)


def _is_blank(record: Record) -> bool:
    if isinstance(record, Pin):
        return not record.active
    return any(getattr(record, field, None) == ERASED for field in ("text", "goal", "reason"))
