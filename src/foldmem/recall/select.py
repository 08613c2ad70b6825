"""The Select stage of a search: keeping the best of the scored candidates, without duplicates."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from foldmem.recall.candidates import Finder, Found
from foldmem.recall.duplicates import newer_first, without_duplicates

MIN_ROUND_SIZE = 30
MAX_ROUNDS = 100  # How far to look past duplicates. The search for a quoted phrase has no such limit.
MAX_REPEATS = 3  # How often one short text may be among the results.
NEARLY_AS_GOOD = 2.5  # In points of score.


def best_results(finder: Finder, limit: int) -> list[Found]:
    """Return the finder's best `limit` results, the best first.

    Quoted phrases are required. If nothing has them and the query has other words too, they count as plain words.
    """
    query = finder.query
    results = _best_with_phrases(finder, limit, query.phrases)
    if results or not query.phrases or query.only_quoted:
        return results
    return _best_with_phrases(finder, limit, ())


def near_the_best(ranked: Sequence[Found]) -> list[Found]:
    """Return the results that score nearly as well as the first."""
    return [found for found in ranked if found.score >= ranked[0].score - NEARLY_AS_GOOD]


def distinct_results(rounds: Iterable[list[Found]], *, repeats: int) -> Iterator[Found]:
    """Yield the results of one round after another, with updates before what they update, and no duplicates."""

    def in_order() -> Iterator[Found]:
        for ranked in rounds:
            yield from newer_first(ranked)

    return without_duplicates(in_order(), repeats)


def _best_with_phrases(finder: Finder, limit: int, phrases: Sequence[str]) -> list[Found]:
    rounds = finder.rounds(max(MIN_ROUND_SIZE, limit), neighbours=False, phrases=phrases)
    if not phrases:
        rounds = islice(rounds, MAX_ROUNDS)
    results = islice(distinct_results(rounds, repeats=MAX_REPEATS), limit)
    return sorted(results, key=lambda found: found.score, reverse=True)
