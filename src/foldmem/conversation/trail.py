"""Telling which messages of a resent history a session has already, from nothing but the ids of its turns.

A turn's id is a hash of its content and of the turn before it. So once it is known where in the session a history
starts, the id of each of its messages follows. A *place* is the number of turns before a point.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.ids import id_from_content
from foldmem.core.turns import Message
from foldmem.messages.conversation import MAP_LABEL
from foldmem.messages.parse import read_messages

MESSAGE_ID = "message_id"  # The key in a message's `meta` for the id that its framework gave it.
MIN_OVERLAP = 2  # One message in common proves nothing: people say "yes" again and again.

_MAP_START = rf"""['"]<foldmem-\w+ {MAP_LABEL}"""  # A text that starts with a map of folds, as `str` shows it.
_MAP_PLACES = 3  # In a window, only the system prompt and the pins come before the map.


class Trail(NamedTuple):
    """The ids of a session's turns, from its first to its head."""

    origin: str  # The name from which the id of a first turn is made. A fork has that of its source.
    ids: list[str]
    marked: int | None  # The place of the turn that has the same message id as the history's first message.

    def split(self, history: Sequence[Message]) -> tuple[str | None, Sequence[Message]]:
        """Return the id of the last turn that stays, if any does, and the messages that are to follow it."""
        start = self._start_of(history)
        shared = self._overlap(history, start)
        staying = start + shared
        last_id = self.ids[staying - 1] if staying else None
        return last_id, history[shared:]

    def _start_of(self, history: Sequence[Message]) -> int:
        """Return the place at which a history starts. Its sender may have dropped its older messages, or all of them.

        One that is nowhere on the trail goes at the end if it has ids. Without, it is the whole history, edited.
        """
        if self.marked is not None:
            return self.marked
        place = self._place_by_content(history)
        if place is not None:
            return place
        return len(self.ids) if first_message_id(history) else 0

    def _place_by_content(self, history: Sequence[Message]) -> int | None:
        """Return the place from which most of the history agrees with the trail. Of several, return the last."""
        if len(history) < MIN_OVERLAP or not self.ids:
            return None
        if self._overlap(history, 0) == min(len(history), len(self.ids)):
            return 0
        overlap, place = max((self._overlap(history, place), place) for place in range(len(self.ids)))
        return place if overlap >= MIN_OVERLAP else None

    def _overlap(self, history: Sequence[Message], place: int) -> int:
        """Return how many of the history's first messages are the turns from this place on."""
        parent = self.ids[place - 1] if place else self.origin
        count = 0
        for turn_id in ids_after(parent, history):
            if place + count == len(self.ids) or turn_id != self.ids[place + count]:
                break
            count += 1
        return count


def read_history(values: Iterable[object]) -> list[Message]:
    """Return the messages of a history in any provider's shape. Raise `BadInput` if it cannot be mirrored."""
    values = list(values)
    for value in values[:_MAP_PLACES]:
        if re.search(_MAP_START, str(value)):
            raise BadInput("this is a folded window, not the whole history. Add only the new messages, with extend.")
    history = read_messages(values)
    if history and history[0].role == "system":
        raise BadInput("the history starts with a system prompt. Leave it out, and give it to window(system=).")
    return history


def first_message_id(history: Sequence[Message]) -> str:
    """Return the id that a framework gave the history's first message, or "" if it has none."""
    return str((history[0].meta or {}).get(MESSAGE_ID) or "")


def ids_after(parent: str, history: Sequence[Message]) -> Iterator[str]:
    """Yield the ids that these messages have as the turns after `parent`."""
    for message in history:
        parent = id_from_content(parent, message, None)
        yield parent
