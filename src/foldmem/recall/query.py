"""The Parse stage of a search: reading a query's terms, its quoted phrases, and its hints about the answer."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from foldmem.recall.analysis import has_ideographs, terms
from foldmem.recall.periods import Period, period_named_in
from foldmem.recall.stop_words import STOP_WORDS

MAX_CHARS = 4_000  # Of a longer query, only the start and the end are read.
MIN_LITERAL_CHARS = 4
MIN_CODE_CHARS = 6  # For a mix of letters and digits, such as a hash, to count as a literal.
MAX_OCCURRENCES = 50  # Of one literal in a text, that are checked for standing alone.

_PUNCTUATION = "\"'`“”‘’«»()[]{}<>,;:.!?¿¡*"
_WIDE_PUNCTUATION = dict.fromkeys(map(ord, "，。？！、；：（）《》"), " ")
_LEADING_SIGNS = "-.@$#%~"
_TRAILING_SIGNS = "+#"
_VERBS_OF_SAYING = {"said", "told", "gave", "wrote", "made", "say", "tell", "give", "write"}
# With a time, these make a question about all that was done then.
_WORDS_FOR_ANY_WORK = "happen go work done get change finish accomplish session summary summarise summarize recap day"
_CHINESE_FOR_ANY_WORK = "发生 發生 干 幹 忙 工作 完成 事 事情 些"


class Query(NamedTuple):
    """What a search knows about the text that it was asked for."""

    text: str
    words: list[str]  # As they were written, without stop words and punctuation.
    terms: list[str]
    phrases: list[str]  # What stands in double quotes.
    pairs: list[str]  # Each two words in a row, in lower case.
    literals: list[str]  # Phrases, identifiers, paths and the like, in lower case.
    signed_names: list[str]  # The literals that start or end with a sign, such as `c++` and `--force`.
    period: Period | None
    only_stop_words: bool
    only_quoted: bool
    only_time: bool  # It has at most one term beside its period, as in "what did we deploy yesterday?"
    asks_about_period: bool  # It has no subject but its period, as in "what happened yesterday?"
    expected_role: str  # Whose words are likeliest to be wanted: the user's, unless it asks "what did you suggest?"


def parse(text: str, now: datetime) -> Query:
    """Return the query for a text. Any text is valid. Words such as "yesterday" are counted back from `now`."""
    if len(text) > MAX_CHARS:
        half = MAX_CHARS // 2
        text = f"{text[:half]} {text[-half:]}"
    phrases, unquoted = _split_quotes(text)
    tokens = _tokens(text)
    words = [token.strip(_PUNCTUATION).casefold() for token in tokens]
    subject = _subject_terms(text)
    signed_names = [name.casefold() for name in map(_signed_name, tokens) if name]
    period = period_named_in(text, now)
    beside_period = _terms_beside(period, text)
    only_a_date = len(tokens) == 1 and not beside_period and text.isascii() and any(map(str.isdigit, text))
    query = Query(
        text=text.strip(),
        words=[_signed_name(word) or word.strip(_PUNCTUATION) for word in _subject_words(text)],
        terms=subject or _distinct_terms(text),
        phrases=phrases,
        pairs=_pairs(tokens, words),
        literals=_literals(phrases, tokens),
        signed_names=list(dict.fromkeys(signed_names)),
        period=period,
        only_stop_words=not subject,
        only_quoted=not _subject_terms(unquoted),
        only_time=bool(period) and len(beside_period) <= 1,
        asks_about_period=bool(period) and not (beside_period or phrases or only_a_date),
        expected_role="assistant" if _asks_of_assistant(words) else "user",
    )
    return _with_chinese_hints(query) if has_ideographs(text) else query


def has_literal(text: str, literal: str) -> bool:
    """Return whether a flattened text has the literal whole, and not only as part of a longer name."""
    for before, after in pairwise(text.split(literal, MAX_OCCURRENCES)):
        if not _is_name_character(before[-1:]) and not _goes_on(literal, after):
            return True
    return False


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


def _tokens(text: str) -> list[str]:
    """Split the text at spaces, and also where Chinese meets another script, since it puts no space there."""
    if has_ideographs(text):
        text = re.sub("([\u3400-\u9fff]+)", r" \1 ", text.translate(_WIDE_PUNCTUATION))
    return text.split()


def _subject_words(text: str) -> list[str]:
    """Return the text's words without its stop words. One in capitals stays: it is an abbreviation, such as US."""
    if has_ideographs(text):
        from foldmem.recall import chinese

        text = chinese.without_function_words(text)
    kept = []
    for word in _tokens(text.replace("'", " ").replace("’", " ")):
        is_abbreviation = word.isupper() and len(word) > 1
        if is_abbreviation or word.strip(_PUNCTUATION).casefold() not in STOP_WORDS:
            kept.append(word)
    return kept


