"""Reading what a peer lacks from this store's change feeds, one bundle at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, assert_never

from foldmem.core.facts import Fact, noun_of
from foldmem.core.limits import MB
from foldmem.core.records import Operation, SessionInfo
from foldmem.formats.bundles import Block, Bundle, Record, block_of, write_record
from foldmem.store import changes, checkpoints, notes, operations, pins, records, sessions, turns
from foldmem.store.changes import Changeable, ChangeStream
from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.identity import identity
from foldmem.sync.ranges import Shared, gaps, union

PAGE_CHARS = MB // 2  # Other writers wait while a page is written to a folder.
_ROWS_AT_A_TIME = 100
_NOUNS = {SessionInfo: "session", Block: "summary", Operation: "change"}


class Page(NamedTuple):
    """The next bundle for a peer, and the ranges of our feeds that the peer will have once it gets it."""

    bundle: Bundle
    covers: Shared


def next_page(namespace: OpenNamespace, shared: Shared, max_chars: int = PAGE_CHARS) -> Page:
    """Return the oldest records that the peer lacks: as many as fit, and at least one if there is any."""
    with namespace.read():
        chosen: list[Record] = []
        covers: Shared = {}
        chars = 0
        for feed, span, record in _lacking(namespace, shared):
            if record:
                chars += len(write_record(record))
            if chars > max_chars and chosen:
                break
            if record:
                chosen.append(record)
            covers = union(covers, {feed: [(span.start, span.stop)]})
        known_facts = []
        if any(isinstance(record, Fact) for record in chosen):
            known_facts = list(records.fact_ids(namespace).values())
        return Page(Bundle(identity(namespace), chosen, known_facts), covers)


def tally(these: Iterable[Record], counted: set[object] | None = None) -> Counter[str]:
    """Count records by the nouns that a person knows them by.

    Versions of one record count once. To count across several calls, give each the same set as `counted`.
    """
    if counted is None:
        counted = set()
    counts = Counter[str]()
    for record in these:
        name = record.name if isinstance(record, SessionInfo) else getattr(record, "id", None)
        if name is None or (type(record), name) not in counted:
            counts[_NOUNS.get(type(record)) or noun_of(record)] += 1
            counted.add((type(record), name))
    return counts


def _lacking(namespace: OpenNamespace, shared: Shared) -> Iterator[tuple[ChangeStream, range, Record | None]]:
    """Yield each record that the peer lacks, with the range of its feed that ends in it.

    The record is None for a range that holds nothing any more.
    """
    for feed, gap in gaps(shared, changes.stream_ends(namespace)):
        start = gap.start
        while rows := changes.read_stream(namespace, feed, range(start, gap.stop), _ROWS_AT_A_TIME):
            for row, record in zip(rows, _load(namespace, feed, rows), strict=True):
                stop = row[0] + 1
                yield feed, range(start, stop), record
                start = stop
        yield feed, range(start, gap.stop), None


def _load(namespace: OpenNamespace, feed: ChangeStream, rows: Sequence[Row]) -> Iterable[Record | None]:
    """Return the record for each row of a feed. A row starts with its position in the feed."""
    positions = [row[0] for row in rows]
    match feed:
        case "operations":
            return operations.load(namespace, positions)
        case "turns":
            return (turns.load(namespace, [row])[0] for row in positions)  # One at a time, since any may be huge.
        case "notes":
            by_number = notes.with_numbers(namespace, positions)
            return [by_number[number] for number in positions]
        case "summaries":
            return (_summary(namespace, range(first, first + size)) for _, first, size in rows)
        case "changes":
            return (_current_version(namespace, kind, subject) for _, kind, subject in rows)
    assert_never(feed)


def _summary(namespace: OpenNamespace, span: range) -> Block | None:
    summary = notes.summary(namespace, span)
    if not summary:
        return None
    by_number = notes.with_numbers(namespace, span)
    return block_of([by_number[number].id for number in span], summary.text)


def _current_version(namespace: OpenNamespace, kind: Changeable, subject: str) -> Record | None:
    match kind:
        case "turn":
            position = turns.position_of(namespace, subject)
            return turns.load(namespace, [position.row])[0] if position else None
        case "session":
            found = sessions.find(namespace, subject)
            return found.info if found else None
        case "pin":
            return pins.find(namespace, subject)
        case "checkpoint":
            return checkpoints.find(namespace, subject)
        case "record":
            return records.find_any(namespace, subject)
    assert_never(kind)
