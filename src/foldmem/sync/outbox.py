"""What a peer lacks, a bundle at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from foldmem.core.facts import Fact, noun_of
from foldmem.core.ids import make_id
from foldmem.core.limits import MB
from foldmem.core.records import Operation, SessionInfo
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block, Bundle, Record, write_record
from foldmem.store import changes, checkpoints, notes, operations, pins, records, sessions, turns
from foldmem.store.changes import Changeable, Feed
from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.identity import identity
from foldmem.sync.ranges import Shared, gaps, union

PAGE_CHARS = 4 * MB  # A bundle is taken in one transaction, for which other writers wait.


class Page(NamedTuple):
    bundle: Bundle
    covers: Shared  # Empty if the peer lacks nothing.


def next_page(namespace: OpenNamespace, shared: Shared, room: int = PAGE_CHARS) -> Page:
    with namespace.read():
        chosen: list[Record] = []
        covers: Shared = {}
        for feed, span, record in _lacking(namespace, shared):
            room -= len(write_record(record)) if record else 0
            if room < 0 and chosen:
                break
            chosen += [record] if record else []
            covers = union(covers, {feed: [(span.start, span.stop)]})
        has_facts = any(isinstance(record, Fact) for record in chosen)
        known = [fact.id for fact in records.listing(namespace, Fact)] if has_facts else []
        return Page(Bundle(identity(namespace), chosen, known), covers)


def current(namespace: OpenNamespace, kind: Changeable, subject: str) -> Record | None:
    match kind:
        case "turn":
            place = turns.place(namespace, subject)
            return turns.load(namespace, [place.row])[0] if place else None
        case "session":
            return head.info if (head := sessions.find(namespace, subject)) else None
        case "pin":
            return pins.find(namespace, subject)
        case "checkpoint":
            return checkpoints.find(namespace, subject)
        case "record":
            return records.any_with_id(namespace, subject)


def block_of(namespace: OpenNamespace, span: range, text: str) -> Block:
    ids = [note.id for _, note in sorted(notes.numbered(namespace, span).items())]
    return Block(ids[0], len(span), make_id("notes", *ids), text)


def tally(these: Iterable[Record], counted: set[object] | None = None) -> Counter[str]:
    """By the nouns that a person knows them by. Versions of one record count once: `counted` remembers which have."""
    nouns = {SessionInfo: "session", Block: "summary", Operation: "change", Turn: "turn"}
    counts, counted = Counter[str](), set() if counted is None else counted
    for each in these:
        name = each.name if isinstance(each, SessionInfo) else getattr(each, "id", None)
        if name is None or (type(each), name) not in counted:
            counts[nouns.get(type(each)) or noun_of(each)] += 1
            counted.add((type(each), name))
    return counts


def _lacking(namespace: OpenNamespace, shared: Shared) -> Iterator[tuple[Feed, range, Record | None]]:
    """Each record with the stretch of its feed that it ends."""
    for feed, gap in gaps(shared, changes.ends(namespace)):
        at = gap.start
        while rows := changes.within(namespace, feed, range(at, gap.stop), 100):
            for (position, *_), record in zip(rows, _loaded(namespace, feed, rows), strict=True):
                yield feed, range(at, at := position + 1), record
        yield feed, range(at, gap.stop), None


def _loaded(namespace: OpenNamespace, feed: Feed, rows: Sequence[Row]) -> Iterable[Record | None]:
    positions = [row[0] for row in rows]
    match feed:
        case "operations":
            return operations.load(namespace, positions)
        case "turns":
            return turns.load(namespace, positions)
        case "notes":
            return [note for _, note in sorted(notes.numbered(namespace, positions).items())]
        case "summaries":
            summaries = (notes.summary(namespace, range(first, first + size)) for _, first, size in rows)
            return (each and block_of(namespace, each.block, each.text) for each in summaries)
        case "changes":
            return (current(namespace, kind, subject) for _, kind, subject in rows)
