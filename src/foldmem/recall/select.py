"""Ranked search over everything in the index."""

from collections.abc import Sequence
from itertools import chain, islice

from foldmem.recall.candidates import Finder, Found
from foldmem.recall.duplicates import newer_first, without_copies

LEAST_DEPTH = 30
MOST_ROUNDS = 100  # How far to look past copies.
NEARLY_AS_GOOD = 2.5  # Points of score.


def search(finder: Finder, limit: int) -> list[Found]:
    """Quoted phrases are required. Only if nothing has them, and the query has other words too, are they not."""
    phrases = finder.query.phrases
    found = _best(finder, limit, phrases)
    return found if found or not phrases or finder.query.only_quoted else _best(finder, limit, ())


def near_the_best(ranked: Sequence[Found]) -> list[Found]:
    return [each for each in ranked if each.score >= ranked[0].score - NEARLY_AS_GOOD]


def _best(finder: Finder, limit: int, phrases: Sequence[str]) -> list[Found]:
    rounds = finder.rounds(max(LEAST_DEPTH, limit), neighbours=False, phrases=phrases)
    ranked = chain.from_iterable(map(newer_first, islice(rounds, None if phrases else MOST_ROUNDS)))
    return sorted(islice(without_copies(ranked, repeats=3), limit), key=lambda found: -found.score)
