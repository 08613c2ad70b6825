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
from foldmem.maintenance import erase, erase_derived
from foldmem.merge import facts, mutes, turns, versions
from foldmem.merge.redact import cleaned
from foldmem.merge.sessions import Branches
from foldmem.store import changes, checkpoints, operations, peers, pins, records, sessions
from foldmem.store.changes import Changeable
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.identity import adopt
from foldmem.sync.outbox import current
from foldmem.sync.ranges import Shared, union

R = TypeVar("R", bound=Record)


class Taken(NamedTuple):
    news: list[Record]
    branches: list[str]
    conflicts: list[str]
    shared: Shared  # What this added to our feeds that the sender has.


def take(namespace: OpenNamespace, bundle: Bundle) -> Taken:
    """Raises `additions.Early` if the bundle builds on another that has not come."""
    bundle = bundle._replace(records=[cleaned(record, namespace) for record in bundle.records])
    with namespace.write():
        adopt(namespace, bundle.source)
        return _Taking(namespace, bundle).run()


class _Taking:
    def __init__(self, namespace: OpenNamespace, bundle: Bundle) -> None:
        self.namespace, self.bundle = namespace, bundle
        self.news: list[Record] = []
        self.shared: Shared = {}
        self.answers: list[tuple[Changeable, str]] = []  # Where we know better than the sender.
        self.loses_text = False

    def run(self) -> Taken:
        namespace, branches = self.namespace, Branches(self.namespace)
        with self._known_to_sender():
            self.news += [each for each in self._all(Operation) if operations.add(namespace, each)]
        self._erase()
        with self._known_to_sender():
            self.news += turns.add_turns(namespace, self._all(Turn))
            self.news += turns.add_notes(namespace, self._all(Note), self._all(Block))
            for info in self._all(SessionInfo):
                before = sessions.find(namespace, info.name)
                place = turns.place_of(namespace, info.head)
                branches.join(theirs := info._replace(turns=place.number, tokens=place.total), place)
                self._compare("session", info.name, before and before.info, theirs)
            self.answers += (("turn", each) for each in turns.join_turns(namespace, self._all(Turn)))
            for record in self.bundle.records:
                self._join(record)
        for kind, subject in (*self.answers, *(("session", name) for name in branches.touched)):
            changes.touch(namespace, kind, subject)
        if self.loses_text or (
            any(isinstance(r, Ticket | Fact) for r in self.news) and erase_derived.of_erased(namespace)
        ):
            erase.carry_out(
                namespace, lambda: erase.Plan([], erase_derived.of_erased(namespace)), "erased", dry_run=False
            )
        for location in peers.locations(namespace) if self.loses_text else ():
            peers.update(namespace, location, erasures=None)  # Its operation may have come first, and been acted on.
        arrived = [record.id for record in self.news if isinstance(record, Fact)]
        conflicts = facts.weigh(namespace, arrived, set(self.bundle.known_facts)) if arrived else []
        conflicts += [each.id for each in self.news if isinstance(each, Ticket) and each.live and each.rivals]
        # What is in `user` is muted in the project where it was given out.
        for reader in (
            [namespace.other(name) for name in namespace.visible().values()] if namespace.name == USER else [namespace]
        ):
            mutes.mute_twins(reader)
        return Taken(self.news, branches.made, conflicts, self.shared)

    def _erase(self) -> None:
        """What the sender erased, and whatever we have derived from it. This comes first, to spare what is newer."""
        namespace, told = self.namespace, self._all(Operation)
        ids = {item for each in told if each.kind == "erase" for item in each.detail.get("ids", ())}
        ids |= {turn.id for turn in self._all(Turn) if turn.removal == "erased"}
        ids |= {r.id for r in self.bundle.records if isinstance(r, Note | Ticket | Fact | Entry) and r.text == ERASED}
        plan = erase.of_ids(namespace, ids)
        forgotten = turns.forgotten(namespace) if any(each.kind == "forget" for each in told) else []
        if plan.rows or plan.others or forgotten:
            erase.carry_out(
                namespace, lambda: plan._replace(others=[*plan.others, *forgotten]), "erased", dry_run=False
            )

    def _join(self, theirs: Record) -> None:
        namespace = self.namespace
        if isinstance(theirs, Pin):
            pin = pins.find(namespace, theirs.id)
            if (joined := versions.of_pins(pin or theirs, theirs)) != pin:
                pins.put(namespace, joined)
            self._compare("pin", theirs.id, pin, theirs)
        elif isinstance(theirs, Checkpoint):
            saved = checkpoints.find(namespace, theirs.id)
            if (later := versions.of_checkpoints(saved or theirs, theirs)) != saved:
                checkpoints.put(namespace, later)
            self._compare("checkpoint", theirs.id, saved, theirs)
        elif isinstance(theirs, Ticket | Fact | Entry):
            ours = records.any_with_id(namespace, theirs.id)
            if (record := versions.of_records(ours or theirs, theirs)) != ours:
                queries.put(namespace, record) if isinstance(record, Fact) else records.put(namespace, record)
            self._compare("record", theirs.id, ours, theirs)

    def _compare(self, kind: Changeable, subject: str, before: Record | None, theirs: Record) -> None:
        after = current(self.namespace, kind, subject)
        if after and after != before:
            self.news.append(after)
            self.loses_text |= bool(before and _is_blank(after) and not _is_blank(before))
        if after != theirs:
            self.answers.append((kind, subject))

    def _all(self, kind: type[R]) -> Sequence[R]:
        return [record for record in self.bundle.records if isinstance(record, kind)]

    @contextmanager
    def _known_to_sender(self) -> Iterator[None]:
        before = changes.ends(self.namespace)
        yield
        added = {feed: [(before[feed], end)] for feed, end in changes.ends(self.namespace).items()}
        self.shared = union(self.shared, added)


def _is_blank(record: Record) -> bool:
    if isinstance(record, Pin):
        return not record.active
    return any(getattr(record, field, None) == ERASED for field in ("text", "goal", "reason"))
