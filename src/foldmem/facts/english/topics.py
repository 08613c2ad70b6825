"""Reading what a statement is about, and which of its terms are values that a later statement might change."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foldmem.facts.english import lexicon
from foldmem.facts.english.claims import Statement, parse
from foldmem.facts.english.equivalence import terms_of_word
from foldmem.recall.stems import stem

# Two kinds of value, beside the kinds in the lexicon's table of alternatives.
NAME = "a name"
NUMBER = "a number"
TIME_KINDS = set(map(stem, ["weekday", "month", "period", "frequency", "daytime"]))
# Anything may have a name or happen on a day, so these kinds do not show what a statement is about.
GENERAL_KINDS = {NAME, NUMBER, stem("ordinal"), *TIME_KINDS}
_LATELY = set(map(stem, ["last", "week", "month", "year", "recently"]))


class Topic(NamedTuple):
    """A statement's terms, without the weak ones, and with one synonym standing for its group."""

    affirmed: frozenset[str]
    denied: frozenset[str]
    values: Mapping[str, str]  # Each term that is one of several alternatives, and its kind: "redis" is a "cache".
    subjects: frozenset[str]  # Its terms and their kinds, but no numbers and no units of time.
    words: tuple[str, ...]  # All of them, in order and in lower case.
    stems: frozenset[str]  # Of all its words.

    @property
    def terms(self) -> frozenset[str]:
        """The affirmed and the denied terms together."""
        return self.affirmed | self.denied

    def kinds_of(self, terms: Set[str]) -> set[str]:
        """Return the kinds of those terms that are values here."""
        return {self.values[term] for term in terms if term in self.values}


@lru_cache(8_192)
def topic_of(text: str) -> Topic:
    """Return what the statement is about."""
    statement = parse(text)
    words = tuple(word for word in statement.words if word[0].isalnum())
    stems = frozenset(map(stem, words))
    affirmed = _strong_terms(statement.affirmed)
    denied = _strong_terms(statement.denied)
    has_only_unknown_names = statement.names >= affirmed - _LATELY and affirmed.isdisjoint(lexicon.KIND_OF_ALTERNATIVE)
    if "move" in stems and has_only_unknown_names:
        affirmed |= {"live"}  # "I moved to Porto" says where I live.
    if ("up", "to") in pairwise(words) or ("at", "most") in pairwise(words):
        affirmed |= {"limit"}

    terms = affirmed | denied
    values = _values_among(terms, statement)
    amounts = {term for term, kind in values.items() if kind in (NUMBER, "period")}
    subjects = terms.union(values.values()) - GENERAL_KINDS - amounts
    return Topic(affirmed, denied - affirmed, values, subjects, words, stems)


@lru_cache(16_384)
def terms_in(word: str) -> frozenset[str]:
    """Return the terms that one word of a statement gives."""
    return frozenset(lexicon.SYNONYMS.get(term, term) for term in terms_of_word(word))


def _strong_terms(terms: Sequence[str]) -> frozenset[str]:
    return frozenset(lexicon.SYNONYMS.get(term, term) for term in terms if term not in lexicon.WEAK_TERMS)


def _values_among(terms: Set[str], statement: Statement) -> dict[str, str]:
    """Return the kind of each term that is a known alternative, a number or a name."""
    names = statement.names
    second_word = "".join(statement.words[1:2])
    if second_word in lexicon.AFTER_A_PERSON:  # In "Ana is the lead", the opening capital does mark a name.
        names |= statement.terms & {stem(statement.words[0])}
    values = {}
    for term in terms:
        if term in lexicon.KIND_OF_ALTERNATIVE:
            values[term] = lexicon.KIND_OF_ALTERNATIVE[term]
        elif term[0].isdigit():
            values[term] = NUMBER
        elif term in names:
            values[term] = NAME
    return values
