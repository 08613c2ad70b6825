"""Passages, the pieces of about a paragraph by which a text is indexed, and the numbers that identify them.

Three kinds of number are in use, each packed into the next:

- A *row* identifies an item in its own table: turns, code, notes or facts.
- A *ref* identifies an item of any kind. It is the kind followed by the row.
- A *key* identifies a passage in the index. It is the ref followed by the passage's number in the item.
"""

from collections.abc import Iterable, Sequence
from typing import NewType, cast, get_args

from foldmem.core.frames import without_frames
from foldmem.core.records import ItemKind
from foldmem.core.turns import ToolCall, Turn
from foldmem.messages.text import as_text

Ref = int  # Not a type of its own: turns are kind 0, so a turn's row is its ref and is passed as one.
Key = NewType("Key", int)

KINDS: tuple[ItemKind, ...] = get_args(ItemKind)
ROW_BITS = 40
PASSAGE_BITS = 10
MAX_PASSAGES = 1 << PASSAGE_BITS
PASSAGE_CHARS = 1_200

_CUT_MARKS = ("\n", ". ", "。", " ")  # The best place to end a passage comes first.
_RECALL_COMMANDS = ("foldmem search", "foldmem context", "foldmem unfold")


def ref_of(kind: ItemKind, row: int) -> Ref:
    """Return the ref of the item in this row of its kind's table."""
    return (KINDS.index(kind) << ROW_BITS) | row


def kind_of(ref: Ref) -> ItemKind:
    """Return the kind of the item with this ref."""
    return KINDS[ref >> ROW_BITS]


def row_of(ref: Ref) -> int:
    """Return the item's row in its kind's table."""
    return ref % (1 << ROW_BITS)


def key_of(ref: Ref, number: int) -> Key:
    """Return the key of the item's passage with this number, counted from 0."""
    return Key((ref << PASSAGE_BITS) | number)


def ref_of_key(key: Key) -> Ref:
    """Return the ref of the item that a passage belongs to."""
    return key >> PASSAGE_BITS


def passage_number(key: Key) -> int:
    """Return the number of a passage within its item, counted from 0."""
    return key % MAX_PASSAGES


def key_range(ref: Ref) -> range:
    """Return the range of all the keys that the item's passages can have."""
    return range(ref << PASSAGE_BITS, (ref + 1) << PASSAGE_BITS)


def passage_keys(ref: Ref, count: int) -> Sequence[Key]:
    """Return the keys of the item's first `count` passages."""
    return cast("Sequence[Key]", key_range(ref)[:count])


def key_range_of_kinds(kinds: Iterable[ItemKind]) -> range:
    """Return the smallest range that has every key of these kinds. It may take in a kind that lies between them."""
    first_keys = [key_of(ref_of(kind, 0), 0) for kind in kinds]
    keys_per_kind = 1 << (ROW_BITS + PASSAGE_BITS)
    return range(min(first_keys), max(first_keys) + keys_per_kind)


def passages(text: str) -> list[str]:
    """Split the text into passages that join up to it again. A short text is one passage."""
    max_chars = max(PASSAGE_CHARS, len(text) // (MAX_PASSAGES // 4))  # A huge text must not run out of keys.
    max_last_chars = max_chars * 5 // 4  # The last passage may be longer, so that no scrap is left over.
    pieces = []
    start = 0
    while len(text) - start > max_last_chars:
        stop = _cut_between(text, start + max_chars // 2, start + max_chars)
        pieces.append(text[start:stop])
        start = stop
    pieces.append(text[start:])
    return pieces


def searchable_text(turn: Turn) -> str:
    """Return a turn's text without what foldmem printed or was asked, or else a search would find mostly itself."""
    if turn.removal:
        return ""
    message = turn.message
    if message.tool_calls:
        recall_ids = (message.meta or {}).get("recalls")
        if not isinstance(recall_ids, list):
            recall_ids = []
        calls = [call for call in message.tool_calls if call.id not in recall_ids and not _calls_foldmem(call)]
        message = message._replace(tool_calls=tuple(calls))
    return without_frames(as_text(message))


def _cut_between(text: str, earliest: int, latest: int) -> int:
    """Return the last place in this span where a line ends, or else a sentence, or else a word."""
    for mark in _CUT_MARKS:
        position = text.rfind(mark, earliest, latest)
        if position >= 0:
            return position + 1
    return latest


def _calls_foldmem(call: ToolCall) -> bool:
    if "foldmem" in call.name:
        return True
    if not isinstance(call.input, dict):
        return False
    command = call.input.get("command") or call.input.get("cmd")
    return str(command).startswith(_RECALL_COMMANDS)
