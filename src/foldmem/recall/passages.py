"""Passages: the pieces, of about a paragraph, by which a long text is indexed, ranked and excerpted.

The index knows a passage by a key. From the top, its bits are the item's kind, the item's row in
its own table, and the passage's number. A key without that last part is a *ref*, and a turn's ref is its row.
"""

from collections.abc import Iterable
from typing import get_args

from foldmem.core.frames import without_frames
from foldmem.core.records import Kind
from foldmem.core.turns import ToolCall, Turn
from foldmem.messages.text import as_text

PASSAGE_CHARS = 1_200
PASSAGE_BITS = 10
ROW_BITS = 40
KINDS: tuple[Kind, ...] = get_args(Kind)


def ref_of(kind: Kind, row: int) -> int:
    return KINDS.index(kind) << ROW_BITS | row


def kind_of(ref: int) -> Kind:
    return KINDS[ref >> ROW_BITS]


def row_of(ref: int) -> int:
    return ref % (1 << ROW_BITS)


def keys_of(ref: int) -> range:
    return range(ref << PASSAGE_BITS, ref + 1 << PASSAGE_BITS)


def keys_of_kinds(kinds: Iterable[Kind]) -> range:
    starts = [ref_of(kind, 0) << PASSAGE_BITS for kind in kinds]
    return range(min(starts), max(starts) + (1 << ROW_BITS + PASSAGE_BITS))


def searchable(turn: Turn) -> str:
    """Less what foldmem printed and what it was asked, or a search would find mostly itself."""
    message = turn.message
    if message.tool_calls:
        own = recalls if isinstance(recalls := (message.meta or {}).get("recalls"), list) else []
        calls = (call for call in message.tool_calls if call.id not in own and not _asks_foldmem(call))
        message = message._replace(tool_calls=tuple(calls))
    return "" if turn.removal else without_frames(as_text(message))


def _asks_foldmem(call: ToolCall) -> bool:
    command = call.input.get("command") or call.input.get("cmd") if isinstance(call.input, dict) else None
    return "foldmem" in call.name or str(command).startswith(("foldmem search", "foldmem context", "foldmem unfold"))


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
