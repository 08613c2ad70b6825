"""Long output, in pages that a host will not cut."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from foldmem.core.errors import NotFound
from foldmem.core.frames import frame, origin
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.text import counted, head, size
from foldmem.core.times import minute
from foldmem.core.turns import Turn
from foldmem.messages.text import as_text

FRAME_ROOM = 700


class Framed(NamedTuple):
    """Stored text. If it runs over a page, each piece gets a frame of its own."""

    label: str
    text: str

    @classmethod
    def around(cls, framed_text: str) -> "list[Part]":
        """Text that has its frame: as it is if it fits a page, and otherwise ready to be framed page by page."""
        if size(framed_text) < PAGE_BYTES // 2:
            return [framed_text] if framed_text else []
        opening, _, rest = framed_text.partition("\n")
        return [cls(opening.partition(" ")[2].removesuffix(">"), rest.rpartition("\n")[0])]


Part = str | Framed


def framed(turn: Turn) -> Framed:
    return Framed(origin(turn) if turn.session else f"{turn.id} {minute(turn.at)}", as_text(turn.message))


def page(parts: Sequence[Part], number: int, how: Callable[[int], str], room: int = PAGE_BYTES - 100) -> str:
    """`how` says how to ask for the page of a given number."""
    pages: list[list[str]] = [[]]
    free = room
    for piece in _pieces(parts, room):
        if _printed(piece) > free and pages[-1]:
            pages.append([])
            free = room
        pages[-1].append(piece)
        free -= _printed(piece)
    if not 1 <= number <= len(pages):
        raise NotFound(f"there is no page {number}: this output has {counted(len(pages), 'page')}.")
    if number < len(pages):
        pages[number - 1].append(f"Page {number} of {len(pages)}. Next: {how(number + 1)}")
    return "\n".join(pages[number - 1])


def _printed(text: str) -> int:
    return len(text.encode(errors="backslashreplace")) + 1


def _pieces(parts: Sequence[Part], room: int) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield from _cut(part, room)
        elif len(pieces := _cut(part.text, room - FRAME_ROOM)) == 1:
            yield frame(*part)
        else:
            yield from (frame(f"{part.label}, part {n} of {len(pieces)}", text) for n, text in enumerate(pieces, 1))


def _cut(text: str, room: int) -> list[str]:
    """Pieces that join up to the text, ending with a line where they can."""
    pieces: list[str] = []
    start = 0
    while start < len(text) or not pieces:
        piece = head(text[start : start + room], room - 1)
        if _printed(piece) > room:  # A lone surrogate prints as six bytes.
            piece = head(piece, room // 2 - 1)
        if start + len(piece) < len(text):
            piece = piece[: piece.rfind("\n", len(piece) // 2) + 1] or piece
        pieces.append(piece)
        start += len(piece)
    return pieces
