"""The layout of a window: what the last fold decided, in the form in which it is saved."""

import json
from typing import Any, NamedTuple

from foldmem.core.turns import Message
from foldmem.window.digest import Digest
from foldmem.window.folds import Fold
from foldmem.window.quotes import Quote, as_messages


class Layout(NamedTuple):
    """What the last fold decided. Together with the log, it fixes the window until the next fold."""

    folded_through: int = 0  # The folds cover the turns up to this number. All later turns are in the window.
    folds: tuple[Fold, ...] = ()
    map: str = ""  # The text that stands for the folds in the window.
    quotes: tuple[Quote, ...] = ()  # What the person typed in the folded turns, as far as it stays.
    kept: tuple[str, ...] = ()  # Ids of turns that a fold covers but that stay too, such as the latest request.
    clips: tuple[tuple[str, int], ...] = ()  # Ids of turns that are clipped shorter than usual, with their lengths.
    unfolded: tuple[str, ...] = ()  # Ids of turns that were unfolded on request, in the order of those requests.
    last_unfold: int = 0  # Requests to unfold are numbered. This layout reflects them up to this one.
    thinking_dropped_through: int = 0  # Signed thinking in the turns up to this number was dropped to make room.
    tokens_after_fold: int = 0

    def messages(self) -> list[Message]:
        """Return the messages that stand for the folded turns: the map, and the person's own words."""
        messages = [Message("user", self.map)] if self.map else []
        return messages + as_messages(self.quotes)

    def dumps(self) -> str:
        """Return the layout as JSON: its fields by position, and then the names of all that is stored so."""
        return json.dumps([*self, _FIELD_NAMES])

    @staticmethod
    def loads(text: str) -> "Layout":
        """Return the layout that `dumps` wrote. A layout is a cache, so one with other fields gives an empty layout."""
        *values, field_names = json.loads(text)
        if field_names != _FIELD_NAMES:
            return Layout()
        saved = dict(zip(Layout._fields, values, strict=True))
        # JSON has only lists, so the tuples are made again.
        saved["folds"] = tuple(map(_read_fold, saved["folds"]))
        saved["quotes"] = tuple(Quote(*quote) for quote in saved["quotes"])
        saved["kept"] = tuple(saved["kept"])
        saved["clips"] = tuple(map(tuple, saved["clips"]))
        saved["unfolded"] = tuple(saved["unfolded"])
        return Layout(**saved)


def _read_fold(values: list[Any]) -> Fold:
    first, last, last_id, leaves, digest = values
    return Fold(first, last, last_id, leaves, Digest.from_json(digest))


_FIELD_NAMES = " ".join([*Layout._fields, *Fold._fields, *Digest._fields, *Quote._fields])
