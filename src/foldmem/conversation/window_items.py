"""Listing what a window is made of, with the tokens and the priority of each item."""

from typing import NamedTuple

from foldmem.conversation import budgets, windows
from foldmem.core.text import one_line
from foldmem.core.turns import NEVER_FOLDS, Message
from foldmem.messages.text import as_text
from foldmem.store import sessions
from foldmem.store.open_namespace import OpenNamespace

START_BYTES = 60


class Item(NamedTuple):
    """The pins, what stands for the folded turns, or a turn together with the results of its calls."""

    kind: str  # `pins`, `summary`, `folds`, or the turn's role.
    id: str | None  # The turn's.
    tokens: int  # As it is shown, which is less than all of it if it is clipped.
    priority: int
    clipped: bool
    start: str  # Of the turn's text.


def items(namespace: OpenNamespace, name: str, budget: int | None) -> list[Item]:
    """Return the items of a session's window, in its order but for a system prompt. Their tokens add up to its."""
    with namespace.read():
        info = sessions.get(namespace, name).info
    policy = budgets.policy_for(info, namespace.settings, budget)
    arranged = windows.arrange(namespace, name, policy, is_for_request=False)
    contents = arranged.contents

    def tokens_of(messages: list[Message]) -> int:
        return sum(map(contents.policy.counter.message, messages))

    found = []
    leading = {"pins": arranged.preamble, "summary": arranged.summary, "folds": arranged.layout.messages()}
    for kind, messages in leading.items():
        if messages:
            found.append(Item(kind, None, tokens_of(messages), NEVER_FOLDS, clipped=False, start=""))
    for step, tokens in contents.step_tokens.items():
        turn = step.first
        start = one_line(as_text(turn.message), START_BYTES)
        found.append(Item(turn.role, turn.id, tokens, contents.priority(step), not contents.is_whole(step), start))
    return found
