"""A layout: everything that was decided at the last fold. With the log, it fixes the window until the next."""

import json
from typing import NamedTuple

from foldmem.window.digest import Digest
from foldmem.window.folds import Fold


class Policy(NamedTuple):
    budget: int
    clip_chars: int = 12_000
    most_turns: int | None = None
    fold_at: float = 0.8
    fold_to: float = 0.5
    keep: int = 1  # So many recent steps stay through an automatic fold.


class Layout(NamedTuple):
    cut: int = 0  # The folds cover this many turns. Later ones are all in the window.
    folds: tuple[Fold, ...] = ()
    map: str = ""
    held: tuple[str, ...] = ()  # Turns under a fold that stand in the window too, such as the latest request.
    caps: tuple[tuple[str, int], ...] = ()  # Turns shown shorter than usual, and in how many characters.
    unfolded: tuple[str, ...] = ()  # Turns that were asked back, the earliest asked first.
    serial: int = 0  # Of the last such request that has been taken in.
    landed: int = 0  # The window's tokens after the last fold.

    def trigger(self, policy: Policy) -> int:
        """The size past which to fold. If the last fold could not get far down, the next waits for a big step."""
        step = (policy.fold_at - policy.fold_to) * policy.budget
        return int(min(policy.budget, max(policy.fold_at * policy.budget, self.landed + step)))

    def dumps(self) -> str:
        return json.dumps(self)

    @staticmethod
    def loads(text: str) -> "Layout":
        cut, folds, fold_map, held, caps, unfolded, serial, landed = json.loads(text)
        spans = tuple(Fold._make((*fold[:-1], Digest._make(fold[-1]))) for fold in folds)
        return Layout(cut, spans, fold_map, tuple(held), tuple(map(tuple, caps)), tuple(unfolded), serial, landed)
