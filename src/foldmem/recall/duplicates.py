"""Passages that say nearly the same: of two that compete the newer goes first, and copies are left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from foldmem.recall.candidates import Found

RIVALS = 0.4  # The share of their words that two statements have in common, when one may update the other.
COPIES = 0.85
CONTENDERS = 12
SHORT = 200  # Characters. People do repeat themselves, so a short text may come up a few times.


def newer_first(ranked: Sequence[Found]) -> list[Found]:
    """Rivals match the same terms, have one author and much the same words. They trade places, and scores."""
    result = list(ranked)
    words = {each.ref: _words(each) for each in result[:CONTENDERS]}
    for high in range(len(words)):
        for low in range(high + 1, len(words)):
            old, new = result[high], result[low]
            if _may_update(new, old) and _overlap(words[old.ref], words[new.ref]) >= RIVALS:
                result[high], result[low] = new._replace(score=old.score), old._replace(score=new.score)
    return result


def without_copies(ranked: Iterable[Found], repeats: int) -> Iterator[Found]:
    """`repeats` is how often one short text may come. Only tool output is left out for being nearly the same."""
    kept = defaultdict[int, list[frozenset[str]]](list)  # Copies match the same terms.
    short = defaultdict[tuple[str, str], int](int)
    for each in ranked:
        if each.item.kind != "turn":
            yield each
            continue
        if len(each.passage) < SHORT:
            short[each.item.author, each.passage] += 1
            if short[each.item.author, each.passage] <= repeats:
                yield each
            continue
        words, is_output = _words(each), each.item.role == "tool"
        if not any(
            words == other or (is_output and _overlap(words, other) >= COPIES) for other in kept[each.mask][-30:]
        ):
            kept[each.mask].append(words)
            yield each


def _may_update(new: Found, old: Found) -> bool:
    """Not if the older one answers better to a time or to exact words in the query."""
    return (
        new.mask == old.mask != 0
        and new.item.author == old.item.author
        and (new.item.at, new.ref) > (old.item.at, old.ref)
        and new.surroundings.period >= old.surroundings.period
        and new.wording.literal >= old.wording.literal
        and (new.wording.pairs == 1 or old.wording.pairs < 1)
    )


def _words(found: Found) -> frozenset[str]:
    return frozenset(found.passage.casefold().split())


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)
