"""Placeholders for turns that another store pruned. Unlike local tombstones, a later import or sync may fill them."""

from collections.abc import Mapping

from foldmem.conversation import validation
from foldmem.core.turns import Message, Turn
from foldmem.recall import indexing
from foldmem.store import changes, layouts, sessions, turns, work_index
from foldmem.store.open_namespace import OpenNamespace

_PLACEHOLDER_META = {"pruned": "elsewhere"}


def placeholder_for(turn: Turn) -> Turn:
    """Return the placeholder to store for a turn that arrives pruned."""
    stub = turn.message.stub("pruned")
    return turn._replace(message=stub._replace(meta=_PLACEHOLDER_META))


def fill(namespace: OpenNamespace, messages: Mapping[str, Message]) -> list[str]:
    """Give each placeholder among these turn ids its message, redacted, and return the ids that were filled."""
    pruned = turns.stream(namespace, turns.pruned_rows(namespace, list(messages)))
    waiting = {row: turn.id for row, turn in pruned if turn.message.meta == _PLACEHOLDER_META}
    if not waiting:
        return []
    for row, turn_id in waiting.items():
        turns.rewrite(namespace, row, validation.redacted_message(namespace, messages[turn_id]), None)
        changes.touch(namespace, "turn", turn_id)
    turns.recount(namespace, min(waiting))
    indexing.add(namespace, list(waiting))
    work_index.forget_turns(namespace, list(waiting))
    for head in sessions.listing(namespace):
        layouts.discard(namespace, head)  # Their token counts and digests were made without the text.
    return list(waiting.values())
