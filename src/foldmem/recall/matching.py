"""Which passages hold which of a query's terms.

Common terms are the cost of a search. So the rarest, the *anchors*, are read whole, up to an
allowance, and the others only where they stand beside an anchor.
"""

from collections.abc import Iterator, Sequence
from math import log

from foldmem.store.terms import Index, Term

MOST_TERMS = 24
MOST_COUNTED = 120
KIN_SHARE = 0.6  # What "photograph" is worth to a query for "photography". This is all the stemming most languages get.


def allowance(passages: int) -> int:
    return 4_000 + passages // 16


class Matches(dict[int, float]):
    """A passage's terms are a mask, with a bit for each. Indexed by a mask, this gives those terms' weight."""

    def __init__(self, weights: Sequence[float], whole: float, rarest: float) -> None:
        """`whole` is the weight of all the query's terms, found or not. `rarest` is that of one found only once."""
        self.weights, self.whole, self.rarest = weights, whole, rarest
        self.masks: dict[int, int] = {}  # By key.

    def __missing__(self, mask: int) -> float:
        self[mask] = sum(weight for bit, weight in enumerate(self.weights) if mask >> bit & 1)
        return self[mask]

    def best_first(self) -> Iterator[int]:
        """Keys, and among equals the newest first."""
        groups: dict[int, list[int]] = {mask: [] for mask in set(self.masks.values())}
        for key, mask in self.masks.items():
            groups[mask].append(key)
        for mask in sorted(groups, key=self.__getitem__, reverse=True):
            yield from sorted(groups[mask], reverse=True)


def match(index: Index, terms: Sequence[str], *, exhaustive: bool) -> Matches:
    size = index.size()
    room = allowance(size)
    counts, weights = _weighed(index, terms[:MOST_COUNTED], size, 2 * room)
    chosen = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_TERMS]
    rarest = _rarity(1, size)
    whole = sum(weights.get(Term(text), rarest) for text in terms[:MOST_COUNTED])
    matches = Matches([weights[term] for term in chosen], whole, rarest)
    anchors: list[Term] = []
    for term in chosen:
        room -= counts[term]
        if exhaustive or room >= 0 or not anchors:
            anchors.append(term)
    masks, most = matches.masks, -1 if exhaustive else allowance(size)
    for bit, term in enumerate(chosen):
        flag, known = 1 << bit, masks.get
        for key in index.holding(term, () if term in anchors else anchors, most):
            masks[key] = known(key, 0) | flag
    return matches


def _weighed(index: Index, terms: Sequence[str], size: int, most: int) -> tuple[dict[Term, int], dict[Term, float]]:
    """The terms that occur, and their kin: how often, and so how telling they are."""
    counts, weights = {}, {}
    for text in terms:
        if count := index.frequency(term := Term(text), most):
            counts[term], weights[term] = count, _rarity(count, size)
        if len(text) >= 5 and text.isalpha() and count < most // 16:
            kin = Term(text, text[: max(5, len(text) - 3)])
            if more := index.frequency(kin, most):
                counts[kin], weights[kin] = more, KIN_SHARE * _rarity(count + more, size)
    return counts, weights


def _rarity(count: int, size: int) -> float:
    return log(1 + (size - min(count, size) + 0.5) / (count + 0.5))
