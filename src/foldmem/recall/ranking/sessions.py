"""Scoring sessions by the query's terms in them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from math import log

from foldmem.recall.matching import Matches, bits_of

TERM_SATURATION = 1.2  # BM25's k1.
LENGTH_NORMALISATION = 0.75  # BM25's b.


def session_scores(
    matches: Matches, turns: Iterable[tuple[int, int]], lengths: Mapping[int, float] | None = None
) -> dict[int, float]:
    """Score each session from 0 to 1, given the session and the mask of each turn.

    This is BM25, with the number of a session's turns that have a term as that term's frequency. `lengths` are
    multiples of the usual length.
    """
    bits = cache(bits_of)
    turns_with_term = Counter((session, bit) for session, mask in turns for bit in bits(mask))
    scores = {session: 0.0 for session, _ in turns_with_term}
    weights = {}
    for bit, sessions_with_term in Counter(bit for _, bit in turns_with_term).items():
        rarity = log(1 + (len(scores) + 1) / sessions_with_term)
        weights[bit] = (matches.weights[bit] * rarity) ** 0.5
    for (session, bit), count in turns_with_term.items():
        length = lengths[session] if lengths else 1
        saturation = TERM_SATURATION * (1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length)
        scores[session] += weights[bit] * count / (count + saturation)
    best = max(scores.values(), default=1)
    return {session: score / best for session, score in scores.items()}
