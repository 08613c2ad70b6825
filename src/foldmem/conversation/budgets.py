"""The budget that a session's window has, and whether it may have been outgrown."""

from foldmem.core.errors import BadInput
from foldmem.core.limits import LEAST_BUDGET, MOST_BUDGET
from foldmem.core.models import context_size
from foldmem.core.records import SessionInfo
from foldmem.core.text import quoted
from foldmem.machine.settings import DEFAULT_BUDGET, Settings
from foldmem.store import layouts, sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.policy import Policy


def model_of(info: SessionInfo | None, settings: Settings) -> tuple[str | None, int | None]:
    """The model and its context size: from the settings, else from the session's record."""
    model = settings.model or (info.model if info else None)
    recorded = info.context_size if info and info.model in (model, None) else None
    return model, settings.context_size or recorded or context_size(model or "")


def policy_for(info: SessionInfo | None, settings: Settings, budget: int | None) -> Policy:
    if budget is None:
        budget = settings.budget or min(DEFAULT_BUDGET, model_of(info, settings)[1] or DEFAULT_BUDGET)
    if type(budget) is not int or not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise BadInput(f"the budget is {quoted(budget)}. Use {LEAST_BUDGET:,} to {MOST_BUDGET:,} tokens.")
    return Policy(
        budget, settings.clip_chars, settings.window_turns, settings.fold_at, settings.fold_to, settings.keep_turns
    )


def fold_if_due(namespace: OpenNamespace, name: str) -> None:
    """Usually two lookups, so that capturing stays cheap."""
    with namespace.read():
        head = sessions.get(namespace, name)
        policy = policy_for(head.info, namespace.settings, None)
        due = layouts.due(namespace, head, policy.budget)
    if may_be_due(head, due, policy):
        from foldmem.conversation.windows import window

        window(namespace, name, policy)


def may_be_due(head: SessionRow, due: int | None, policy: Policy) -> bool:
    if due is None:
        return head.position.total > policy.trigger() or bool(policy.most_turns)
    return head.position.total > due
