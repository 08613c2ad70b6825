"""The token budget of a session's window, how its tokens are counted, and whether the session may have outgrown it."""

from collections.abc import Callable, Sequence
from functools import cache

from foldmem.core.errors import BadInput
from foldmem.core.limits import MAX_BUDGET, MIN_BUDGET
from foldmem.core.models import context_size
from foldmem.core.records import SessionInfo
from foldmem.core.text import quoted, well_formed
from foldmem.core.tokens import TokenCounter, Tokenizer
from foldmem.core.turns import Message
from foldmem.machine.settings import DEFAULT_BUDGET, Settings
from foldmem.store import layouts, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.policy import Policy

REPLY_TOKENS = 16_000  # Kept free for the model's reply, where `max_output` does not say how much.
MAX_REPLY_SHARE = 0.25  # No more of the model's context than this is kept free for its reply.
TURNS_TO_LEARN_FROM = 32  # Every window loads these, and more of them made it no more exact.
MAX_TOKENS_PER_PLAIN_TOKEN = 4  # As in a list of numbers, for a model that has a token for every digit.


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


def without_own_model(info: SessionInfo | None, settings: Settings) -> Settings:
    """Return the settings for describing a session. Their model is foldmem's own, and says nothing of a host's."""
    if info and info.host:
        return settings._replace(model=None)
    return settings


def room_for_request(context_size: int, settings: Settings) -> int:
    """Return how much of a model's context a request may take, so that the reply fits too."""
    reply_tokens = min(settings.max_output or REPLY_TOKENS, int(context_size * MAX_REPLY_SHARE))
    return max(MIN_BUDGET, context_size - reply_tokens)


def tokenizer_for(model: str | None, own_counter: Callable[[str], int] | None = None) -> Tokenizer:
    """Return how to count for a model, which may be unknown. A caller's `own_counter` is taken to be exact."""
    tokenizer = Tokenizer()
    if model:
        from foldmem.core.tokenizers import tokenizer_of

        tokenizer = tokenizer_of(model)
    if own_counter is None:
        return tokenizer
    return tokenizer._replace(measure=_checked_counter(own_counter), margin=1)


def or_that_of_replies(tokenizer: Tokenizer, messages: Sequence[Message]) -> Tokenizer:
    """Return the tokenizer, or if it is only the plain estimate, that of the model that wrote the latest reply."""
    if tokenizer != Tokenizer():
        return tokenizer
    return tokenizer_for(model_that_replied(messages))


def model_that_replied(messages: Sequence[Message]) -> str | None:
    """Return the last model that these messages name as their author, if any does."""
    for message in reversed(messages):
        model = (message.meta or {}).get("model")
        if model and isinstance(model, str):
            return model
    return None


def policy_for(
    info: SessionInfo | None, settings: Settings, budget: int | None, tokenizer: Tokenizer | None = None
) -> Policy:
    """Return the folding policy for a session, before anything is learned from its usage.

    Without a `budget` or a `tokenizer`, the settings and the session's model decide them.
    """
    if budget is None:
        budget = _usual_budget(info, settings)
    if type(budget) is not int or not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise BadInput(f"the budget is {quoted(budget)}. Use {MIN_BUDGET:,} to {MAX_BUDGET:,} tokens.")
    if tokenizer is None:
        model, _ = model_of(info, settings)
        tokenizer = tokenizer_for(model)
    return Policy(
        budget=budget,
        clip_chars=settings.clip_chars,
        max_turns=settings.window_turns,
        fold_at=settings.fold_at,
        fold_to=settings.fold_to,
        keep_steps=settings.keep_turns,
        counter=TokenCounter(tokenizer, tokenizer.margin, budget),
    )


def calibrated(namespace: OpenNamespace, session: SessionRow, policy: Policy) -> Policy:
    """Return the policy, corrected by the usage that is recorded with the session's latest turns.

    Call it in a transaction. It reads the log and not the window, so a fold does not change what is learned.
    """
    from foldmem.window.calibration import calibrate

    head = session.position
    latest = turns.load(namespace, turns.path(namespace, head, max(0, head.number - TURNS_TO_LEARN_FROM)))
    messages = [turn.message for turn in latest]
    tokenizer = or_that_of_replies(policy.counter.tokenizer, messages)
    ratio, unseen = calibrate(messages, tokenizer, policy.clip_chars)
    return policy._replace(counter=TokenCounter(tokenizer, tokenizer.margin * ratio, policy.budget), unseen=unseen)


def is_fold_due(namespace: OpenNamespace, session: SessionRow, policy: Policy) -> bool:
    """Say whether the session has grown enough that its window should be built again, which folds it if need be.

    Call it in a transaction. It costs one lookup and loads no turns, so that capturing stays cheap. It may
    say yes too early, since it counts whole turns and the window clips long ones. It may say no too long, since
    stored totals lack hidden thinking and a PDF's pages. That only delays the fold until a window is asked for.
    """
    due_at = layouts.due(namespace, session, policy.budget)
    if due_at is not None:
        return session.position.total_tokens > due_at
    if policy.max_turns:
        return True  # Only building the window counts its turns.
    return session.position.total_tokens > in_plain_tokens(policy.trigger(), policy)


def in_plain_tokens(tokens: int, policy: Policy) -> int:
    """Return the least that a session's stored total can grow while its text grows by `tokens` of the policy's."""
    counter = policy.counter
    if counter.tokenizer == Tokenizer():
        return int(tokens / counter.scale)
    return int(tokens / counter.scale / MAX_TOKENS_PER_PLAIN_TOKEN)


def _usual_budget(info: SessionInfo | None, settings: Settings) -> int:
    if settings.budget:
        return settings.budget
    _, model_size = model_of(info, settings)
    if model_size is None:
        return DEFAULT_BUDGET
    return min(DEFAULT_BUDGET, room_for_request(model_size, settings))


def _checked_counter(own_counter: Callable[[str], int]) -> Callable[[str], int]:
    """Return a caller's counter, made to count each text once and to raise BadInput if it gives no count."""
    remedy = "Give a function from a text to its number of tokens."
    if not callable(own_counter):
        raise BadInput(f"the counter is {quoted(own_counter)}. {remedy}")

    @cache
    def count(text: str) -> int:
        tokens = own_counter(well_formed(text)) if text else 0
        if not isinstance(tokens, int | float) or not 0 <= tokens < 1 << 32:
            raise BadInput(f"the counter returned {quoted(tokens)}. {remedy}")
        return tokens

    return count
