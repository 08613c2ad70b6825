"""The age-weighted cover: a few blocks over a long history, fine near the present and coarse far back."""

from heapq import heappop, heappush


def cover(count: int, most: int) -> list[range]:
    """At most `most` blocks, oldest first, that hold each of `count` items once.

    Blocks are aligned powers of two, so the same ones recur as the history grows. If even the
    fewest such blocks are too many, the oldest of them join into one.
    """
    sizes = [1 << bit for bit in reversed(range(count.bit_length())) if count >> bit & 1]
    blocks = [range(count & -2 * size, (count & -2 * size) + size) for size in sizes]
    if len(blocks) > most:
        joined = len(blocks) - most
        return [range(blocks[joined].stop), *blocks[joined + 1 :]]

    queue: list[tuple[float, int, int]] = []

    def offer(start: int, stop: int) -> None:
        # The block that is largest for its age splits first, and of two alike the newer.
        coarseness = (stop - start - 1) / (count - start)
        heappush(queue, (-coarseness, -start, stop))

    for block in blocks:
        offer(block.start, block.stop)
    while len(queue) < min(most, count):
        _, start, stop = heappop(queue)
        middle = (stop - start) // 2
        offer(-start, middle)
        offer(middle, stop)
    return [range(-start, stop) for _, start, stop in sorted(queue, key=lambda entry: entry[2])]
