"""The Score context stage of a search: scoring items by their terms, neighbours, session, speaker and time.

This reads only each turn's outline (its row, parent, session, role, speaker, time and length) and not its text, so it
can afford to score many. A mask is a set of the query's terms, with one bit for each.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from math import exp, log
from operator import mul
from typing import NamedTuple

from foldmem.core.text import decode
from foldmem.core.times import to_micros
from foldmem.core.tokens import text_tokens
from foldmem.recall import items
from foldmem.recall.analysis import terms
from foldmem.recall.matching import Matches, bits_of
from foldmem.recall.passages import Key, Ref
from foldmem.recall.periods import Period
from foldmem.recall.query import Query
from foldmem.store import turn_metadata
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turn_metadata import TurnMetadata

NEAR_TURNS = 2  # How far to look on each side of a candidate.
FAR_TURNS = 8  # How far to look around the best third of the candidates, for a pack.
NO_SESSION = 0
NO_PARENT = 0

SHORT_TOKENS = 60
LONG_TOKENS = 300  # A longer turn is matched a passage at a time, so it counts as this long.
LENGTH_NORMALISATION = 0.25  # BM25's b.
TERM_SATURATION = 1.2  # BM25's k1.
MAX_ADJACENT_TERMS = 1.5  # As a multiple of the best match.
FADE_PER_TURN = 0.8
PARENT_MEANING_SHARE = 0.3
NEARBY_MEANING_SHARE = 0.25

# People tell of a day in the week after it, and seldom before it.
MICROS_PER_DAY = 86_400e6
FADE_BEFORE_PERIOD = 2 * MICROS_PER_DAY
FADE_AFTER_PERIOD = 7 * MICROS_PER_DAY

Place = tuple[int, int]  # A session's row, and a turn's number in that session.


class ContextSignals(NamedTuple):
    """What speaks for an item before its text is read. An item with no session counts as its own session."""

    own_terms: float = 0  # The weight of the query's terms in its best passage, less for a long one.
    adjacent_terms: float = 0  # The weight of the terms in it, the two turns before and the one after, taken together.
    session_terms: float = 0  # The weight of the terms in its session.
    nearby_terms: float = 0  # The `own_terms` of the turns around it, fading with their distance.
    speaker: float = 0  # The query names who said it.
    expected_role: float = 0  # A user wrote it, or the assistant if the query asks what "you" said.
    opens_session: float = 0
    not_short: float = 0  # It is more than a few words.
    length: float = 0  # On a log scale. The longer it is, the likelier it matches by chance.
    in_period: float = 0  # It was said in, or soon after, the time that the query names.
    meaning: float = 0  # Its embedding is near the query's. Those of the turns around it count for less.

    def score(self) -> float:
        """Return the weighted sum of the signals."""
        return float(sum(map(mul, self, WEIGHTS)))


WEIGHTS = ContextSignals(
    own_terms=2.7,
    adjacent_terms=1.9,
    session_terms=2.0,
    nearby_terms=1.1,
    speaker=2.3,
    expected_role=1.5,
    opens_session=1.1,
    not_short=1.0,
    length=-0.6,
    in_period=3.5,
    meaning=4.0,
)


class ContextScore(NamedTuple):
    """An item's score for its context, with what the next stage needs to know of the item."""

    key: Key  # Its best passage.
    parent: Ref
    role: str
    signals: ContextSignals
    score: float

    def spoken_by(self, role: str, query: Query) -> "ContextScore":
        """Return the score of a turn whose text shows that it was spoken in this role, and not the one stored."""
        if not role or role == self.role:
            return self
        signals = self.signals._replace(expected_role=role == query.expected_role)
        return self._replace(role=role, signals=signals, score=signals.score())


