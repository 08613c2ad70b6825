"""The Score wording stage of a search: scoring a passage by its exact words. Only the best candidates get this far."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from foldmem.recall.items import Item
from foldmem.recall.periods import DAYS_IN, WEEKDAYS
from foldmem.recall.query import Query, flattened, has_literal
from foldmem.recall.stems import stem

QUESTION_TAIL_CHARS = 200  # A turn asks something if it has a question mark this near its end.

_QUESTION_MARKS = "?？؟吗嗎"  # In Chinese, a particle can stand for the mark.
_FIRST_PERSON = {"i", "i'm", "i've", "i'd", "i'll", "me", "my", "we", "we're", "we've", "our"}
_SECOND_PERSON = {"you", "you're", "you've", "your", "you!", "you.", "you?"}
_TIME_WORDS = {"yesterday", "today", "tonight", "tomorrow", "ago", "last", "next", "recently", *DAYS_IN, *WEEKDAYS}


class WordingSignals(NamedTuple):
    """What a passage's text says for it."""

    answers_match: float = 0  # How well the turn before matches the query, if that turn asks something.
    pairs: float = 0  # The share of the query's pairs of words that it has in the same order.
    literal: float = 0  # The share of the query's identifiers, paths and quoted words that it has exactly.
    definition: float = 0  # It is the code that defines a name in the query.
    first_person: float = 0  # It says "I" more than "you": people tell their own news, and react to that of others.
    mentions_time: float = 0  # The query asks when, and it speaks of time.

    def score(self) -> float:
        """Return the weighted sum of the signals."""
        return float(sum(map(mul, self, WEIGHTS)))


WEIGHTS = WordingSignals(
    answers_match=1.3,
    pairs=3.3,
    literal=5.8,
    definition=2.0,
    first_person=0.8,
    mentions_time=2.0,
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
        first_person=_first_person_balance(text) if item.role == "user" else 0,
        mentions_time=query.asks_when and _mentions_time(text),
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


def _first_person_balance(text: str) -> float:
    """Return a number from -1, for a text that says only "you", to 1, for one that says only "I"."""
    first_person = 0
    second_person = 0
    for word in text.split():
        if word in _FIRST_PERSON:
            first_person += 1
        elif word in _SECOND_PERSON:
            second_person += 1
    return (first_person - second_person) / (first_person + second_person + 1)


def _mentions_time(text: str) -> bool:
    return any(word.rstrip("s.,!?") in _TIME_WORDS for word in text.split())
