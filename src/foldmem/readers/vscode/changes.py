"""Replaying the log in which VS Code keeps a chat: its first state, and then a row for each change."""

from collections.abc import Iterable
from typing import Any

from foldmem.core.fields import Fields
from foldmem.readers.lenient import listed, mapping

FIRST_STATE = 0
_SET = 1
_PUSH = 2
_DELETE = 3


def replay(rows: Iterable[Fields]) -> tuple[Fields, int]:
    """Return the chat as it is after all the changes, and how many of them could not be made."""
    chat: Fields = {}
    failures = 0
    for row in rows:
        if row.get("kind") == FIRST_STATE:
            chat = mapping(row.get("v"))
            continue
        try:
            _apply(chat, row)
        except (LookupError, TypeError, ValueError):
            failures += 1
    return chat, failures


def _apply(chat: Fields, change: Fields) -> None:
    *steps, key = change["k"]
    holder: Any = chat
    for step in steps:
        holder = holder[step]
    if change["kind"] in (_SET, _DELETE):
        holder[key] = change.get("v")
    elif change["kind"] == _PUSH:
        items = holder.get(key) if isinstance(holder, dict) else holder[key]
        holder[key] = listed(items)[: change.get("i")] + listed(change.get("v"))  # "i" says how many of them stay.
    else:
        raise ValueError(change["kind"])
