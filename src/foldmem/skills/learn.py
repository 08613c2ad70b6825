"""Going over a session: keeping its skills, and settling how those that it was given have fared.

A hook does this after every turn, and most turns have nothing to teach. So the rest is imported only when needed.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from foldmem.core.records import Operation
from foldmem.store import sessions, skills, turns
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.core.facts import Ticket
    from foldmem.skills.episodes import Episode
    from foldmem.skills.submit import Writer

RECENT_REQUESTS = 3
RECENT_TURNS = 1_000
NEAR = timedelta(minutes=5)  # From a use to the request that it was for.


def learn(
    namespace: OpenNamespace, session: str, writer: "Writer | None" = None, *, after_run: bool = False
) -> "list[Ticket]":
    """The tickets that are new. After a run it looks only at the last few requests, and heeds the `learn` setting."""
    may_keep = namespace.settings.learn or not after_run
    with namespace.read():
        if not (head := sessions.find(namespace, session)):
            return []
        start = _start_of_recent(namespace, head.position) if after_run else 0
        uses = [(use, outcome) for use, outcome in skills.uses_in(namespace, session) if use.detail["after"] >= start]
        path = turns.load(namespace, turns.path(namespace, head.position, start)) if uses or may_keep else []
    if not (uses or any(turn.tool_calls for turn in path)):
        return []
    from foldmem.skills.episodes import episodes
    from foldmem.skills.fix_filter import traps

    found = list(episodes(path))
    for use, outcome in uses:
        if (episode := _served(use, found)) and episode.outcome != outcome:
            with namespace.write():
                skills.record_outcome(namespace, use, episode.outcome)
    sound = (each for each in found if may_keep and each.outcome != "failed" and not each.turns[0].removal)
    if not (teaching := [each for each in sound if writer or any(traps(each))]):
        return []
    from foldmem.skills.submit import keep

    return keep(namespace, teaching, writer)


def _served(use: Operation, found: "Sequence[Episode]") -> "Episode | None":
    """The work that a skill was given for. A hook's capture may have been behind at the time, so the clock decides."""
    if request := use.detail.get("request"):
        return next((each for each in found if any(turn.id == request for turn in each.turns)), None)
    later = ((turn, each) for each in found for turn in each.turns if turn.number > use.detail["after"])
    asks = {abs(turn.at - use.at): episode for turn, episode in later if turn.role == "user"}
    return asks[min(asks)] if asks and min(asks) < NEAR else None


def _start_of_recent(namespace: OpenNamespace, last: turns.Position) -> int:
    """The number of the turn before them."""
    start = last
    for _ in range(RECENT_REQUESTS):
        request = turns.place_at(namespace, turns.latest_request(namespace, start) or 0)
        if request.number <= 1:
            return max(0, last.number - RECENT_TURNS)
        start = turns.place_at(namespace, turns.path(namespace, request, request.number - 2)[0])
    return max(start.number, last.number - RECENT_TURNS)
