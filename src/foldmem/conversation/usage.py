"""Recording what a library's caller reports with a reply: the model that wrote it, and the size of its request."""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.conversation.budgets import model_that_replied, or_that_of_replies
from foldmem.core.tokens import Tokenizer
from foldmem.core.turns import Message
from foldmem.store import sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.calibration import reported_input, with_estimate


class SentWindow(NamedTuple):
    """A window that a caller took, and so presumably sent to its model."""

    messages: Sequence[Message]
    tools: Sequence[object]
    tokenizer: Tokenizer


def with_estimate_of(sent: SentWindow, messages: list[Message]) -> list[Message]:
    """Return the messages that followed a window, with our count of its request in the reply, if that has usage.

    The request is taken to be the window and any of the messages that come before the reply.
    """
    for index, message in enumerate(messages):
        if reported_input(message):
            tokenizer = or_that_of_replies(sent.tokenizer, messages)
            reply = with_estimate(message, [*sent.messages, *messages[:index]], sent.tools, tokenizer)
            return [*messages[:index], reply, *messages[index + 1 :]]
    return messages


def adopt_model(namespace: OpenNamespace, name: str, messages: Sequence[Message]) -> None:
    """If the session has no model, give it the one that wrote these messages, if they name one."""
    model = model_that_replied(messages)
    if model is None:
        return
    with namespace.read():
        session = sessions.get(namespace, name)
    if session.info.model is None:
        with namespace.write():
            sessions.update_details(namespace, session.row, model, context_size=None, branch=None, used_tokens=None)
