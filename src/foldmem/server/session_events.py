"""What happened to a session beside its turns: injections, folds, calls that went wrong, and sub-agents."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.records import Injection
from foldmem.core.turns import Turn
from foldmem.store import host_folds, injections, layouts, sessions, turns, work_calls
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.layout import Layout

MAX_CALLS = 500  # Of each outcome, the first so many are listed.
BAD_OUTCOMES = ("failed", "refused", "interrupted")


class Injected(NamedTuple):
    """An injection, and the id of the turn that it came with."""

    injection: Injection
    turn: str | None


class Cut(NamedTuple):
    """A point up to which the session's turns left the model's context."""

    turn: str
    number: int
    at: datetime  # When that turn was said.
    by: str  # `compaction` for the host's own summary, `host` for a fold inside the host, `window` for one of ours.
    budget: int | None = None  # Of that window.


class BadCall(NamedTuple):
    """A tool call that failed, was refused or was interrupted."""

    turn: str
    at: datetime
    tool: str
    outcome: str
    command: str
    error: str


class Events(NamedTuple):
    """Each list is in the order in which things happened."""

    injections: list[Injected]
    cuts: list[Cut]
    calls: list[BadCall]
    sub_agents: list[str]


def events_of(namespace: OpenNamespace, name: str) -> Events:
    """Return the events of the session with this name. Call it inside a transaction."""
    session = sessions.get(namespace, name)
    path = turns.load(namespace, turns.path(namespace, session.position))
    injected = []
    for injection in injections.of_session(namespace, name):
        if injection.text or injection.reasons:  # A hook that found nothing to say is logged too.
            turn = _turn_near(path, injection.turn)
            injected.append(Injected(injection, turn.id if turn else None))
    children = [each.info for each in sessions.listing(namespace) if each.info.parent == name]
    return Events(
        injections=injected,
        cuts=sorted(_cuts(namespace, session, path), key=lambda cut: cut.number),
        calls=_bad_calls(namespace, session),
        sub_agents=[info.name for info in sorted(children, key=lambda info: info.started) if info.state != "erased"],
    )


def _turn_near(path: Sequence[Turn], number: int) -> Turn | None:
    """Return the turn with this number, or the nearest, since the session may have been rewound."""
    if not path:
        return None
    return path[min(max(number, 1), len(path)) - 1]


def _cuts(namespace: OpenNamespace, session: SessionRow, path: Sequence[Turn]) -> Iterator[Cut]:
    for turn in path:
        if (turn.message.meta or {}).get("compaction"):
            yield Cut(turn.id, turn.number, turn.at, "compaction")

    points: list[tuple[int, str, int | None]] = []
    for folded_turns in host_folds.sizes(namespace, session):
        points.append((folded_turns, "host", None))
    for budget, saved in layouts.of_windows(namespace, session):
        points += [(fold.last, "window", budget) for fold in Layout.loads(saved).folds]
    for number, by, window_budget in points:
        last = _turn_near(path, number)
        if last:
            yield Cut(last.id, last.number, last.at, by, window_budget)


def _bad_calls(namespace: OpenNamespace, session: SessionRow) -> list[BadCall]:
    found: list[work_calls.Call] = []
    for outcome in BAD_OUTCOMES:
        found += work_calls.calls(
            namespace, session_row=session.row, outcome=outcome, oldest_first=True, limit=MAX_CALLS
        )
    found.sort(key=lambda call: (call.at, call.row))
    return [BadCall(call.asked_id, call.at, call.tool, call.outcome, call.command, call.error) for call in found]
