"""The master context as lines of a brief: whole if there is room, and otherwise clipped, with its handle."""

from collections.abc import Sequence

from foldmem.briefing.part import Line
from foldmem.core.frames import FramedList
from foldmem.core.text import truncate_to_bytes
from foldmem.facts import entries
from foldmem.store.open_namespace import OpenNamespace

SHARE_IF_CLIPPED = 2 / 3  # The model must unfold it anyway, so the other sections get some of the room.


def whole(namespaces: Sequence[OpenNamespace]) -> list[Line]:
    """Return the master context of each namespace that has one."""
    found = []
    for namespace in namespaces:
        master = entries.master(namespace)
        if master:
            found.append(Line(master.id, master.id, master.text))
    return found


def within(framed: FramedList, masters: Sequence[Line], max_bytes: int) -> list[Line]:
    """Return these master contexts in `max_bytes`. If they must be clipped, a short one is spared before a long one."""

    def cost(line: Line) -> int:
        return framed.cost(line.heading, line.text)

    if sum(map(cost, masters)) <= max_bytes:
        return list(masters)
    bytes_left = int(max_bytes * SHARE_IF_CLIPPED)
    fitted = {}
    for done, master in enumerate(sorted(masters, key=cost)):
        share = bytes_left // (len(masters) - done)
        line = master if cost(master) <= share else _clipped(framed, master, share)
        if line:
            fitted[master] = line
            bytes_left -= cost(line)
    return [fitted[master] for master in masters if master in fitted]


def _clipped(framed: FramedList, master: Line, max_bytes: int) -> Line | None:
    ending = f"… (the rest: foldmem unfold {master.id})"
    text_bytes = max_bytes - framed.cost(master.heading, ending)
    if text_bytes <= 0:
        return None
    return master._replace(text=truncate_to_bytes(master.text, text_bytes) + ending)
