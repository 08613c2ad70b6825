"""Reading a query: its terms, its quoted phrases, and what it hints of the answer. Any text is a valid query."""

from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from foldmem.recall.analysis import terms
from foldmem.recall.periods import Period, named_in
from foldmem.recall.stop_words import STOP_WORDS

MOST_CHARS = 4_000  # Of a longer query, the start and the end are read.
_EDGES = "\"'`“”‘’«»()[]{}<>,;:.!?¿¡*"
_SORTS = {"kind", "kinds", "sort", "sorts", "type", "types"}
_TOLD = {"said", "told", "gave", "wrote", "made", "say", "tell", "give", "write"}


class Query(NamedTuple):
    terms: list[str]
    phrases: list[str]
    pairs: list[str]  # Each two words in a row. These and the literals are flattened.
    literals: list[str]  # Identifiers, paths and the like.
    period: Period | None
    is_empty: bool  # It has only stop words.
    only_quoted: bool
    only_time: bool  # As in "what did we do yesterday?"
    asks_when: bool
    asks_of_assistant: bool


def parse(text: str, now: datetime) -> Query:
    if len(text) > MOST_CHARS:
        text = f"{text[: MOST_CHARS // 2]} {text[-MOST_CHARS // 2 :]}"
    pieces = text.replace("“", '"').replace("”", '"').split('"')
    phrases = [" ".join(piece.split()) for piece in pieces[1:-1:2] if piece.strip()]
    worded = [phrase for phrase in phrases if any(terms(phrase))]
    spelled, period = text.split(), named_in(text, now)
    bare = [word.strip(_EDGES) for word in spelled]
    words = [word.casefold() for word in bare]
    subject = _subject(text)
    return Query(
        terms=subject or list(dict.fromkeys(terms(text))),
        phrases=phrases,
        pairs=[
            f"{first} {second}".casefold().strip(_EDGES)
            for (first, second), both in zip(pairwise(spelled), pairwise(words), strict=True)
            if not STOP_WORDS.issuperset(both)
        ],
        literals=[*map(flattened, worded), *(word.casefold() for word in bare if _is_literal(word))],
        period=period,
        is_empty=not subject,
        only_quoted=not _subject(" ".join(pieces[::2])),
        only_time=bool(period and len(set(subject).difference(terms(" ".join(period.words)))) <= 1),
        asks_when="when" in words[:3] or ("how", "long") in pairwise(words),
        asks_of_assistant=any(
            (first, second) == ("did", "you") or (first == "you" and (second in _TOLD or second.endswith("ed")))
            for first, second in pairwise(words)
        ),
    )


def flattened(text: str) -> str:
    """Letter case and the breaking of lines make no difference to an exact match."""
    return " ".join(text.casefold().split())


def _subject(text: str) -> list[str]:
    """A stop word in capitals is an abbreviation, such as US or IT."""
    words = text.replace("'", " ").replace("’", " ").split()
    kept = (
        word
        for word, following in pairwise([*words, ""])
        if (word.isupper() and len(word) > 1)
        or not (word.strip(_EDGES).casefold() in STOP_WORDS or (word in _SORTS and following == "of"))
    )
    return list(dict.fromkeys(terms(" ".join(kept))))


def _is_literal(word: str) -> bool:
    has_humps = not (word[1:].islower() or word.isupper()) and any(map(str.isupper, word[1:]))
    is_code = any(map(str.isdigit, word)) and any(map(str.isalpha, word)) and len(word) > 5
    return len(word) > 3 and word.isascii() and (has_humps or is_code or any(mark in word for mark in "_./"))
