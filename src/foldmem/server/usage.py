"""Work out how full a session's context was as it went on, and what its replies cost, for the dashboard's chart."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from math import ceil
from typing import NamedTuple

from foldmem.api.base import namespace_of
from foldmem.conversation import budgets, windows
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.machine.settings import Settings
from foldmem.memory import Memory
from foldmem.server.reply_costs import usage_by_turn_number
from foldmem.session import Session
from foldmem.window.clip import as_shown
from foldmem.window.contents import Contents
from foldmem.window.layout import Layout
from foldmem.window.plan import fold, fold_is_due, map_tokens
from foldmem.window.policy import Policy

MAX_POINTS = 600  # About so many are sent for the chart.
COST_DECIMALS = 9  # A cached token of a small model costs about this little.


class Point(NamedTuple):
    """The size of the context after one turn, and the session's cost up to it."""

    number: int
    at: datetime
    tokens: int
    cost_usd: float


class Spending(NamedTuple):
    """The chart of a session's context, with the totals of its replies."""

    points: list[Point]
    budget: int | None  # For a session whose host made the windows, the model's context size, if that is known.
    reported: bool  # Whether the points are the provider's counts. If not, they are our window's, replayed.
    input: int
    cached: int
    output: int
    cost_usd: float | None  # None if no reply has a price.
    unpriced: int  # How many replies the cost leaves out.


def spending_of(session: Session, settings: Settings, budget: int | None) -> Spending:
    """Return the session's chart and totals.

    The chart shows the token counts that the provider reported. If there are none, or a `budget` is given, it shows
    what foldmem's own window would have held.
    """
    info = session.info
    turns = session.turns()
    settings = budgets.without_own_model(info, settings)
    policy = budgets.policy_for(info, settings, budget)
    replies = usage_by_turn_number(namespace_of(session), info, turns)
    costs = {number: reply.cost_usd for number, reply in replies.items() if reply.cost_usd is not None}

    limit: int | None = policy.budget
    is_reported = bool(replies) and budget is None
    if is_reported:
        sizes = {number: reply.context for number, reply in replies.items()}
        if info.host:
            _, limit = budgets.model_of(info, settings)
    else:
        sizes = _replay_window(turns, policy)

    return Spending(
        points=_downsample(_points(turns, sizes, costs)),
        budget=limit,
        reported=is_reported,
        input=sum(reply.input for reply in replies.values()),
        cached=sum(reply.cached for reply in replies.values()),
        output=sum(reply.output for reply in replies.values()),
        cost_usd=round(sum(costs.values()), COST_DECIMALS) if costs else None,
        unpriced=len(replies) - len(costs),
    )


def cost_of(memory: Memory, name: str) -> float | None:
    """Return what a session and its sub-agents cost, or None if none of their replies has a price."""
    family = [memory.session(name).info]
    others = memory.sessions()
    costs = []
    for info in family:  # The list grows during the loop, so sub-agents at any depth are reached.
        family += [other for other in others if other.parent == info.name and other not in family]
        replies = usage_by_turn_number(namespace_of(memory), info, memory.session(info.name).turns())
        costs += [reply.cost_usd for reply in replies.values() if reply.cost_usd is not None]
    return round(sum(costs), COST_DECIMALS) if costs else None


def _replay_window(turns: Sequence[Turn], policy: Policy) -> dict[int, int]:
    """Return the tokens in the window after each turn, by the turn's number. Pins and system prompts are left out."""
    layout = Layout()
    in_window: list[Turn] = []
    tokens = 0
    sizes = {}
    for turn in turns:
        in_window.append(turn)
        tokens += message_tokens(as_shown(turn, policy.clip_chars))
        # Measuring the whole window is slow, so it is done only when the running total says that a fold may be due.
        has_too_many_turns = bool(policy.max_turns and len(in_window) > policy.max_turns)
        if tokens > policy.trigger(layout.tokens_after_fold) or has_too_many_turns:
            if fold_is_due(layout, Contents(layout, in_window, policy), 0):
                layout = fold(layout, in_window, 0, policy)
                in_window = windows.turns_in_window(layout, in_window)
            tokens = map_tokens(layout) + Contents(layout, in_window, policy).tokens
        sizes[turn.number] = tokens
    return sizes


def _points(turns: Sequence[Turn], sizes: Mapping[int, int], costs: Mapping[int, float]) -> list[Point]:
    """Return a point for each turn that has a size. Both mappings go by the turn's number."""
    points = []
    spent = 0.0
    for turn in turns:
        spent += costs.get(turn.number, 0)
        if turn.number in sizes:
            points.append(Point(turn.number, turn.at, sizes[turn.number], round(spent, COST_DECIMALS)))
    return points


def _downsample(points: Sequence[Point]) -> list[Point]:
    """Return about MAX_POINTS at most: the lowest and highest of each group, so that no peak is lost, and the last."""
    if not points:
        return []
    *earlier, last = points
    group_count = MAX_POINTS // 2  # Each group gives two points.
    group_size = ceil(len(points) / group_count)
    kept = []
    for start in range(0, len(earlier), group_size):
        by_tokens = sorted(earlier[start : start + group_size], key=lambda point: point.tokens)
        extremes = {by_tokens[0], by_tokens[-1]}
        kept += sorted(extremes, key=lambda point: point.number)
    return [*kept, last]