def load_outlines(namespace: OpenNamespace, candidates: Sequence[Ref], *, wide: bool) -> list[TurnMetadata]:
    """Return the metadata of the candidates and of the turns around them. `wide` looks further around the best."""
    outlines = set(turn_metadata.around(namespace.db, candidates, NEAR_TURNS))
    if wide:
        best_third = candidates[: len(candidates) // 3]
        outlines.update(turn_metadata.around(namespace.db, best_third, FAR_TURNS))
    for ref, item in items.load_other_than_turns(namespace, candidates).items():
        outlines.add(
            TurnMetadata(ref, None, NO_SESSION, 0, item.kind, None, to_micros(item.at), text_tokens(item.text))
        )
    return list(outlines)


def score_context(
    query: Query,
    matches: Matches,
    similarity: Mapping[Key, float],
    outlines: Sequence[TurnMetadata],
    known_keys: Mapping[Ref, Key],
) -> dict[Ref, ContextScore]:
    """Score each of the outlined items by its best passage, which for some is given in `known_keys`."""
    if not outlines:
        return {}
    keys = {}
    masks = {}
    similarities = {}
    for outline in outlines:
        key = known_keys.get(outline.row) or matches.best_passage(outline.row, outline.tokens)
        keys[outline.row] = key
        masks[outline.row] = matches.masks.get(key, 0)
        similarities[outline.row] = similarity.get(key, 0)

    scores = {}
    for outline, signals in zip(outlines, _signals(query, matches, outlines, masks, similarities), strict=True):
        parent = outline.parent or NO_PARENT
        scores[outline.row] = ContextScore(keys[outline.row], parent, outline.role, signals, signals.score())
    return scores


def _signals(
    query: Query,
    matches: Matches,
    outlines: Sequence[TurnMetadata],
    masks: Mapping[Ref, int],
    similarities: Mapping[Ref, float],
) -> list[ContextSignals]:
    """Return the signals of each outlined item, in the same order."""
    best_match = max(map(matches.__getitem__, set(matches.masks.values())), default=0) or 1
    mean_length = sum(min(outline.tokens, LONG_TOKENS) for outline in outlines) / len(outlines)
    own_terms = {}
    for outline in outlines:
        length = min(outline.tokens, LONG_TOKENS)
        length_penalty = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length / mean_length
        own_terms[outline.row] = matches[masks[outline.row]] / best_match / length_penalty

    adjacent_masks = _adjacent_masks(outlines, masks)
    session_terms = _session_scores(matches, outlines, masks)
    nearby_terms = _nearby_sums(outlines, own_terms)
    meanings = _meanings(outlines, similarities)

    @cache
    def is_named(speaker: bytes | None) -> bool:
        return speaker is not None and not set(query.terms).isdisjoint(terms(decode(speaker)))

    all_signals = []
    for row, _, session, number, role, speaker, at, tokens in outlines:
        has_session = session != NO_SESSION
        signals = ContextSignals(
            own_terms=own_terms[row],
            adjacent_terms=min(matches[adjacent_masks[row]] / best_match, MAX_ADJACENT_TERMS),
            session_terms=session_terms[session] if has_session else own_terms[row],
            nearby_terms=nearby_terms[session, number] if has_session else own_terms[row],
            speaker=is_named(speaker),
            expected_role=role == query.expected_role or not has_session,
            opens_session=number == 1,
            not_short=log(min(tokens, SHORT_TOKENS) / SHORT_TOKENS),
            length=log(min(tokens, LONG_TOKENS) / mean_length),
            in_period=_closeness(at, query.period),
            meaning=meanings.get(row, 0),
        )
        all_signals.append(signals)
    return all_signals


def _adjacent_masks(outlines: Sequence[TurnMetadata], masks: Mapping[Ref, int]) -> dict[Ref, int]:
    """Return, for each item, the terms that it has together with the two turns before it and the one after."""
    parents = {outline.row: outline.parent or NO_PARENT for outline in outlines}
    child_masks = {parent: masks[row] for row, parent in parents.items()}
    adjacent = {}
    for row, parent in parents.items():
        grandparent = parents.get(parent, NO_PARENT)
        adjacent[row] = masks.get(grandparent, 0) | masks.get(parent, 0) | masks[row] | child_masks.get(row, 0)
    return adjacent


def _session_scores(matches: Matches, outlines: Sequence[TurnMetadata], masks: Mapping[Ref, int]) -> dict[int, float]:
    """Score each session from 0 to 1 by BM25, taking the number of its turns with a term as that term's frequency."""
    turns_with_mask = Counter((outline.session, masks[outline.row]) for outline in outlines)
    turns_with_term: Counter[tuple[int, int]] = Counter()
    for (session, mask), count in turns_with_mask.items():
        for bit in bits_of(mask):
            turns_with_term[session, bit] += count
    sessions_with_term = Counter(bit for _, bit in turns_with_term)

    scores = {outline.session: 0.0 for outline in outlines}
    for (session, bit), count in turns_with_term.items():
        if session != NO_SESSION:
            rarity = log(1 + (len(scores) + 1) / sessions_with_term[bit])
            weight = (matches.weights[bit] * rarity) ** 0.5
            scores[session] += weight * count / (count + TERM_SATURATION)
    best = max(scores.values()) or 1
    return {session: score / best for session, score in scores.items()}


def _nearby_sums(outlines: Sequence[TurnMetadata], values: Mapping[Ref, float]) -> dict[Place, float]:
    """Return, for each turn, the values of the others in its session, faded by distance, summed and scaled to 1."""
    in_order = sorted(outlines, key=lambda outline: (outline.session, outline.number))
    sums = {(outline.session, outline.number): 0.0 for outline in in_order}
    for direction in (in_order, in_order[::-1]):  # One pass each way carries the fading sum along.
        carried = 0.0
        for previous, outline in pairwise(direction):
            if outline.session != previous.session:
                carried = 0.0
                continue
            distance = abs(outline.number - previous.number)
            carried = (carried + values[previous.row]) * FADE_PER_TURN**distance
            sums[outline.session, outline.number] += carried
    best = max(sums.values()) or 1
    return {place: total / best for place, total in sums.items()}


def _meanings(outlines: Sequence[TurnMetadata], similarities: Mapping[Ref, float]) -> dict[Ref, float]:
    """Return each item's similarity plus shares of its parent's and its neighbours'. It is empty if all are 0."""
    if not any(similarities.values()):
        return {}
    nearby = _nearby_sums(outlines, similarities)
    meanings = {}
    for outline in outlines:
        from_parent = PARENT_MEANING_SHARE * similarities.get(outline.parent or NO_PARENT, 0)
        from_nearby = NEARBY_MEANING_SHARE * nearby[outline.session, outline.number]
        meanings[outline.row] = similarities[outline.row] + from_parent + from_nearby
    return meanings


def _closeness(at: int, period: Period | None) -> float:
    """Return 1 for a time within the period, fading towards 0 outside it. With no period, return 0."""
    if not period:
        return 0
    too_early = max(0, to_micros(period.start) - at)
    too_late = max(0, at - to_micros(period.stop))
    return exp(-too_early / FADE_BEFORE_PERIOD - too_late / FADE_AFTER_PERIOD)
