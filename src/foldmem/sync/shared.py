"""Which stretches of a store's feeds a peer has. What was sent and what came from it both count, so nothing echoes."""

from collections.abc import Iterator, Mapping, Sequence

from foldmem.store.changes import Feed

Shared = Mapping[Feed, Sequence[tuple[int, int]]]  # Each stretch is a start and a stop.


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
            if gap := range(at, min(start, end)):
                yield feed, gap
            at = stop
