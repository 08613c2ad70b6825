"""A layout: everything that was decided at the last fold. With the log, it fixes the window until the next."""

import json
from typing import NamedTuple

from foldmem.window.digest import Digest
from foldmem.window.folds import Fold


class Layout(NamedTuple):
    cut: int = 0  # The folds cover this many turns. Later ones are all in the window.
    folds: tuple[Fold, ...] = ()
    map: str = ""
    held: tuple[str, ...] = ()  # Turns under a fold that stand in the window too, such as the latest request.
    caps: tuple[tuple[str, int], ...] = ()  # Turns shown shorter than usual, and in how many characters.
    unfolded: tuple[str, ...] = ()  # Turns that were asked back, the earliest asked first.
    serial: int = 0  # Of the last such request that has been taken in.
    landed: int = 0  # The window's tokens after the last fold.

    def dumps(self) -> str:
        return json.dumps(self)

    @staticmethod
    def loads(text: str) -> "Layout":
        cut, folds, fold_map, held, caps, unfolded, serial, landed = json.loads(text)
        spans = tuple(Fold._make((*fold[:-1], Digest._make(fold[-1]))) for fold in folds)
        return Layout(cut, spans, fold_map, tuple(held), tuple(map(tuple, caps)), tuple(unfolded), serial, landed)
