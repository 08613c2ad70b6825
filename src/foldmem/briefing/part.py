"""The values that a briefing is made of: parts, and the lines in them."""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.core.frames import FramedList


class Part(NamedTuple):
    """Text for a model, and the reason for each stored item that it holds."""

    text: str
    reasons: dict[str, str]  # By the item's id. `foldmem why` shows them.


class Line(NamedTuple):
    """One entry of a part. Its heading starts with its id, so that a model can unfold it and a user can mute it."""

    id: str  # "" if it stands for no stored item.
    heading: str
    text: str
    reason: str = ""
    group: str = ""  # Lines of the same group are alternatives, of which only the first that fits is shown.


def empty_part() -> Part:
    """Return a part that says nothing."""
    return Part("", {})


def lines_within(framed: FramedList, lines: Sequence[Line], max_bytes: int) -> list[Line]:
    """Take each line that still fits, in order."""
    taken = []
    groups = set()
    bytes_left = max_bytes
    for line in lines:
        cost = framed.cost(line.heading, line.text)
        if cost <= bytes_left and line.group not in groups:
            taken.append(line)
            bytes_left -= cost
            if line.group:
                groups.add(line.group)
    return taken


def framed_part(label: str, lines: Sequence[Line], max_bytes: int) -> Part:
    """Return a part with as many of the lines as fit in `max_bytes`, in one frame."""
    framed = FramedList(label, [line.heading + line.text for line in lines])
    shown = lines_within(framed, lines, max_bytes - framed.overhead)
    text = framed.render([(line.heading, line.text) for line in shown])
    return Part(text, {line.id: line.reason for line in shown})
