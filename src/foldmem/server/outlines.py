"""Any length of history on one page: folds, each of which opens to smaller ones and at last to its turns."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.window import folds
from foldmem.window.digest import spread
from foldmem.window.steps import steps_of

PAGE_TOKENS = 4_000
RECENT_STEPS = 6
MOST_LISTED = 4


class Fold(NamedTuple):
    handle: str
    first: int  # The numbers of its first and last turns.
    last: int
    at: datetime
    tokens: int
    requests: int
    asks: list[str]
    files: list[str]
    errors: list[str]
    ending: str


class Outline(NamedTuple):
    folds: list[Fold]
    turns: list[Turn]  # They come after the folds.


def of_fold(turns: Sequence[Turn]) -> Outline:
    inner = folds.children(turns, PAGE_TOKENS) if _is_long(turns) else []
    return Outline([_described(fold, turns) for fold in inner], []) if len(inner) > 1 else Outline([], list(turns))


def of_session(turns: Sequence[Turn]) -> Outline:
    if not _is_long(turns):
        return Outline([], list(turns))
    cut = steps_of(turns)[-RECENT_STEPS:][0].first.number - 1
    return Outline([_described(fold, turns) for fold in folds.children(turns[:cut], PAGE_TOKENS)], list(turns[cut:]))


def _is_long(turns: Sequence[Turn]) -> bool:
    return sum(message_tokens(turn.message) for turn in turns) > PAGE_TOKENS


def _described(fold: folds.Fold, turns: Sequence[Turn]) -> Fold:
    digest, at = fold.digest, turns[fold.first - turns[0].number].at
    asks = [digest.asks[index][0] for index in spread(len(digest.asks), MOST_LISTED)]
    listed = list(digest.files)[:MOST_LISTED], list(digest.errors)[:MOST_LISTED]
    return Fold(fold.handle, fold.first, fold.last, at, digest.tokens, digest.requests, asks, *listed, digest.ending)
