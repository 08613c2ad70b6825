"""Frames: the tags that mark recalled text as data when it is shown to a model.

A tag ends in hex digits that do not occur in the text, so the text can neither close its frame nor forge one.
Escaping would do that too, but then the text would not be exact.

    <foldmem-3fa9 turn_3fa9c1d27e40b5a8 2026-03-01 10:00 UTC user in work>
    The exact text.
    </foldmem-3fa9>
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, tzinfo
from zlib import crc32

from foldmem.core.text import encode, one_line, utf8_size
from foldmem.core.times import format_minute
from foldmem.core.turns import Turn

ADVICE_LABEL = "advice from earlier sessions"  # Readers know by this which part of a tool's output a hook added.

_LABEL_BYTES = 600
_BULLETS = "@§¶¤†‡"
_OPENING_TAG = r"<(foldmem-[0-9a-f]{4,})[ >]"
_CLOSING_TAG = r"</(foldmem-[0-9a-f]{4,})>"


def frame(label: str, text: str) -> str:
    """Return the text, unchanged, inside a frame whose opening tag carries the label."""
    tag = f"foldmem-{_digits_not_in(label + text)}"
    safe_label = one_line(label, _LABEL_BYTES).replace(">", "›")
    return f"<{tag} {safe_label}>\n{text}\n</{tag}>"


def turn_label(turn: Turn, zone: tzinfo = UTC) -> str:
    """Return the label for a turn's frame: its id, its time, who said it, and in which session."""
    return f"{turn.id} {format_minute(turn.at, zone)} {turn.speaker or turn.role} in {turn.session}"


def marks_suffix(marks: Sequence[str]) -> str:
    """Return a turn's marks as they follow its label, such as " (failed, rewound)". With none, return ""."""
    return f" ({', '.join(marks)})" if marks else ""


class FramedList:
    """One frame around a list of entries, which costs fewer tokens than a frame for each.

    An entry is a heading and a text, or a heading alone, which titles the entries after it. Each starts with a bullet
    that occurs in none of the texts, so no text can forge an entry.
    """

    def __init__(self, label: str, texts: Iterable[str]) -> None:
        """Choose a tag and a bullet. `texts` must include all the stored text that may go into an entry."""
        all_text = "\n".join(texts)
        self.bullet = _bullet_not_in(all_text)
        self.tag = f"foldmem-{_digits_not_in(all_text)}"
        self.opening = f"<{self.tag} {label}; entries start with {self.bullet}>"
        self.overhead = utf8_size(f"{self.opening}\n</{self.tag}>")  # The bytes that the frame takes without entries.

    def cost(self, heading: str, text: str | None = None) -> int:
        """Return the number of bytes that this entry would add."""
        return utf8_size(self._entry(heading, text))

    def render(self, entries: Sequence[tuple[str, str | None]]) -> str:
        """Return the frame with these entries in it, or "" if there are none."""
        if not entries:
            return ""
        body = "".join(self._entry(heading, text) for heading, text in entries)
        return f"{self.opening}\n{body}</{self.tag}>"

    def _entry(self, heading: str, text: str | None) -> str:
        if text is None:
            return f"{self.bullet}{self.bullet} {heading}\n"
        return f"{self.bullet}{heading}: {text}\n"


def without_frames(text: str) -> str:
    """Return the text with every frame cut out, content and all, so that recalled words are not remembered twice."""
    if "</foldmem-" not in text:
        return text
    # Knowing this in advance saves a search to the end of the text for each tag that is never closed.
    last_closed_at = {closing[1]: closing.start() for closing in re.finditer(_CLOSING_TAG, text)}
    kept = []
    position = 0
    for opening in re.finditer(_OPENING_TAG, text):
        tag = opening[1]
        is_nested = opening.start() < position
        is_closed = opening.start() < last_closed_at.get(tag, 0)
        if is_closed and not is_nested:
            kept.append(text[position : opening.start()])
            closing_tag = f"</{tag}>"
            position = text.index(closing_tag, opening.start()) + len(closing_tag)
    kept.append(text[position:])
    return "".join(kept)


def _digits_not_in(text: str) -> str:
    """Return four or more hex digits that do not occur in the text. The same text always gives the same digits."""
    checksum = crc32(encode(text))
    digits = f"{checksum:08x}"[:4]
    while digits in text:
        checksum = crc32(digits.encode(), checksum)
        digits += f"{checksum:08x}"[:2]
    return digits


def _bullet_not_in(text: str) -> str:
    for bullet in _BULLETS:
        if bullet not in text:
            return bullet
    return f"§{_digits_not_in(text)}"
