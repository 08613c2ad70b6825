"""The two occasions for a fold: a host compacts its history, or it is about to send all of it once more."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from foldmem.conversation import budgets
from foldmem.core.limits import MIN_BUDGET
from foldmem.core.tokens import Tokenizer
from foldmem.folding.cuts import Entries
from foldmem.folding.fold import Task, fold, key_of_map
from foldmem.folding.history import Caller, Cut, History
from foldmem.machine import pause
from foldmem.machine.repository import project_at
from foldmem.machine.settings import DEFAULT_BUDGET, Settings
from foldmem.store import host_folds
from foldmem.store.connect import connect
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy

LOCK_SECONDS = 3  # A fold is worth a longer wait than a hook is, since without it the host's summary loses text.
UNKNOWN_LIMIT = 112_000  # In tokens. Few models have a context under 128,000, and the reply needs some of it.
MIN_SHARE_FREED = 0.15  # Of the budget. A fold that frees less is made only if the request cannot fit otherwise.


@contextmanager
def opened(folder: str, settings: Settings) -> Iterator[OpenNamespace]:
    """Open a folder's namespace in the store that hooks use, which is never one across a network."""
    path = None if "://" in (settings.url or "") else settings.url
    with closing(connect(path, LOCK_SECONDS, read_only=settings.read_only)) as db:
        yield OpenNamespace(db, settings.namespace or project_at(folder), settings)


def policy_with(budget: int, settings: Settings) -> Policy:
    """Return the policy for this budget. It counts by the plain estimate, as a history's entries are counted."""
    return budgets.policy_for(None, settings, max(MIN_BUDGET, budget), Tokenizer())


def usual_budget(limit: int | None, settings: Settings) -> int:
    """Return the budget for a host whose requests may take `limit` tokens, if that is known."""
    return min(settings.budget or DEFAULT_BUDGET, limit or settings.budget or UNKNOWN_LIMIT)


def at_compaction(namespace: OpenNamespace, caller: Caller, history: History, deadline: float) -> Cut | None:
    """Return the cut that a host should keep in place of its history, or None if it should compact as it would."""
    entries = {index: history.entry(index) for index in range(len(history.keys))}
    earlier = _saved(namespace, [key_of_map(entry.text) for entry in entries.values() if entry.is_ours])
    tokens = sum(entry.tokens for entry in entries.values())
    # The host has chosen this moment, so what the history takes now is all the room that there is.
    policy = policy_with(usual_budget(tokens, namespace.settings), namespace.settings)
    max_tokens_after = max(MIN_BUDGET, int(policy.fold_at * tokens))
    task = Task(caller, history, entries, earlier, policy, max_tokens_after, deadline)
    return fold(namespace, task)


def standing_cut(namespace: OpenNamespace, history: History) -> Cut | None:
    """Return the latest fold of a history that the host sends whole each time. It must be applied each time too."""
    return _saved(namespace, list(history.keys))


def before_request(
    namespace: OpenNamespace,
    caller: Caller,
    history: History,
    standing: Cut | None,
    policy: Policy,
    deadline: float,
    *,
    was_too_long: bool = False,
) -> Cut | None:
    """Return a new cut if the history has outgrown the policy under its standing one, and otherwise None."""
    indexes = [*standing.carried, *range(standing.start, len(history.keys))] if standing else range(len(history.keys))
    entries = {index: history.entry(index) for index in indexes}
    map_tokens = policy.counter.text(standing.text) if standing else 0
    fixed = max(history.fixed_tokens, _unseen_tokens(history, entries, standing) - map_tokens)
    tokens = fixed + map_tokens + sum(entry.tokens for entry in entries.values())

    trigger = policy.trigger(Layout.loads(standing.layout).tokens_after_fold if standing else 0)
    if was_too_long:  # Then the model's real limit is below what this request took.
        policy = policy._replace(budget=max(MIN_BUDGET, min(policy.budget, tokens - 1)))
    elif tokens <= trigger:
        return None
    if pause.paused_since():
        return None
    max_tokens_after = tokens - int(MIN_SHARE_FREED * policy.budget)
    if tokens > policy.budget:
        max_tokens_after = max(max_tokens_after, policy.budget)
    key_length = _key_length(entries, tokens - trigger)
    task = Task(caller, history, entries, standing, policy, max_tokens_after, deadline, fixed, key_length)
    return fold(namespace, task)


def with_all_thinking_stale(namespace: OpenNamespace, history: History, standing: Cut) -> Cut:
    """Return the standing cut, but dropping all thinking so far. This is for when some was signed without the cut."""
    cut = standing._replace(stale_before=len(history.keys))
    with namespace.write():
        host_folds.save_beside(namespace.db, history.keys[standing.stale_before - 1], history.keys[-1], cut.dumps())
    return cut


def _saved(namespace: OpenNamespace, keys: list[str]) -> Cut | None:
    with namespace.read():
        text = host_folds.find_last(namespace.db, keys)
    return Cut.loads(text) if text else None


def _key_length(entries: Entries, excess_tokens: int) -> int:
    """Return how much of a history another must share in order to get its fold.

    A new request may be a side question, which is not sent again. It is left out if the fold is due even without it.
    """
    replied = max((index for index, entry in entries.items() if entry.role in ("assistant", "tool")), default=0)
    request_tokens = sum(entry.tokens for index, entry in entries.items() if index > replied)
    if request_tokens < excess_tokens:
        return replied + 1
    return max(entries) + 1


def _unseen_tokens(history: History, entries: Entries, standing: Cut | None) -> int:
    """Return how much more the provider counted in the last request than its entries are estimated at."""
    last_reply = max((index for index, entry in entries.items() if entry.role == "assistant"), default=0)
    if standing and last_reply < standing.stale_before:
        return 0  # That request was made before the fold.
    return history.used_tokens - sum(entry.tokens for index, entry in entries.items() if index < last_reply)
