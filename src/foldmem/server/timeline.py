"""Any length of history on one page: folds, each of which opens to smaller ones and at last to its turns."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.window import folds
from foldmem.window.digest import spread
from foldmem.window.fold_map import subjects_of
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
    return Outline(list(_described(inner, turns)), []) if len(inner) > 1 else Outline([], list(turns))


def of_session(turns: Sequence[Turn]) -> Outline:
    if not _is_long(turns):
        return Outline([], list(turns))
    cut = steps_of(turns)[-RECENT_STEPS:][0].first.number - 1
    return Outline(list(_described(folds.children(turns[:cut], PAGE_TOKENS), turns)), list(turns[cut:]))


def _is_long(turns: Sequence[Turn]) -> bool:
    return sum(message_tokens(turn.message) for turn in turns) > PAGE_TOKENS


def _described(some: Sequence[folds.Fold], turns: Sequence[Turn]) -> Iterator[Fold]:
    for fold, subjects in zip(some, subjects_of(some), strict=True):
        digest, at = fold.digest, turns[fold.first - turns[0].number].at
        asks = [subjects[index] for index in spread(len(subjects), MOST_LISTED)]
        listed = asks, list(digest.files)[:MOST_LISTED], list(digest.errors)[:MOST_LISTED]
        yield Fold(fold.handle, fold.first, fold.last, at, digest.tokens, digest.requests, *listed, digest.ending)
