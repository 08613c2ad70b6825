"""Learning from a session: keeping its skills, and recording how the skills that it was given worked out.

A hook does this after every turn, and most turns have nothing to teach. So the rest is imported only when needed.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from foldmem.activity.person import is_prompt
from foldmem.core.records import Operation
from foldmem.store import rewound, sessions, skills, turns, work_index
from foldmem.store.database import MAX_INTEGER
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.core.facts import Ticket
    from foldmem.skills.episodes import Episode
    from foldmem.skills.submit import SkillWriter

# After a run, only this much of the session is read again.
RECENT_REQUESTS = 3
RECENT_TURNS = 1_000
MAX_GAP = timedelta(minutes=5)  # Between giving a skill and the request that it was given for.


def learn(
    namespace: OpenNamespace, session: str, writer: "SkillWriter | None" = None, *, after_run: bool = False
) -> "list[Ticket]":
    """Learn from the session with this name, and return the tickets for skills that are new.

    With a `writer`, a model writes the skills. With `after_run`, as when a hook or the agent calls it unasked,
    only the last few requests are read, and no skill is kept if the `learn` setting is off.
    """
    may_keep = namespace.settings.learn or not after_run
    with namespace.read():
        session_row = sessions.find(namespace, session)
        if not session_row:
            return []
        start = _start_of_recent(namespace, session_row.position) if after_run else 0
        uses = [(use, outcome) for use, outcome in skills.uses_in(namespace, session) if use.detail["after"] >= start]
        if not (uses or may_keep):
            return []
        if after_run and not (uses or writer or work_index.may_have_failures(namespace, session_row.row, start)):
            return []  # Without a model, only a command that failed teaches anything.
        taken_back = rewound.ids(namespace)
        stored = turns.load(namespace, turns.path(namespace, session_row.position, start))
    history = [turn for turn in stored if turn.id not in taken_back]
    if not (uses or any(turn.tool_calls for turn in history)):
        return []

    from foldmem.skills.episodes import episodes

    all_episodes = list(episodes(history))
    _record_outcomes(namespace, uses, all_episodes)
    if not may_keep:
        return []
    return _keep_skills(namespace, all_episodes, writer)


def learn_after_import(namespace: OpenNamespace, names: Iterable[str]) -> "list[Ticket]":
    """Learn from those of the named sessions that are in this namespace, unless the `learn` setting is off."""
    if not namespace.settings.learn:
        return []
    from foldmem.store import work_calls
    from foldmem.worklog.update import catch_up

    catch_up(namespace)
    with namespace.read():  # Without a model, only a command that failed teaches anything.
        failures = work_calls.calls(namespace, outcome="failed", limit=MAX_INTEGER)
    instructive = {call.session for call in failures if call.command}
    tickets = []
    for name in names:
        if name in instructive:
            tickets += learn(namespace, name)
    return tickets


def _record_outcomes(
    namespace: OpenNamespace, uses: Sequence[tuple[Operation, str]], episodes: "Sequence[Episode]"
) -> None:
    """For each use of a skill, record how the work turned out, if that differs from the outcome recorded so far."""
    for use, recorded_outcome in uses:
        episode = _episode_of_use(use, episodes)
        if episode and episode.outcome != recorded_outcome:
            with namespace.write():
                skills.record_outcome(namespace, use, episode.outcome)


def _keep_skills(
    namespace: OpenNamespace, episodes: "Sequence[Episode]", writer: "SkillWriter | None"
) -> "list[Ticket]":
    from foldmem.skills.fix_filter import useful_fixes

    candidates = []
    for episode in episodes:
        if episode.outcome == "failed" or episode.turns[0].removal:
            continue
        if writer or any(useful_fixes(episode)):
            candidates.append(episode)
    if not candidates:
        return []

    from foldmem.skills.submit import submit_skills

    return submit_skills(namespace, candidates, writer)


def _episode_of_use(use: Operation, episodes: "Sequence[Episode]") -> "Episode | None":
    """Return the episode that a skill was given for."""
    if request_id := use.detail.get("request"):
        for episode in episodes:
            if any(turn.id == request_id for turn in episode.turns):
                return episode
        return None

    # A hook does not know its request's id, and its capture may have been behind. So take the nearest in time.
    by_gap = {}
    for episode in episodes:
        for turn in episode.turns:
            if is_prompt(turn.message) and turn.number > use.detail["after"]:
                by_gap[abs(turn.at - use.at)] = episode
    if by_gap and min(by_gap) < MAX_GAP:
        return by_gap[min(by_gap)]
    return None


def _start_of_recent(namespace: OpenNamespace, last: turns.Position) -> int:
    """Return the number of the turn just before the last few requests, but not too far back."""
    earliest = max(0, last.number - RECENT_TURNS)
    start = last
    for _ in range(RECENT_REQUESTS):
        request = turns.position_at(namespace, turns.latest_request(namespace, start) or 0)
        if request.number <= 1:
            return earliest
        previous_row, _ = turns.path(namespace, request, request.number - 2)
        start = turns.position_at(namespace, previous_row)
    return max(start.number, earliest)
