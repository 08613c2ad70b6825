"""Turns that another store has pruned. Their stubs are no tombstones here: the text is welcome, should it come."""

from collections.abc import Callable, Iterable

from foldmem.core.turns import Message, Turn
from foldmem.recall import indexing
from foldmem.store import changes, layouts, sessions, turns
from foldmem.store.open_namespace import OpenNamespace

_ELSEWHERE = {"pruned": "elsewhere"}


def from_elsewhere(turn: Turn) -> Turn:
    return turn._replace(message=turn.message.stub("pruned")._replace(meta=_ELSEWHERE))


def fill(
    namespace: OpenNamespace, arriving: Iterable[Turn], clean: Callable[[Message], Message] = lambda same: same
) -> int:
    """Give such stubs their text, if these turns have it. Returns how many."""
    whole = {turn.id: turn.message for turn in arriving if not turn.removal}
    pruned = turns.stream(namespace, turns.pruned(namespace, list(whole)))
    if not (waiting := {n: stub.id for n, stub in pruned if stub.message.meta == _ELSEWHERE}):
        return 0
    for n, turn_id in waiting.items():
        turns.rewrite(namespace, n, clean(whole[turn_id]), None)
        changes.touch(namespace, "turn", turn_id)
    turns.recount(namespace, min(waiting))
    indexing.add(namespace, list(waiting))
    for head in sessions.listing(namespace):
        layouts.discard(namespace, head)
    return len(waiting)
