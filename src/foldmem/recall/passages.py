"""Passages: the pieces, of about a paragraph, by which a long text is indexed, ranked and excerpted."""

from foldmem.core.frames import without_frames
from foldmem.core.turns import Turn
from foldmem.formats.readable import as_text

PASSAGE_CHARS = 1_200
PASSAGE_BITS = 10  # A key is a row number and then this many bits of passage number.


def searchable(turn: Turn) -> str:
    return "" if turn.removal else without_frames(as_text(turn.message))


def passages(text: str) -> list[str]:
    """Pieces that join up to the text, cut at a line where one is near, else at a sentence or a word."""
    most = max(PASSAGE_CHARS, len(text) >> (PASSAGE_BITS - 2))
    pieces, start = [], 0
    while len(text) - start > most * 5 // 4:
        cuts = (text.rfind(mark, start + most // 2, start + most) + 1 for mark in ("\n", ". ", "。", " "))
        stop = next(filter(None, cuts), start + most)
        pieces.append(text[start:stop])
        start = stop
    return [*pieces, text[start:]]
