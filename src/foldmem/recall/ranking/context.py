"""The Score context stage of a search: scoring items by their terms, neighbours, session, speaker and time.

This reads only each turn's outline (its row, parent, session, role, speaker, time and length) and not its text, so it
can afford to score many. A mask is a set of the query's terms, with one bit for each.
"""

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
from foldmem.recall.matching import Matches
from foldmem.recall.passages import Key, Ref
from foldmem.recall.query import Query
from foldmem.recall.ranking.sessions import session_scores
from foldmem.recall.ranking.work import WorkSignals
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
    session_terms: float = 0  # The weight of the terms in what was said and done in its session.
    nearby_terms: float = 0  # The `own_terms` of the turns around it, fading with their distance.
    speaker: float = 0  # The query names who said it.
    expected_role: float = 0  # A user wrote it, or the assistant if the query asks what "you" said.
    opens_session: float = 0
    tool_output: float = 0  # It mostly repeats what is in files, and says nothing of what was done about it.
    beyond_a_passage: float = 0  # On a log scale. Each passage of a long turn is one more chance to match.
    not_short: float = 0  # It is more than a few words.
    length: float = 0  # On a log scale. The longer it is, the likelier it matches by chance.
    in_period: float = 0  # It was said in, or soon after, the time that the query names.
    meaning: float = 0  # Its embedding is near the query's. Those of the turns around it count for less.

    def score(self) -> float:
        """Return the weighted sum of the signals."""
        return float(sum(map(mul, self, WEIGHTS)))


WEIGHTS = ContextSignals(
    own_terms=3.1,
    adjacent_terms=2.3,
    session_terms=1.5,
    nearby_terms=0.7,
    speaker=2.2,
    expected_role=1.0,
    opens_session=1.0,
    tool_output=-0.8,
    beyond_a_passage=-0.6,
    not_short=1.2,
    length=-0.6,
    in_period=3.8,
    meaning=4.0,
)


class ContextScore(NamedTuple):
    """An item's score for its context, with what the next stage needs to know of the item."""

    key: Key  # Its best passage.
    parent: Ref
    role: str
    signals: ContextSignals
    score: float
    work: WorkSignals = WorkSignals()

    def with_work(self, work: WorkSignals) -> "ContextScore":
        """Return the score with these signals added."""
        return ContextScore(self.key, self.parent, self.role, self.signals, self.score + work.score(), work)

    def spoken_by(self, role: str, query: Query) -> "ContextScore":
        """Return the score of a turn whose text shows that it was spoken in this role, and not the one stored."""
        if not role or role == self.role:
            return self
        signals = self.signals._replace(expected_role=role == query.expected_role, tool_output=role == "tool")
        return self._replace(role=role, signals=signals, score=signals.score() + self.work.score())


def load_outlines(
    namespace: OpenNamespace, candidates: Sequence[Ref], further: Sequence[Ref], *, wide: bool
) -> list[TurnMetadata]:
    """Return the metadata of the candidates, the turns around them and the further matches.

    `wide` looks at more turns around the best candidates.
    """
    outlines = set(turn_metadata.around(namespace.db, candidates, NEAR_TURNS))
    outlines.update(turn_metadata.around(namespace.db, further, 0))
    if wide:
        best_third = candidates[: len(candidates) // 3]
        outlines.update(turn_metadata.around(namespace.db, best_third, FAR_TURNS))
    for ref, item in items.load_other_than_turns(namespace, [*candidates, *further]).items():
        outlines.add(
            TurnMetadata(ref, None, NO_SESSION, 0, item.kind, None, to_micros(item.at), text_tokens(item.text))
        )
    return list(outlines)


def said_in_sessions(outlines: Sequence[TurnMetadata]) -> list[TurnMetadata]:
    """Return the turns that tell what their session is about. A tool's output does not: one file mentions anything."""
    return [outline for outline in outlines if outline.session != NO_SESSION and outline.role != "tool"]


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
    best_match = matches.best_weight
    mean_length = sum(min(outline.tokens, LONG_TOKENS) for outline in outlines) / len(outlines)
    own_terms = {}
    for outline in outlines:
        length = min(outline.tokens, LONG_TOKENS)
        length_penalty = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length / mean_length
        own_terms[outline.row] = matches[masks[outline.row]] / best_match / length_penalty

    adjacent_masks = _adjacent_masks(outlines, masks)
    session_terms = session_scores(matches, [(turn.session, masks[turn.row]) for turn in said_in_sessions(outlines)])
    nearby_terms = _nearby_sums(outlines, own_terms)
    meanings = _meanings(outlines, similarities)
    during = query.period.micros if query.period else None

    @cache
    def is_named(speaker: bytes | None) -> bool:
        return speaker is not None and not set(query.terms).isdisjoint(terms(decode(speaker)))

    all_signals = []
    for row, _, session, number, role, speaker, at, tokens in outlines:
        has_session = session != NO_SESSION
        signals = ContextSignals(
            own_terms=own_terms[row],
            adjacent_terms=min(matches[adjacent_masks[row]] / best_match, MAX_ADJACENT_TERMS),
            session_terms=session_terms.get(session, 0) if has_session else own_terms[row],
            nearby_terms=nearby_terms[session, number] if has_session else own_terms[row],
            speaker=is_named(speaker),
            expected_role=role == query.expected_role or not has_session,
            opens_session=number == 1,
            tool_output=role == "tool",
            beyond_a_passage=log(max(tokens, LONG_TOKENS) / LONG_TOKENS),
            not_short=log(min(tokens, SHORT_TOKENS) / SHORT_TOKENS),
            length=log(min(tokens, LONG_TOKENS) / mean_length),
            in_period=_closeness(at, during),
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


def _closeness(at: int, during: range | None) -> float:
    """Return 1 for a time within the period, fading towards 0 outside it. With no period, return 0."""
    if during is None:
        return 0
    too_early = max(0, during.start - at)
    too_late = max(0, at - during.stop)
    return exp(-too_early / FADE_BEFORE_PERIOD - too_late / FADE_AFTER_PERIOD)