def _subject_terms(text: str) -> list[str]:
    found = _distinct_terms(" ".join(_subject_words(text)))
    if not has_ideographs(text):
        return found
    from foldmem.recall import chinese

    return [term for term in found if not chinese.is_stop_term(term)]


def _terms_beside(period: Period | None, text: str) -> set[str]:
    """Return the terms of a question's subject apart from its period, and from words that could mean any work."""
    if not period:
        return set()
    if has_ideographs(text):  # Taking the words out first leaves no pairs of characters that overlap them.
        text = re.sub("|".join(map(re.escape, [*period.words, *_CHINESE_FOR_ANY_WORK.split()])), " ", text)
    return set(_subject_terms(text)).difference(terms(" ".join([*period.words, _WORDS_FOR_ANY_WORK])))


def _with_chinese_hints(query: Query) -> Query:
    from foldmem.recall import chinese

    pairs = [pair for pair in query.pairs if not has_ideographs(pair)] + chinese.pairs(query.text)
    role = "assistant" if chinese.asks_of_assistant(query.text) else query.expected_role
    return query._replace(pairs=pairs, expected_role=role)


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
        signed_name = _signed_name(token)
        if signed_name or _looks_like_code(word):
            literals.append((signed_name or word).casefold())
    return literals


def _signed_name(token: str) -> str:
    """Return the name in a token if it has a sign at either end, as `.env` and `C#` do. Otherwise return ""."""
    name = token.rstrip(_PUNCTUATION).lstrip(_PUNCTUATION.replace(".", "")).partition("=")[0]
    core = name.lstrip(_LEADING_SIGNS).rstrip(_TRAILING_SIGNS)
    is_ellipsis = name.startswith("..")
    return name if core != name and core[:1].isalpha() and name.isascii() and not is_ellipsis else ""


def _goes_on(literal: str, after: str) -> bool:
    """Return whether the text after a literal makes a longer name of it."""
    if literal[-1] in _TRAILING_SIGNS:  # A version may follow, as in C++20.
        return False
    if literal.startswith("-"):  # A flag may have several words, as in --force-with-lease.
        after = after.removeprefix("-")
    return _is_name_character(after[:1])


def _is_name_character(character: str) -> bool:
    return character == "_" or (character.isascii() and character.isalnum())


def _looks_like_code(word: str) -> bool:
    if len(word) < MIN_LITERAL_CHARS or not word.isascii():
        return False
    if any(mark in word for mark in "_./"):
        return True
    is_camel_case = not word.isupper() and any(map(str.isupper, word[1:]))
    mixes_letters_and_digits = any(map(str.isdigit, word)) and any(map(str.isalpha, word))
    return is_camel_case or (mixes_letters_and_digits and len(word) >= MIN_CODE_CHARS)


def _asks_of_assistant(words: Sequence[str]) -> bool:
    for first, second in pairwise(words):
        if first == "did" and second == "you":
            return True
        if first == "you" and (second in _VERBS_OF_SAYING or second.endswith("ed")):
            return True
    return False
