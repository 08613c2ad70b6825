"""Reading a person's words out of a stored turn, with the care that evidence needs."""

from foldmem.activity.person import typed_words
from foldmem.core.turns import ToolCall, Turn
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace

_MAX_RESULTS = 50  # A call is looked for among this many turns before its result.


def words_in(namespace: OpenNamespace, turn: Turn) -> str:
    """Return what a person typed in the turn. A tool's result counts as their answer only if its call asked them."""
    words = typed_words(turn.message)
    if words and turn.role == "tool":
        return typed_words(turn.message, _call_answered_by(namespace, turn))
    return words


def _call_answered_by(namespace: OpenNamespace, result: Turn) -> ToolCall | None:
    position = turns.position_of(namespace, result.id) or turns.START
    rows = turns.path(namespace, position, after=max(position.number - _MAX_RESULTS, 0))
    calls = {call.id: call for earlier in turns.load(namespace, rows) for call in earlier.tool_calls}
    return calls.get(result.tool_call_id or "")
