"""The tokens that a session's replies used, each counted once, and what they cost."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

import genai_prices

from foldmem.core.fields import Fields
from foldmem.core.models import spellings
from foldmem.core.records import SessionInfo
from foldmem.core.turns import Turn
from foldmem.readers.base import REVISION
from foldmem.readers.lenient import mapping, mappings
from foldmem.store import sources
from foldmem.store.open_namespace import OpenNamespace

MAX_AMOUNT = 1e12  # A recorded count or cost beyond this is taken for nonsense.


class ReplyUsage(NamedTuple):
    """The totals of a reply's request, and of any that is recorded with it because it left no turn."""

    input: int
    cached: int
    output: int
    cost_usd: float | None
    context: int  # The size of the context after the reply.


def usage_by_turn_number(namespace: OpenNamespace, info: SessionInfo, turns: Sequence[Turn]) -> dict[int, ReplyUsage]:
    """Return the usage of each turn that records one."""
    if info.host == "claude-code" and not _is_read_by_this_release(namespace, info):
        turns = _without_repeats(turns)
    replies = {}
    for turn in turns:
        usage = _recorded_usage(turn, info.model)
        if usage:
            replies[turn.number] = usage
    return replies


def _is_read_by_this_release(namespace: OpenNamespace, info: SessionInfo) -> bool:
    with namespace.read():
        saved = sources.listing(namespace, info.parent or info.name).values()
    return bool(saved) and all(each.coverage.revision >= REVISION for each in saved)


def _without_repeats(turns: Sequence[Turn]) -> list[Turn]:
    """Return the turns with usage, less those whose reply goes on in a later one, which has the final counts.

    The first release recorded a reply's counts on each of its turns. The context grows with every request, so turns
    whose requests are of one size are one reply. If sizes recur even after a prompt, they tell nothing, and only turns
    that directly follow each other are taken for one.
    """
    counted = [turn for turn in turns if _request_size(turn)]
    prompts = {turn.number for turn in turns if turn.role == "user"}
    repeated = [(one, other) for one, other in pairwise(counted) if _request_size(one) == _request_size(other)]
    if any(prompts.intersection(range(one.number, other.number)) for one, other in repeated):
        repeated = [(one, other) for one, other in repeated if other.number == one.number + 1]
    dropped = {one.number for one, _ in repeated}
    return [turn for turn in turns if turn.number not in dropped]


def _request_size(turn: Turn) -> tuple[int, int] | None:
    usage = mapping(mapping(turn.message.meta).get("usage"))
    sent = _count(usage.get("input"))
    return (sent, _count(usage.get("cached"))) if sent else None


def _recorded_usage(turn: Turn, session_model: str | None) -> ReplyUsage | None:
    """Return the tokens that a reply used and its cost, or None if the turn records no tokens.

    foldmem's agent records the cost. A host does not, so its reply is priced from the list of models' prices.
    """
    meta = turn.message.meta or {}
    own = mapping(meta.get("usage"))
    context = _count(own.get("input")) + _count(own.get("output"))
    if not context:
        return None
    requests = [own, *mappings(own.get("other_requests"))]
    cost = _amount(own.get("cost_usd"))
    if cost is None:
        cost = _list_price(requests, str(meta.get("model") or session_model), turn.at)
    return ReplyUsage(
        _total(requests, "input"), _total(requests, "cached"), _total(requests, "output"), cost, context=context
    )


def _list_price(requests: list[Fields], model: str, at: datetime) -> float | None:
    """Return what the requests cost in dollars at that time, or None if they cannot be priced."""
    without_owner = model.rpartition("/")[2]
    for name in spellings(without_owner):
        with suppress(LookupError, ValueError):
            prices = [genai_prices.calc_price(_tokens(each), name, genai_request_timestamp=at) for each in requests]
            return float(sum(price.total_price for price in prices))
    return None


def _tokens(usage: Fields) -> genai_prices.Usage:
    return genai_prices.Usage(
        input_tokens=_count(usage.get("input")),
        cache_read_tokens=_count(usage.get("cached")),
        cache_write_tokens=_count(usage.get("cache_write")),
        cache_write_1h_tokens=_count(usage.get("cache_write_1h")),
        output_tokens=_count(usage.get("output")),
    )


def _total(requests: list[Fields], name: str) -> int:
    return sum(_count(each.get(name)) for each in requests)


def _amount(value: Any) -> float | None:
    """Return the value if it is a plausible number. A turn's `meta` holds whatever an imported file said."""
    is_plausible = type(value) in (int, float) and 0 <= value < MAX_AMOUNT
    return value if is_plausible else None


def _count(value: Any) -> int:
    return int(_amount(value) or 0)
