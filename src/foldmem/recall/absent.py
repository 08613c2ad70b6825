"""Telling when a question is about something that was never said, so that a pack need not pretend otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.core.text import one_line
from foldmem.recall.analysis import terms
from foldmem.recall.candidates import Finder
from foldmem.recall.matching import MAX_COUNTED_TERMS
from foldmem.recall.query import Query

# In a small memory most words are absent by chance, and a question's answer is often there in other words.
LARGE_MEMORY_PASSAGES = 20_000
MIN_WEIGHT_SHARE_IF_LARGE = 0.35  # The absent words' share of the weight of all the question's terms.
MIN_WEIGHT_SHARE_IF_SMALL = 0.6
MIN_WORD_SHARE_IF_SMALL = 0.6  # Their share of the question's words.
# A long question may need what is known of the rest of it: "which of my saved routes suits a wet day in Oslo?"
MIN_WORDS_FOR_ANOTHER_SUBJECT = 4
NEAREST_TOKENS = 250
MAX_WORDS = 4
MAX_WORD_BYTES = 60


class Absence(NamedTuple):
    """What a pack says of a question's absent words, and how much it may still spend on passages."""

    notice: str
    passage_tokens: int


def absence(finder: Finder, also_shown: Sequence[str], budget: int) -> Absence | None:
    """Return the absence of the words that the question turns on, if neither the index nor `also_shown` has them."""
    query = finder.query
    is_index_partial = finder.only.kinds is not None
    if is_index_partial or finder.matches_by_meaning or query.asks_about_period or len(query.terms) > MAX_COUNTED_TERMS:
        return None
    present = finder.matches.present.union(terms(" ".join(also_shown)))
    absent = [word for word in dict.fromkeys(query.words) if _is_absent(word, query, present)]
    if _are_most_of_the_question(absent, finder):
        return Absence(_notice(absent), NEAREST_TOKENS)
    names = {word for word in query.words if _is_name(word, query)}
    if not names or not names.issubset(absent):
        return None
    if len(query.words) - len(absent) >= MIN_WORDS_FOR_ANOTHER_SUBJECT:
        return Absence(_notice(absent), max(NEAREST_TOKENS, budget // 2))
    return Absence(_notice(absent), NEAREST_TOKENS)


def _notice(words: Sequence[str]) -> str:
    listed = ", ".join(f'"{one_line(word, MAX_WORD_BYTES)}"' for word in words[:MAX_WORDS])
    return f"Nothing stored has {listed}. Any passages here match only the question's other words."


def _is_absent(word: str, query: Query, present: set[str]) -> bool:
    if word.casefold() in query.signed_names:
        return word.casefold() not in present
    word_terms = [term for term in terms(word) if term in query.terms]
    is_about_time = query.period is not None and any(part in word.casefold() for part in query.period.words)
    if not word_terms or is_about_time or not any(map(str.isalpha, word)):
        return False
    if word.casefold() in query.literals:  # Its parts may be anywhere. The last term is the name whole.
        return word_terms[-1] not in present
    longer_terms = [term for term in word_terms if len(term) > 1]  # One Chinese character is in many words.
    return present.isdisjoint(longer_terms or word_terms)


def _is_name(word: str, query: Query) -> bool:
    """Return whether the word is an identifier, or has a capital although it does not start the question."""
    return word.casefold() in query.literals or (word[:1].isupper() and not query.text.startswith(word))


def _are_most_of_the_question(absent: Sequence[str], finder: Finder) -> bool:
    query, matches = finder.query, finder.matches
    if not absent or not matches.total_weight:
        return False
    absent_terms = set(terms(" ".join(absent))).intersection(query.terms) - matches.present
    weight_share = len(absent_terms) * matches.rarest_weight / matches.total_weight
    if finder.index.size() >= LARGE_MEMORY_PASSAGES:
        return weight_share >= MIN_WEIGHT_SHARE_IF_LARGE
    return weight_share >= MIN_WEIGHT_SHARE_IF_SMALL and len(absent) >= MIN_WORD_SHARE_IF_SMALL * len(query.words)
