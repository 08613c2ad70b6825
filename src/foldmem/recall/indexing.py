"""Putting turns into the index, and taking them out."""

from collections import Counter
from collections.abc import Iterable, Sequence

from foldmem.core.turns import Turn
from foldmem.recall.analysis import terms as terms_of
from foldmem.recall.passages import PASSAGE_BITS, passages, searchable
from foldmem.store import terms, turns
from foldmem.store.database import chunks
from foldmem.store.scope import Scope

Analysis = list[list[str]]  # The terms of each passage.


def analysed(text: str) -> Analysis:
    """The index records only presence, so a term that recurs is entered again as `term#2` and `term#4`."""
    result = []
    for passage in passages(text):
        counts = Counter(terms_of(passage))
        twice = [term for term, count in counts.items() if count > 1]
        result.append([*counts, *[t + "#2" for t in twice], *[t + "#4" for t in twice if counts[t] > 3]])
    return result


def analysed_turn(turn: Turn) -> Analysis:
    return analysed(searchable(turn))


def add(scope: Scope, analyses: Iterable[tuple[int, Analysis]]) -> None:
    terms.add(scope, _keyed(analyses))


def add_turns(scope: Scope, rows: Sequence[int]) -> None:
    for chunk in chunks(rows):
        add(scope, ((n, analysed_turn(turn)) for n, turn in turns.stream(scope, chunk)))


def remove_turns(scope: Scope, rows: Sequence[int]) -> None:
    for chunk in chunks(rows):
        terms.remove(scope, _keyed((n, analysed_turn(turn)) for n, turn in turns.stream(scope, chunk)))


def _keyed(analyses: Iterable[tuple[int, Analysis]]) -> list[terms.Indexed]:
    return [(n << PASSAGE_BITS | index, found) for n, each in analyses for index, found in enumerate(each) if found]
