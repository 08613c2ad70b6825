"""The Parse stage of a search: reading a query's terms, its quoted phrases, and its hints about the answer."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from foldmem.recall.analysis import terms
from foldmem.recall.periods import Period, period_named_in
from foldmem.recall.stop_words import STOP_WORDS

MAX_CHARS = 4_000  # Of a longer query, only the start and the end are read.
MIN_LITERAL_CHARS = 4
MIN_CODE_CHARS = 6  # For a mix of letters and digits, such as a hash, to count as a literal.

_PUNCTUATION = "\"'`“”‘’«»()[]{}<>,;:.!?¿¡*"
_KIND_WORDS = {"kind", "kinds", "sort", "sorts", "type", "types"}  # Before "of", these are no part of the subject.
_VERBS_OF_SAYING = {"said", "told", "gave", "wrote", "made", "say", "tell", "give", "write"}


class Query(NamedTuple):
    """What a search knows about the text that it was asked for."""

    terms: list[str]
    phrases: list[str]  # What stands in double quotes.
    pairs: list[str]  # Each two words in a row, in lower case.
    literals: list[str]  # Phrases, identifiers, paths and the like, in lower case.
    period: Period | None
    is_blank: bool
    only_stop_words: bool
    only_quoted: bool
    only_time: bool  # As in "what did we do yesterday?"
    asks_when: bool
    expected_role: str  # Whose words are likeliest to be wanted: the user's, unless it asks "what did you suggest?"


def parse(text: str, now: datetime) -> Query:
    """Return the query for a text. Any text is valid. Words such as "yesterday" are counted back from `now`."""
    if len(text) > MAX_CHARS:
        half = MAX_CHARS // 2
        text = f"{text[:half]} {text[-half:]}"
    phrases, unquoted = _split_quotes(text)
    tokens = text.split()
    words = [token.strip(_PUNCTUATION).casefold() for token in tokens]
    subject = _subject_terms(text)
    period = period_named_in(text, now)
    return Query(
        terms=subject or _distinct_terms(text),
        phrases=phrases,
        pairs=_pairs(tokens, words),
        literals=_literals(phrases, tokens),
        period=period,
        is_blank=not tokens,
        only_stop_words=not subject,
        only_quoted=not _subject_terms(unquoted),
        only_time=_names_only_a_time(subject, period),
        asks_when="when" in words[:3] or ("how", "long") in pairwise(words),
        expected_role="assistant" if _asks_of_assistant(words) else "user",
    )


def flattened(text: str) -> str:
    """Return the text in lower case with single spaces. Letter case and line breaks do not count in an exact match."""
    return " ".join(text.casefold().split())


def _split_quotes(text: str) -> tuple[list[str], str]:
    """Return the phrases that stand in double quotes, and the text outside them."""
    pieces = text.replace("“", '"').replace("”", '"').split('"')
    inside = pieces[1:-1:2]
    outside = pieces[::2]
    phrases = [" ".join(piece.split()) for piece in inside if piece.strip()]
    return phrases, " ".join(outside)


def _distinct_terms(text: str) -> list[str]:
    return list(dict.fromkeys(terms(text)))


def _subject_terms(text: str) -> list[str]:
    """Return the text's terms without its stop words. One in capitals stays: it is an abbreviation, such as US."""
    words = text.replace("'", " ").replace("’", " ").split()
    kept = []
    for word, following in pairwise([*words, ""]):
        is_abbreviation = word.isupper() and len(word) > 1
        is_stop_word = word.strip(_PUNCTUATION).casefold() in STOP_WORDS
        is_kind_of = word in _KIND_WORDS and following == "of"
        if is_abbreviation or not (is_stop_word or is_kind_of):
            kept.append(word)
    return _distinct_terms(" ".join(kept))


def _pairs(tokens: Sequence[str], words: Sequence[str]) -> list[str]:
    """Return each two tokens in a row, unless both are stop words. `words` are the tokens without punctuation."""
    pairs = []
    for (first, second), both_words in zip(pairwise(tokens), pairwise(words), strict=True):
        if not STOP_WORDS.issuperset(both_words):
            pairs.append(f"{first} {second}".casefold().strip(_PUNCTUATION))
    return pairs


def _literals(phrases: Sequence[str], tokens: Sequence[str]) -> list[str]:
    """Return what a passage should have exactly: the phrases that have words, and the tokens that look like code."""
    literals = [flattened(phrase) for phrase in phrases if any(terms(phrase))]
    for token in tokens:
        word = token.strip(_PUNCTUATION)
        if _looks_like_code(word):
            literals.append(word.casefold())
    return literals


def _looks_like_code(word: str) -> bool:
    if len(word) < MIN_LITERAL_CHARS or not word.isascii():
        return False
    if any(mark in word for mark in "_./"):
        return True
    is_camel_case = not word.isupper() and any(map(str.isupper, word[1:]))
    mixes_letters_and_digits = any(map(str.isdigit, word)) and any(map(str.isalpha, word))
    return is_camel_case or (mixes_letters_and_digits and len(word) >= MIN_CODE_CHARS)


def _names_only_a_time(subject: Sequence[str], period: Period | None) -> bool:
    """Return whether the subject has at most one term beside the words that name the period."""
    if not period:
        return False
    period_terms = terms(" ".join(period.words))
    return len(set(subject).difference(period_terms)) <= 1


def _asks_of_assistant(words: Sequence[str]) -> bool:
    for first, second in pairwise(words):
        if first == "did" and second == "you":
            return True
        if first == "you" and (second in _VERBS_OF_SAYING or second.endswith("ed")):
            return True
    return False
