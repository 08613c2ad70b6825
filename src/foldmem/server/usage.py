"""How full a session's context was as it went on, and what its replies cost."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from typing import Any, NamedTuple

import genai_prices

from foldmem.api.base import namespace_of
from foldmem.conversation import budgets, windows
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.session import Session
from foldmem.window.clip import shown
from foldmem.window.contents import Scene
from foldmem.window.layout import Layout
from foldmem.window.plan import fold, fold_is_due, map_tokens
from foldmem.window.policy import Policy

MOST_POINTS = 600


class Point(NamedTuple):
    number: int  # Of the turn.
    at: datetime
    tokens: int
    cost_usd: float  # Up to here.


class Spending(NamedTuple):
    points: list[Point]
    budget: int | None  # For a host's own window, the model's context size if that is known.
    reported: bool  # The tokens are the provider's counts. Otherwise they are our window's, replayed at the budget.
    input: int
    cached: int
    output: int
    cost_usd: float | None  # None if no reply has a price.
    unpriced: int  # Replies that it leaves out.


class _Reply(NamedTuple):
    input: int
    cached: int
    output: int
    cost_usd: float | None


def of_session(session: Session, budget: int | None) -> Spending:
    """Given a `budget`, the window is replayed at that, whatever was reported."""
    info, turns = session.info, session.turns()
    policy = budgets.policy_for(info, namespace_of(session).settings, budget)
    replies = {turn.number: reply for turn in turns if (reply := _reply(turn, info.model))}
    costs = {number: reply.cost_usd for number, reply in replies.items() if reply.cost_usd is not None}
    spent = [0.0, *accumulate(costs.get(turn.number, 0) for turn in turns)]
    reported = bool(replies) and budget is None
    sizes = {n: reply.input + reply.output for n, reply in replies.items()} if reported else _replayed(turns, policy)
    points = [Point(n, turns[n - 1].at, tokens, round(spent[n], 6)) for n, tokens in sizes.items()]
    limit = budgets.model_of(info, namespace_of(session).settings)[1] if reported and info.host else policy.budget
    return Spending(
        list(_thinned(points)),
        limit,
        reported,
        sum(reply.input for reply in replies.values()),
        sum(reply.cached for reply in replies.values()),
        sum(reply.output for reply in replies.values()),
        round(spent[-1], 6) if costs else None,
        len(replies) - len(costs),
    )


def _reply(turn: Turn, usual_model: str | None) -> _Reply | None:
    """Our agent records its cost. A host's reply is priced as its model is listed."""
    meta = turn.message.meta or {}
    if not isinstance(usage := meta.get("usage"), dict):
        return None
    sent, cached, output = (int(_amount(usage.get(name)) or 0) for name in ("input", "cached", "output"))
    cost = _amount(usage.get("cost_usd"))
    if cost is None:
        with suppress(LookupError, ValueError):
            used = genai_prices.Usage(input_tokens=sent, cache_read_tokens=cached, output_tokens=output)
            model = str(meta.get("model") or usual_model).rpartition("/")[2]
            cost = float(genai_prices.calc_price(used, model, genai_request_timestamp=turn.at).total_price)
    return _Reply(sent, cached, output, cost) if sent or output else None


def _amount(value: Any) -> float | None:
    """`meta` is whatever an imported file said."""
    return value if type(value) in (int, float) and 0 <= value < 1e12 else None


def _replayed(turns: Sequence[Turn], policy: Policy) -> dict[int, int]:
    """The window's tokens after each turn, without pins or a system prompt."""
    layout, present, tokens, sizes = Layout(), list[Turn](), 0, {}
    for turn in turns:
        present.append(turn)
        tokens += message_tokens(shown(turn, policy.clip_chars))
        if tokens > policy.trigger(layout.landed) or len(present) > (policy.most_turns or len(present)):
            if fold_is_due(layout, Scene(layout, present, policy), 0):
                layout = fold(layout, present, 0, policy)
                present = windows.staying(layout, present)
            tokens = map_tokens(layout) + Scene(layout, present, policy).tokens
        sizes[turn.number] = tokens
    return sizes


def _thinned(points: Sequence[Point]) -> Iterator[Point]:
    """The highest and lowest of each stretch, so that no peak is lost; and the last."""
    step = -(-2 * len(points) // MOST_POINTS) or 1
    for start in range(0, len(points) - 1, step):
        by_size = sorted(points[start : min(start + step, len(points) - 1)], key=lambda point: point.tokens)
        yield from sorted({by_size[0], by_size[-1]})
    yield from points[-1:]
