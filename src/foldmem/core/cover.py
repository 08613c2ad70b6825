"""Dividing a long history into a few blocks: small ones near the present, and large ones far back."""

from heapq import heappop, heappush


def cover(count: int, max_blocks: int) -> list[range]:
    """Return at most `max_blocks` blocks, oldest first, that between them hold each of `count` items once.

    A block's size is a power of two, and its start a multiple of that, so the same blocks recur as the history grows.
    If even the fewest such blocks are too many, the oldest of them are joined into one.

    For example, 13 items in 5 blocks are 0-3, 4-7, 8-9, 10-11 and 12.
    """
    blocks = _fewest_blocks(count)
    surplus = len(blocks) - max_blocks
    if surplus > 0:
        joined = range(blocks[surplus].stop)
        return [joined, *blocks[surplus + 1 :]]

    # The block that is largest for its age is split first, and of two that tie, the newer.
    queue: list[tuple[float, int, range]] = []

    def enqueue(block: range) -> None:
        coarseness = (len(block) - 1) / (count - block.start)
        heappush(queue, (-coarseness, -block.start, block))

    for block in blocks:
        enqueue(block)
    while len(queue) < min(max_blocks, count):
        _, _, coarsest = heappop(queue)
        half = len(coarsest) // 2
        enqueue(coarsest[:half])
        enqueue(coarsest[half:])
    blocks = [block for _, _, block in queue]
    return sorted(blocks, key=lambda block: block.start)


def _fewest_blocks(count: int) -> list[range]:
    """Return one block for each power of two in `count`, largest first. So 13 gives blocks of 8, 4 and 1."""
    blocks = []
    start = 0
    while start < count:
        remaining = count - start
        size = 2 ** (remaining.bit_length() - 1)
        blocks.append(range(start, start + size))
        start += size
    return blocks
