"""Sharing a brief's room among its sections, so that whatever does not fit is still announced."""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.briefing import master_lines
from foldmem.briefing.part import Line, lines_within
from foldmem.core.frames import FramedList


class Section(NamedTuple):
    """How one section of the brief is filled, headed and announced."""

    first_share: float  # Of the room that is left when its turn comes.
    noun: str  # For its entries, when some are left out.
    command: str  # It shows those.
    heading: str = ""  # If the section's name does not say enough.


# They are filled in this order. A second round then offers each of them whatever still remains.
SECTIONS = {
    "master": Section(1.0, "master context", "memory master"),
    "pins": Section(1.0, "pins", "pin --list"),
    "waiting": Section(1.0, "tickets", "tickets"),
    "facts": Section(0.45, "facts", "memory list"),
    "rules": Section(0.3, "rules", "tickets", "rules in the user's own words, not yet reviewed"),
    "commands": Section(0.4, "commands", "search --outcome passed", "commands that passed, the most used first"),
    "tasks": Section(0.3, "tasks", "task list"),
    "notes": Section(0.55, "notes", "wake"),
    "unfinished": Section(0.4, "unfinished work", "timeline"),
    "recent sessions": Section(1.0, "sessions", "timeline"),
}
LEFT_OUT = "no room for"
MIN_SHARE_OF_MASTER = 0.4  # Pins cannot crowd it out altogether.

Sections = dict[str, list[Line]]


def choose(offered: Sections, framed: FramedList, max_bytes: int) -> tuple[Sections, str]:
    """Return the entries of each section that fit in `max_bytes` in all, and a line that announces the others."""
    reserved = 0
    while True:
        chosen = _fill(offered, framed, max_bytes - reserved)
        announcement = _announcement(offered, chosen)
        needed = framed.cost(announcement) if announcement else 0
        if needed <= reserved:
            return chosen, announcement
        if needed > max_bytes:
            return _fill(offered, framed, max_bytes), ""
        reserved = needed


def left_out(offered: Sequence[Line], chosen: Sequence[Line]) -> int:
    """Return how many of a section's entries are missing or clipped. A group of alternatives counts as one entry."""
    groups = {line.group for line in offered if line.group} - {line.group for line in chosen}
    single = {line for line in offered if not line.group} - set(chosen)
    return len(groups) + len(single)


def heading(name: str) -> str:
    """Return the words that stand above a section."""
    return SECTIONS[name].heading or name


def size(framed: FramedList, name: str, lines: Sequence[Line]) -> int:
    """Return the bytes that a section takes with these entries."""
    if not lines:
        return 0
    return framed.cost(heading(name)) + sum(framed.cost(line.heading, line.text) for line in lines)


def _fill(offered: Sections, framed: FramedList, max_bytes: int) -> Sections:
    beside_pins = max_bytes - size(framed, "pins", offered["pins"])
    master_bytes = max(beside_pins, int(max_bytes * MIN_SHARE_OF_MASTER)) - framed.cost(heading("master"))
    offered = offered | {"master": master_lines.within(framed, offered["master"], master_bytes)}

    chosen: Sections = {name: [] for name in offered}
    bytes_left = max_bytes
    for is_first_round in (True, False):
        for name, section in SECTIONS.items():
            share = section.first_share if is_first_round else 1.0
            bytes_before = size(framed, name, chosen[name])
            limit = bytes_before + int(bytes_left * share)
            chosen[name] = lines_within(framed, offered[name], limit - framed.cost(heading(name)))
            bytes_left -= size(framed, name, chosen[name]) - bytes_before
    return chosen


def _announcement(offered: Sections, chosen: Sections) -> str:
    missing = []
    for name, section in SECTIONS.items():
        if name == "master" and len(chosen[name]) == len(offered[name]):
            continue  # One that is clipped says so itself.
        if left_out(offered[name], chosen[name]):
            more = "more " if chosen[name] else ""
            missing.append(f"{more}{section.noun} (foldmem {section.command})")
    if not missing:
        return ""
    return f"{LEFT_OUT} {', '.join(missing)}"
