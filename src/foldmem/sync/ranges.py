"""Which ranges of a store's change feeds a peer has. No I/O.

A range counts whether it was sent to the peer or came from it, so nothing is ever sent back to its source.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.store.changes import ChangeStream

Shared = Mapping[ChangeStream, Sequence[tuple[int, int]]]  # Each range is a start and an exclusive stop.


def read_shared(value: Any) -> Shared:
    """Parse ranges from JSON that the other side sent."""
    shared = {}
    try:
        for feed, ranges in value.items():
            shared[feed] = [(int(start), int(stop)) for start, stop in ranges]
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise BadInput(f"{quoted(value)} does not say what is shared. Pass on what the other side gave.") from None
    return union(shared)


def union(*several: Shared) -> Shared:
    """Return all the ranges, sorted, with those that touch or overlap joined and empty ones dropped."""
    by_feed: dict[ChangeStream, list[tuple[int, int]]] = {}
    for shared in several:
        for feed, ranges in shared.items():
            for start, stop in ranges:
                by_feed.setdefault(feed, []).append((start, stop))
    return {feed: _joined(by_feed[feed]) for feed in sorted(by_feed)}


def gaps(shared: Shared, ends: Mapping[ChangeStream, int]) -> Iterator[tuple[ChangeStream, range]]:
    """Yield the ranges that the peer lacks, given where each feed ends now."""
    joined = union(shared)
    for feed, end in ends.items():
        covered_to = 0
        for start, stop in [*joined.get(feed, ()), (end, end)]:
            gap = range(covered_to, min(start, end))
            if gap:
                yield feed, gap
            covered_to = max(covered_to, stop)


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, stop in sorted(ranges):
        if joined and start <= joined[-1][1]:
            last_start, last_stop = joined[-1]
            joined[-1] = last_start, max(stop, last_stop)
        elif start < stop:
            joined.append((start, stop))
    return joined
