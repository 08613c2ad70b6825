"""Scoring, as a weighted sum of signals. A score is a log-odds: one point more is e times as likely to be wanted.

Many items are scored by their surroundings, which costs no text; the best of them by their wording too.
benchmarks/tune.py fits the weights, and docs/benchmarks.md says what each is worth.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from math import exp, log
from operator import mul
from typing import NamedTuple

from foldmem.core.text import decode
from foldmem.core.times import to_micros
from foldmem.recall.analysis import terms
from foldmem.recall.items import Item
from foldmem.recall.matching import Matches
from foldmem.recall.periods import DAYS_IN, WEEKDAYS, Period
from foldmem.recall.query import Query, flattened
from foldmem.recall.stems import stem
from foldmem.store.turn_metadata import Outline

DAY = 86_400e6
LONG = 300  # Tokens. A longer turn is matched a passage at a time, so it counts as this long.
_MINE = {"i", "i'm", "i've", "i'd", "i'll", "me", "my", "we", "we're", "we've", "our"}
_YOURS = {"you", "you're", "you've", "your", "you!", "you.", "you?"}
_TIME_WORDS = {"yesterday", "today", "tonight", "tomorrow", "ago", "last", "next", "recently", *DAYS_IN, *WEEKDAYS}


class Surroundings(NamedTuple):
    own: float  # The weight of the query's terms in its best passage, less for a long one.
    exchange: float  # The weight of the terms in it and the turns around it, taken together.
    session: float  # Likewise for its session.
    topic: float  # The `own` of the turns around it, fading with their distance.
    speaker: float  # The query names who said it.
    author: float  # A user wrote it, or the assistant if the query asks what "you" said.
    opening: float  # It opens its session.
    substance: float  # It is more than a few words.
    length: float  # On a log scale. The longer it is, the likelier it matches by chance.
    period: float  # It was said in, or soon after, the time that the query names.
    meaning: float  # Its embedding is near the query's, or less so, those of the turns around it.


class Wording(NamedTuple):
    answer: float  # The `own` of the turn before, if that asks something.
    pairs: float  # The query's words stand in the same order.
    literal: float  # It has the query's identifiers, paths and quoted words, exactly.
    definition: float  # It is the code that defines one of those.
    telling: float  # It says "I" more than "you": people tell their own news, and react to that of others.
    dated: float  # The query asks when, and it speaks of time.


SURROUNDINGS = Surroundings(
    own=2.7,
    exchange=1.9,
    session=2.0,
    topic=1.1,
    speaker=2.3,
    author=1.5,
    opening=1.1,
    substance=1.0,
    length=-0.6,
    period=3.5,
    meaning=4.0,
)
WORDING = Wording(answer=1.3, pairs=3.3, literal=5.8, definition=2.0, telling=0.8, dated=2.0)


def score(signals: Sequence[float], weights: Sequence[float]) -> float:
    return float(sum(map(mul, signals, weights)))


def surroundings(
    query: Query, matches: Matches, outlines: Sequence[Outline], masks: Mapping[int, int], nearness: Mapping[int, float]
) -> dict[int, Surroundings]:
    """`masks` and `nearness` are by ref. An item that is not a turn has no session, and stands for its own."""
    best = max(map(matches.__getitem__, matches.masks.values()), default=0) or 1
    usual = sum(min(item.tokens, LONG) for item in outlines) / len(outlines)
    own = defaultdict[int, float](float)
    for item in outlines:
        own[item.row] = matches[masks[item.row]] / best / (0.75 + 0.25 * min(item.tokens, LONG) / usual)
    parents = {item.row: item.parent for item in outlines}
    children = {item.parent: item.row for item in outlines}
    sessions, topics = _sessions(matches, outlines, masks), _topics(outlines, own)
    near_topics = _topics(outlines, nearness) if any(nearness.values()) else {}
    named = cache(lambda speaker: not set(query.terms).isdisjoint(terms(decode(speaker))))
    author = "assistant" if query.asks_of_assistant else "user"
    result = {}
    for row, parent, session, number, role, speaker, at, tokens in outlines:
        earlier, child = parents.get(parent or 0), children.get(row)
        near = masks[row] | masks.get(parent or 0, 0) | masks.get(child or 0, 0) | masks.get(earlier or 0, 0)
        result[row] = Surroundings(
            own[row],
            min(matches[near] / best, 1.5),
            sessions[session] if session else own[row],
            topics[session, number] if session else own[row],
            bool(speaker and named(speaker)),
            role == author or not session,
            number == 1,
            log(min(tokens, 60) / 60),
            log(min(tokens, LONG) / usual),
            _closeness(at, query.period) if query.period else 0,
            nearness[row] + 0.3 * nearness.get(parent or 0, 0) + 0.25 * near_topics.get((session, number), 0),
        )
    return result


def wording(query: Query, passage: str, item: Item, before: str, own_before: float) -> Wording:
    text = flattened(f"{item.title} {passage}" if item.kind == "code" else passage)
    words = text.split()
    mine, yours = sum(map(_MINE.__contains__, words)), sum(map(_YOURS.__contains__, words))
    return Wording(
        own_before * any(mark in before[-200:] for mark in "?？؟"),
        sum(map(text.__contains__, query.pairs)) / (len(query.pairs) or 1),
        sum(_stands_in(text, literal) for literal in query.literals) / (len(query.literals) or 1),
        any(name.casefold() in query.literals or stem(name.casefold()) in query.terms for name in item.defines.split()),
        (mine - yours) / (mine + yours + 1) if item.role == "user" else 0,
        query.asks_when and any(word.rstrip("s.,!?") in _TIME_WORDS for word in words),
    )


def _stands_in(text: str, literal: str) -> bool:
    """Whole, and not as part of a longer name."""
    pieces = text.split(literal, 50)
    edges = ((before[-1:] + after[:1]).replace("_", "a") for before, after in pairwise(pieces))
    return any(not any(character.isascii() and character.isalnum() for character in edge) for edge in edges)


def _sessions(matches: Matches, outlines: Sequence[Outline], masks: Mapping[int, int]) -> dict[int, float]:
    """BM25 with sessions for documents, and as a term's frequency the number of turns that hold it."""
    frequencies = Counter[tuple[int, int]]()
    for (session, mask), count in Counter((item.session, masks[item.row]) for item in outlines).items():
        for bit in range(mask.bit_length()):
            if mask >> bit & 1:
                frequencies[session, bit] += count
    totals = dict.fromkeys((item.session for item in outlines), 0.0)
    spread = Counter(bit for _, bit in frequencies)
    for (session, bit), count in frequencies.items():
        rarity = log(1 + (len(totals) + 1) / spread[bit])
        totals[session] += (matches.weights[bit] * rarity) ** 0.5 * count / (count + 1.2) * bool(session)
    best = max(totals.values()) or 1
    return {session: total / best for session, total in totals.items()}


def _topics(outlines: Sequence[Outline], own: Mapping[int, float]) -> dict[tuple[int, int], float]:
    """By session and number. One pass each way carries the fading sum along."""
    order = sorted(outlines, key=lambda item: (item.session, item.number))
    totals = dict.fromkeys(((item.session, item.number) for item in order), 0.0)
    for direction in (order, order[::-1]):
        carried = 0.0
        for last, item in pairwise(direction):
            carried = (carried + own[last.row]) * 0.8 ** abs(item.number - last.number) * (item.session == last.session)
            totals[item.session, item.number] += carried
    best = max(totals.values()) or 1
    return {place: total / best for place, total in totals.items()}


def _closeness(at: int, period: Period) -> float:
    """People tell of a day in the week after it, and seldom before."""
    early, late = max(0, to_micros(period.start) - at), max(0, at - to_micros(period.stop))
    return exp(-early / (2 * DAY) - late / (7 * DAY))
