"""The token budget of a session's window, and whether the session may have outgrown it."""

from foldmem.core.errors import BadInput
from foldmem.core.limits import MAX_BUDGET, MIN_BUDGET
from foldmem.core.models import context_size
from foldmem.core.records import SessionInfo
from foldmem.core.text import quoted
from foldmem.machine.settings import DEFAULT_BUDGET, Settings
from foldmem.store import layouts
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.policy import Policy


def model_of(info: SessionInfo | None, settings: Settings) -> tuple[str | None, int | None]:
    """Return the model that reads a session's window, and its context size. Either may be unknown.

    The settings come first, then the session's record, and last the list of well-known models.
    """
    model = settings.model
    recorded_size = None
    if info:
        model = model or info.model
        if info.model in (model, None):  # The size recorded for another model does not apply.
            recorded_size = info.context_size
    return model, settings.context_size or recorded_size or context_size(model or "")


def policy_for(info: SessionInfo | None, settings: Settings, budget: int | None) -> Policy:
    """Return the folding policy for a session. Without a `budget`, the settings or the model decide it."""
    if budget is None:
        budget = _usual_budget(info, settings)
    if type(budget) is not int or not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise BadInput(f"the budget is {quoted(budget)}. Use {MIN_BUDGET:,} to {MAX_BUDGET:,} tokens.")
    return Policy(
        budget=budget,
        clip_chars=settings.clip_chars,
        max_turns=settings.window_turns,
        fold_at=settings.fold_at,
        fold_to=settings.fold_to,
        keep_steps=settings.keep_turns,
    )


def is_fold_due(namespace: OpenNamespace, session: SessionRow, policy: Policy) -> bool:
    """Say whether the session has grown enough that its window should be built again, which folds it if need be.

    Call it in a transaction. It costs one lookup and loads no turns, so that capturing stays cheap. It may
    say yes too early, since it counts whole turns and the window clips long ones.
    """
    due_at = layouts.due(namespace, session, policy.budget)
    if due_at is not None:
        return session.position.total_tokens > due_at
    if policy.max_turns:
        return True  # Only building the window counts its turns.
    return session.position.total_tokens > policy.trigger()


def _usual_budget(info: SessionInfo | None, settings: Settings) -> int:
    if settings.budget:
        return settings.budget
    _, model_size = model_of(info, settings)
    return min(DEFAULT_BUDGET, model_size or DEFAULT_BUDGET)
