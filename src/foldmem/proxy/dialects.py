"""What the proxy needs to know of each API: where a request has its history, and how a folded one is written."""

import re
from collections.abc import Callable
from typing import NamedTuple

from foldmem.core.fields import Fields
from foldmem.core.turns import Role
from foldmem.folding.history import Cut
from foldmem.proxy import anthropic, chat, responses


class Dialect(NamedTuple):
    """One API. An item is a message, or whatever else its history is a list of."""

    path: str  # A pattern for the end of the paths at which it takes a history.
    key: str  # Under which a request has the list.
    role_of: Callable[[Fields], Role]
    identity: Callable[[Fields], object]  # Returns an item without whatever a client changes from request to request.
    fixed_text: Callable[[Fields], str]  # Returns what a request says apart from its items, and that no fold removes.
    folded: Callable[[Fields, Cut], Fields]  # Returns a request under a cut.


ANTHROPIC = Dialect(
    r"/messages(/count_tokens)?$",
    "messages",
    anthropic.role_of,
    anthropic.identity,
    anthropic.fixed_text,
    anthropic.folded,
)
CHAT = Dialect(r"/chat/completions$", "messages", chat.role_of, chat.identity, chat.fixed_text, chat.folded)
RESPONSES = Dialect(
    r"/responses(/compact|/input_tokens)?$",
    "input",
    responses.role_of,
    responses.identity,
    responses.fixed_text,
    responses.folded,
)


def dialect_at(path: str) -> Dialect | None:
    """Return the API that takes a history at this path, if one does."""
    for dialect in (ANTHROPIC, CHAT, RESPONSES):
        if re.search(dialect.path, path):
            return dialect
    return None
