"""Outline a history of any length on one page: as folds, each of which opens to smaller folds and at last to turns."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.window import folds
from foldmem.window.digest import evenly_spaced
from foldmem.window.fold_map import headlines_of
from foldmem.window.steps import steps_of

PAGE_TOKENS = 4_000  # Turns that add up to no more than this are shown whole.
RECENT_STEPS = 6  # A session's outline leaves so many steps unfolded. A step is a turn with its tool results.
MAX_LISTED = 4  # Of a fold's requests, and likewise of its files and of its errors.


class Fold(NamedTuple):
    """A span of turns, described by what happened in it."""

    handle: str
    first: int  # The numbers of its first and last turns.
    last: int
    at: datetime  # When it began.
    tokens: int
    requests: int  # How many the user made.
    asks: list[str]  # The headlines of some of them.
    files: list[str]
    errors: list[str]
    ending: str


class Outline(NamedTuple):
    """A span of history: folds, followed by the turns that are shown whole."""

    folds: list[Fold]
    turns: list[Turn]


def outline_fold(turns: Sequence[Turn]) -> Outline:
    """Return the smaller folds inside a fold, or its turns if they fit on a page or cannot be divided."""
    if _fits_on_a_page(turns):
        return Outline([], list(turns))
    inner_folds = folds.children(turns, PAGE_TOKENS)
    if len(inner_folds) <= 1:
        return Outline([], list(turns))
    return Outline(_describe(inner_folds, turns), [])


def outline_session(turns: Sequence[Turn]) -> Outline:
    """Return folds for a session's past and its latest turns whole, or all of its turns if they fit on a page."""
    if _fits_on_a_page(turns):
        return Outline([], list(turns))
    recent_steps = steps_of(turns)[-RECENT_STEPS:]
    folded_count = recent_steps[0].first.number - 1
    past_folds = folds.children(turns[:folded_count], PAGE_TOKENS)
    return Outline(_describe(past_folds, turns), list(turns[folded_count:]))


def _fits_on_a_page(turns: Sequence[Turn]) -> bool:
    return sum(message_tokens(turn.message) for turn in turns) <= PAGE_TOKENS


def _describe(spans: Sequence[folds.Fold], turns: Sequence[Turn]) -> list[Fold]:
    """Return a description of each fold, given the turns that they cover."""
    described = []
    for span, headlines in zip(spans, headlines_of(spans), strict=True):
        first_turn = turns[span.first - turns[0].number]
        digest = span.digest
        fold = Fold(
            handle=span.handle,
            first=span.first,
            last=span.last,
            at=first_turn.at,
            tokens=digest.tokens,
            requests=digest.requests,
            asks=[headlines[index] for index in evenly_spaced(len(headlines), MAX_LISTED)],
            files=list(digest.files or digest.read)[:MAX_LISTED],
            errors=list(digest.errors)[:MAX_LISTED],
            ending=digest.ending,
        )
        described.append(fold)
    return described
