"""The layout of a window: what the last fold decided, in the form in which it is saved."""

import json
from typing import NamedTuple

from foldmem.window.digest import Digest
from foldmem.window.folds import Fold


class Layout(NamedTuple):
    """What the last fold decided. Together with the log, it fixes the window until the next fold.

    It is stored by position, so the order of its fields must not change.
    """

    folded_through: int = 0  # The folds cover the turns up to this number. All later turns are in the window.
    folds: tuple[Fold, ...] = ()
    map: str = ""  # The text that stands for the folds in the window.
    kept: tuple[str, ...] = ()  # Ids of turns that a fold covers but that stay too, such as the latest request.
    clips: tuple[tuple[str, int], ...] = ()  # Ids of turns that are clipped shorter than usual, with their lengths.
    unfolded: tuple[str, ...] = ()  # Ids of turns that were unfolded on request, in the order of those requests.
    last_unfold: int = 0  # Requests to unfold are numbered. This layout reflects them up to this one.
    tokens_after_fold: int = 0  # The window's tokens right after the last fold.

    def dumps(self) -> str:
        """Return the layout as JSON."""
        return json.dumps(self)

    @staticmethod
    def loads(text: str) -> "Layout":
        """Return the layout that `dumps` wrote. JSON has only lists, so the tuples are made again."""
        folded_through, saved_folds, map_text, kept, clips, unfolded, last_unfold, tokens = json.loads(text)
        folds = []
        for first, last, last_id, leaves, digest in saved_folds:
            if len(digest) != len(Digest._fields):  # Another version saved it. It is a cache, so it is made again.
                return Layout()
            folds.append(Fold(first, last, last_id, leaves, Digest.from_json(digest)))
        return Layout(
            folded_through,
            tuple(folds),
            map_text,
            tuple(kept),
            tuple(map(tuple, clips)),
            tuple(unfolded),
            last_unfold,
            tokens,
        )
