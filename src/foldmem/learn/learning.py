"""Going over a session: keeping its skills, and settling how those that it was given have fared."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from operator import itemgetter

from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.models import Model
from foldmem.core.records import Operation
from foldmem.knowledge import skills
from foldmem.learn.episodes import Episode, episodes
from foldmem.learn.repairs import repairs
from foldmem.machine.settings import Settings
from foldmem.store import records, sessions, turns
from foldmem.store.scope import Scope

RECENT_REQUESTS = 3
RECENT_TURNS = 1_000
NEAR = timedelta(minutes=5)  # From a use to the request that it was for.

Drafter = Callable[[Episode], Ticket | None]


def learn(
    scope: Scope, session: str, settings: Settings, drafter: Drafter | None = None, *, recent: bool = False
) -> list[Ticket]:
    """The tickets that are new. With `recent`, it looks only at the last few requests, as is enough after a run."""
    with scope.read():
        head, uses = sessions.find(scope, session), skills.uses_in(scope, session)
        path = (
            turns.load(scope, _recent(scope, head.place) if recent else turns.path(scope, head.place)) if head else []
        )
    found = list(episodes(path))
    for use, before in uses:
        is_loaded = path and use.detail.get("after", 0) >= path[0].number - 1
        if is_loaded and (episode := _served(use, found)) and episode.outcome != before:
            with scope.write():
                skills.record_outcome(scope, use, episode.outcome)
    if recent and not settings.learn:
        return []
    teaching = (each for each in reversed(found) if each.outcome != "failed" and not each.turns[0].removal)
    proposed = [ticket for episode in teaching for ticket in _proposed(scope, episode, drafter)]
    if not proposed:
        return []
    from foldmem.knowledge.curator import submit

    # Twins merge into the first, and the shortest account of a trap is the clearest.
    return [submit(scope, ticket, settings) for ticket in sorted(proposed, key=lambda ticket: len(ticket.text))]


def asking(model: Model, most: int, warn: Callable[[str], object]) -> Drafter:
    """It asks about at most so many episodes. One that it gets no skill for is read without a model."""
    from foldmem.learn import drafting

    def drafter(episode: Episode) -> Ticket | None:
        nonlocal most
        if most <= 0 or not drafting.took_real_work(episode):
            return None
        most -= 1
        try:
            return drafting.draft(episode, model)
        except FoldmemError as error:
            warn(f"the model wrote no skill: {error}")
            return None

    return drafter


def _proposed(scope: Scope, episode: Episode, drafter: Drafter | None) -> Iterator[Ticket]:
    """An episode is learned from once, by a model or else without one."""
    if not ((found := list(repairs(episode))) or drafter):
        return
    from foldmem.learn.doubts import doubt
    from foldmem.learn.drafting import draft_id
    from foldmem.learn.lessons import lesson

    plain = [ticket for repair in found if (ticket := lesson(episode, repair))]
    with scope.read():
        drafted = records.find(scope, Ticket, draft_id(episode))
        new = [ticket for ticket in plain if not records.row_of(scope, ticket.id)]
    fresh = [drafted] if drafter and not drafted and new == plain and (drafted := drafter(episode)) else []
    is_covered = drafted and (drafted.fact or drafted.live or not drafted.source)  # The last if it was erased.
    for ticket in fresh if is_covered else fresh + new:
        reason = doubt(ticket, episode) if ticket.live else None
        ticket = ticket._replace(agent="foldmem")
        yield ticket._replace(status="blocked", reason=f"{reason}; {ticket.reason}") if reason else ticket


def _served(use: Operation, found: Sequence[Episode]) -> Episode | None:
    """The work that a skill was given for. Capture may have been behind at the time, so the clock decides."""
    after = use.detail.get("after", 0)
    asks = ((turn, each) for each in found for turn in each.turns if turn.role == "user" and turn.number > after)
    distance, episode = min(
        ((abs(turn.at - use.at), each) for turn, each in asks), default=(NEAR, None), key=itemgetter(0)
    )
    return episode if distance < NEAR else None


def _recent(scope: Scope, last: turns.Place) -> list[int]:
    start = last
    for _ in range(RECENT_REQUESTS):
        request = turns.place_at(scope, turns.latest_request(scope, start) or 0)
        start = (
            turns.place_at(scope, turns.path(scope, request, request.number - 2)[0])
            if request.number > 1
            else turns.START
        )
    return turns.path(scope, last, max(start.number, last.number - RECENT_TURNS))
