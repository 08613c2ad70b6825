"""Improving stored turns from their transcript: their token counts, and text that was missing. No id changes."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from foldmem.conversation import placeholders, validation
from foldmem.core.fields import Fields
from foldmem.core.turns import Message, Turn
from foldmem.readers.content import with_usage
from foldmem.readers.large_outputs import is_preview
from foldmem.store import bodies, sessions, turns
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace

_TURNS_A_WRITE = 200
_SAME_MOMENT = timedelta(minutes=1)  # The pieces of one turn, or its two records, are written within this time.


def add_late_usage(namespace: OpenNamespace, usage_by_turn: Mapping[str, Fields]) -> None:
    """Give stored replies the token counts that their host wrote after them."""
    metas = {}
    for row, turn in _stored(namespace, list(usage_by_turn)):
        meta = with_usage(turn.message, usage_by_turn[turn.id]).meta
        if meta and meta != turn.message.meta and not turn.removal:
            metas[row] = meta
    _set_metas(namespace, metas)


def correct(namespace: OpenNamespace, incoming: Sequence[Turn], *, with_counts: bool) -> tuple[int, int]:
    """Bring the stored ones among these turns into line with them: their text, and if asked their token counts.

    Return how many placeholders were filled, and how many other turns changed.
    """
    read = {turn.id: turn.message for turn in incoming if not turn.removal}
    metas = {}
    replaced: list[Turn] = []
    for row, stored in _stored(namespace, list(read)):
        message = read[stored.id]
        if _lacks_text(namespace, stored, message):
            replacement = placeholders.replacement(namespace, row, stored, message)
            with namespace.write():
                if turns.load(namespace, [row]) == [stored]:  # It may have been erased meanwhile.
                    placeholders.replace(namespace, [replacement])
                    replaced.append(stored)
        elif with_counts and not stored.removal and _usage(stored.message) != _usage(message):
            without_usage = {key: value for key, value in (stored.message.meta or {}).items() if key != "usage"}
            metas[row] = without_usage | ({"usage": _usage(message)} if _usage(message) else {})
    _set_metas(namespace, metas)
    filled = sum(map(placeholders.is_placeholder, replaced))
    return filled, len(replaced) - filled + len(metas)


def without_doubles(namespace: OpenNamespace, session: str, incoming: list[Turn]) -> list[Turn]:
    """Drop the new turns that an older reader stored under another id, as it may have beside a damaged row."""
    ids = [turn.id for turn in incoming]
    with namespace.read():
        known = turns.known_ids(namespace, ids)
        stored = sessions.find(namespace, session)
        if not stored or len(known) == len(ids):
            return incoming
        read = set(ids)
        path = turns.stream(namespace, turns.path(namespace, stored.position))
        unmatched = [turn for _, turn in path if turn.id not in read and not turn.removal]
    return [turn for turn in incoming if turn.id in known or not any(_repeats(turn, each) for each in unmatched)]


def _repeats(new: Turn, stored: Turn) -> bool:
    if new.role != stored.role or abs(new.at - stored.at) > _SAME_MOMENT:
        return False
    if stored.tool_calls:
        return stored.tool_calls[0].id in [call.id for call in new.tool_calls]
    return new.message.tool_call_id == stored.message.tool_call_id and new.text == stored.text


def _lacks_text(namespace: OpenNamespace, stored: Turn, read: Message) -> bool:
    """Return whether a stored turn is a placeholder, or only the preview of an output that has now been read whole."""
    if placeholders.is_placeholder(stored):
        return True
    if stored.removal or stored.role != "tool" or not is_preview(stored.text):
        return False
    return not is_preview(validation.redacted_message(namespace, read).text)


def _usage(message: Message) -> object:
    return (message.meta or {}).get("usage")


def _stored(namespace: OpenNamespace, ids: Sequence[str]) -> list[tuple[int, Turn]]:
    with namespace.read():
        positions = filter(None, (turns.position_of(namespace, turn_id) for turn_id in turns.known_ids(namespace, ids)))
        return list(turns.stream(namespace, [position.row for position in positions]))


def _set_metas(namespace: OpenNamespace, metas: Mapping[int, Fields]) -> None:
    for rows in batched(list(metas), _TURNS_A_WRITE):
        with namespace.write():
            for row in rows:
                bodies.set_meta(namespace, row, metas[row])
