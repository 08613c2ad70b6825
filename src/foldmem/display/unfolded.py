"""Unfolded turns as an agent or a person reads them, each marked with how its call ended."""

from foldmem.core.frames import marks_suffix
from foldmem.core.reports import Unfolded
from foldmem.core.text import truncate_to_bytes, utf8_size
from foldmem.display.pages import Framed, Part, framed_turn
from foldmem.recall.marks import marks_of
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace

NEIGHBOUR_BYTES = 500  # A neighbour may be a whole file that was read, and must not crowd out the turn itself.


def format_unfolded(namespace: OpenNamespace, found: Unfolded, focus: str = "") -> list[Part]:
    """Return the turns or, for a fold that was too large, the map of the folds inside it.

    `focus` is the id, or its start, of a turn that came with its neighbours. Long neighbours are then cut short.
    """
    if found.map:
        return [found.map]
    with namespace.read():
        rows = [(turns.position_of(namespace, turn.id) or turns.START).row for turn in found.turns]
        marks = marks_of(namespace, [row for row in rows if row])
    has_focus = focus.startswith("turn_")
    parts: list[Part] = []
    for row, turn in zip(rows, found.turns, strict=True):
        part = framed_turn(turn)
        part = part._replace(details=part.details + marks_suffix(marks.get(row, ())))
        parts.append(_shortened(part) if has_focus and not turn.id.startswith(focus) else part)
    return parts


def _shortened(part: Framed) -> Framed:
    size = utf8_size(part.text)
    if size <= NEIGHBOUR_BYTES:
        return part
    details = f"{part.details}, the start of {size:,} bytes"
    return part._replace(text=truncate_to_bytes(part.text, NEIGHBOUR_BYTES), details=details)
