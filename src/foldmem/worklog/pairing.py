"""Pairing tool calls with their results, also when a call was stored before the turns that are being indexed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from foldmem.core.turns import Turn
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_call_entries import CallEntry
from foldmem.worklog.tool_calls import entries

LOOKBACK_TURNS = 100  # A result's call is looked for among this many turns before it.

Numbered = Sequence[tuple[int, Turn]]  # Turns with their row ids, in the order of storing.


def calls_by_turn(namespace: OpenNamespace, numbered: Numbered, folder: str) -> dict[int, list[CallEntry]]:
    """Return the calls of a session's turns, by the row id of each one's result, or of its own turn if it has none."""
    calls = defaultdict(list)
    for run in _unbroken_runs(numbered):
        for entry in entries([*_back_to_calls(namespace, run), *run], folder):
            row = entry.answer or entry.asked
            if row >= run[0][0]:  # The turns before were only read for their calls.
                calls[row].append(entry)
    return calls


def _unbroken_runs(numbered: Numbered) -> Iterator[Numbered]:
    """Split turns wherever one does not follow from the one before, as after a rewind."""
    start = 0
    for index in range(1, len(numbered)):
        if numbered[index][1].parent != numbered[index - 1][1].id:
            yield numbered[start:index]
            start = index
    if numbered:
        yield numbered[start:]


def _back_to_calls(namespace: OpenNamespace, run: Numbered) -> Numbered:
    """Return the turns before these, from the earliest one whose call these answer."""
    missing: set[str | None] = set()
    for _, turn in reversed(run):
        _note_calls(turn, missing)
    earlier: list[tuple[int, Turn]] = []
    parent = run[0][1].parent
    while missing and parent and len(earlier) < LOOKBACK_TURNS:
        position = turns.position_of(namespace, parent) or turns.START
        for row, turn in turns.stream(namespace, [position.row]):
            earlier.append((row, turn))
            if turn.role != "tool":
                _note_calls(turn, missing)
        parent = earlier[-1][1].parent
    return earlier[::-1]


def _note_calls(turn: Turn, missing: set[str | None]) -> None:
    """Update the ids of the calls still to be found, going backwards. None stands for a result that gives no id."""
    if turn.role == "tool":
        missing.add(turn.tool_call_id or None)
    for call in turn.tool_calls:
        missing -= {call.id, None}
