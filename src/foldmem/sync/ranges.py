"""Which stretches of a store's feeds a peer has. What was sent and what came from it both count, so nothing echoes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.store.changes import Feed

Shared = Mapping[Feed, Sequence[tuple[int, int]]]  # Each stretch is a start and a stop.


def read_shared(value: Any) -> Shared:
    try:
        return union({feed: [(int(a), int(b)) for a, b in spans] for feed, spans in value.items()})
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise BadInput(f"{quoted(value)} does not say what is shared. Pass on what the other side gave.") from None


def union(*several: Shared) -> Shared:
    joined: dict[Feed, list[tuple[int, int]]] = {}
    for feed, start, stop in sorted((f, *span) for each in several for f, spans in each.items() for span in spans):
        spans = joined.setdefault(feed, [])
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(stop, spans[-1][1])
        elif start < stop:
            spans.append((start, stop))
    return joined


def gaps(shared: Shared, ends: Mapping[Feed, int]) -> Iterator[tuple[Feed, range]]:
    for feed, end in ends.items():
        at = 0
        for start, stop in [*union(shared).get(feed, ()), (end, end)]:
            if at < min(start, end):
                yield feed, range(at, min(start, end))
            at = max(at, stop)
