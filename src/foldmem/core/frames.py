"""Frames that mark recalled text as data, and that the text can neither close nor forge."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap
from zlib import crc32

from foldmem.core.text import encode, one_line, size
from foldmem.core.times import minute
from foldmem.core.turns import Turn

_BULLETS = "@§¶¤†‡"
_OPENING = r"<(foldmem-[0-9a-f]{4,})[ >]"


def mark_for(text: str) -> str:
    """Hex digits that do not occur in the text. Escaping would do too, but then the text would not be exact."""
    seed = crc32(encode(text))
    mark = f"{seed:08x}"[:4]
    while mark in text:
        seed = crc32(mark.encode(), seed)
        mark += f"{seed:08x}"[:2]
    return mark


def frame(label: str, text: str) -> str:
    tag = f"foldmem-{mark_for(label + text)}"
    return f"<{tag} {one_line(label, 600).replace('>', '›')}>\n{text}\n</{tag}>"


class Sheet:
    """One frame around many entries. Each starts with a bullet that is in none of them, so none can forge another."""

    def __init__(self, label: str, texts: Iterable[str]) -> None:
        whole = "\n".join(texts)
        self.bullet = next((bullet for bullet in _BULLETS if bullet not in whole), None) or f"§{mark_for(whole)}"
        self.tag = f"foldmem-{mark_for(whole)}"
        self.opening = f"<{self.tag} {label}; entries start with {self.bullet}>"
        self.overhead = size(f"{self.opening}\n</{self.tag}>")

    def cost(self, heading: str, text: str | None = None) -> int:
        """In bytes."""
        return size(self._entry(heading, text))

    def render(self, entries: Sequence[tuple[str, str | None]]) -> str:
        return f"{self.opening}\n{''.join(starmap(self._entry, entries))}</{self.tag}>" if entries else ""

    def _entry(self, heading: str, text: str | None) -> str:
        return f"{self.bullet}{self.bullet} {heading}\n" if text is None else f"{self.bullet}{heading}: {text}\n"


def origin(turn: Turn) -> str:
    """The label of a turn's frame: its id, date and who said it where."""
    return f"{turn.id} {minute(turn.at)} {turn.speaker or turn.role} in {turn.session}"


def without_frames(text: str) -> str:
    """The text less whatever foldmem itself put there, so that recalled words are not remembered twice."""
    if "</foldmem-" not in text:
        return text
    last_closing = {found[1]: found.start() for found in re.finditer(r"</(foldmem-[0-9a-f]{4,})>", text)}
    kept, position = [], 0
    for found in re.finditer(_OPENING, text):
        if position <= found.start() < last_closing.get(found[1], 0):
            closing = f"</{found[1]}>"
            kept.append(text[position : found.start()])
            position = text.index(closing, found.start()) + len(closing)
    return "".join(kept) + text[position:]
