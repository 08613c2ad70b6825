"""The value that each part of a briefing is made into."""

from typing import NamedTuple


class Part(NamedTuple):
    """Text for a model, and the reason for each stored item that it holds."""

    text: str
    reasons: dict[str, str]  # By the item's id. `foldmem why` shows them.


def empty_part() -> Part:
    """Return a part that says nothing."""
    return Part("", {})
