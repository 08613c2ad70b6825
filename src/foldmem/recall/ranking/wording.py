"""The Score wording stage of a search: scoring a passage by its exact words. Only the best candidates get this far."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from foldmem.recall.items import Item
from foldmem.recall.query import Query, flattened, has_literal
from foldmem.recall.stems import stem

QUESTION_TAIL_CHARS = 200  # A turn asks something if it has a question mark this near its end.

_QUESTION_MARKS = "?？؟吗嗎"  # In Chinese, a particle can stand for the mark.


class WordingSignals(NamedTuple):
    """What a passage's text says for it."""

    answers_match: float = 0  # How well the turn before matches the query, if that turn asks something.
    pairs: float = 0  # The share of the query's pairs of words that it has in the same order.
    literal: float = 0  # The share of the query's identifiers, paths and quoted words that it has exactly.
    definition: float = 0  # It is the code that defines a name in the query.
    tool_call: float = 0  # It is a step of the work. The request and the reply say more of what was done, and why.

    def score(self) -> float:
        """Return the weighted sum of the signals."""
        return float(sum(map(mul, self, WEIGHTS)))


WEIGHTS = WordingSignals(
    answers_match=1.2,
    pairs=2.7,
    literal=4.0,
    definition=2.0,
    tool_call=-0.6,
)


def wording_signals(
    query: Query, passage: str, item: Item, previous_text: str, previous_match: float
) -> WordingSignals:
    """Return the signals for a passage of the item, given the text of the turn before and how well that matches."""
    if item.kind == "code":
        passage = f"{item.title} {passage}"
    text = flattened(passage)
    return WordingSignals(
        answers_match=previous_match if _asks_something(previous_text) else 0,
        pairs=_share([pair in text for pair in query.pairs]),
        literal=_share([has_literal(text, literal) for literal in query.literals]),
        definition=_defines_queried_name(item, query),
        tool_call=bool(item.message and item.message.tool_calls),
    )


def _share(outcomes: Sequence[bool]) -> float:
    """Return the share of the outcomes that are true, or 0 if there are none."""
    if not outcomes:
        return 0
    return sum(outcomes) / len(outcomes)


def _asks_something(text: str) -> bool:
    tail = text[-QUESTION_TAIL_CHARS:]
    return any(mark in tail for mark in _QUESTION_MARKS)


def _defines_queried_name(item: Item, query: Query) -> bool:
    names = item.defines.casefold().split()
    return any(name in query.literals or stem(name) in query.terms for name in names)
