"""Storing what is new in a history that is sent again with every request, and following it when it was edited."""

from collections.abc import Sequence

from foldmem.conversation import append, lifecycle, usage
from foldmem.conversation.append import NewTurn
from foldmem.conversation.trail import MESSAGE_ID, Trail, first_message_id, ids_after
from foldmem.core.errors import NotFound
from foldmem.core.text import quoted
from foldmem.core.turns import Message, Turn
from foldmem.store import sessions, turn_meta, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START


def mirror(namespace: OpenNamespace, name: str, history: Sequence[Message]) -> list[Turn]:
    """Make the session end as the history does, and return the turns that were new."""
    if not history:
        return []
    last_id, rest = trail_of(namespace, name, first_message_id(history)).split(history)
    return continue_after(namespace, name, last_id, rest)


def trail_of(namespace: OpenNamespace, name: str, message_id: str) -> Trail:
    """Return a session's trail, marked at the turn that has this message id."""
    with namespace.read():
        rows = turns.path(namespace, sessions.get(namespace, name).position)
        marked = _place_of_message(namespace, rows, message_id) if message_id else None
        return Trail(_origin(namespace, name, rows), turn_meta.ids_of(namespace.db, rows), marked)


def continue_after(namespace: OpenNamespace, name: str, last_id: str | None, messages: Sequence[Message]) -> list[Turn]:
    """Make the session end with these messages, after the turn `last_id` or else alone. Return the turns that are new.

    Those that an earlier branch has are not stored again.
    """
    with namespace.read():
        head = sessions.get(namespace, name).position
        parent = last_id or _origin(namespace, name, turns.path(namespace, head))
    if not messages and head.id == (last_id or ""):
        return []
    ids = list(ids_after(parent, messages))
    new_turns = [NewTurn(message, id=turn_id) for message, turn_id in zip(messages, ids, strict=True)]
    prepared = append.prepare(namespace, name, new_turns)

    with namespace.write():
        known = turns.known_ids(namespace, ids)
        for turn_id in ids:
            if turn_id in known:
                last_id = turn_id
        _move_head(namespace, name, last_id)
        stored = append.write(namespace, name, prepared)
        if stored:
            lifecycle.set_state(namespace, sessions.get(namespace, name), "open")
    append.submit_memory_blocks(namespace, stored, "assistant")
    usage.adopt_model(namespace, name, [turn.message for turn in stored])
    return stored


def _origin(namespace: OpenNamespace, name: str, rows: Sequence[int]) -> str:
    return turns.load(namespace, rows[:1])[0].session if rows else name


def _place_of_message(namespace: OpenNamespace, rows: Sequence[int], message_id: str) -> int | None:
    """Return the place of the turn with this message id. It is most often the first, or one of the last."""
    for likely_rows in (rows[:1], rows[::-1]):
        for row, stored_id in turn_meta.values_of(namespace.db, likely_rows, MESSAGE_ID, holding=message_id):
            if str(stored_id) == message_id:
                return rows.index(row)
    return None


def _move_head(namespace: OpenNamespace, name: str, turn_id: str | None) -> None:
    """Move the session to a stored turn, or to its start. A checkpoint marks the end of any branch that it leaves."""
    session = sessions.get(namespace, name)
    target = turns.position_of(namespace, turn_id) if turn_id else START
    if target is None:
        raise NotFound(f"there is no turn {quoted(turn_id)} to go on from.")
    if target.id == session.position.id:
        return
    shared = len(set(turns.path(namespace, session.position)).intersection(turns.path(namespace, target)))
    if shared < session.position.number:
        lifecycle.checkpoint(namespace, session, "before the history was edited")
        lifecycle.rewind(namespace, session, shared)
    if shared < target.number:
        lifecycle.rewind(namespace, sessions.get(namespace, name), target.id)
