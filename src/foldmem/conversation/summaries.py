"""A model's running summary of a session's folded turns. It is kept with the session's layouts, and goes with them."""

import json
from typing import NamedTuple

from foldmem.core.frames import frame
from foldmem.core.text import truncate_to_bytes
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import Message
from foldmem.store import layouts
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

BUDGET_DIVISOR = 16  # A summary may take a window's budget divided by this.
MAX_TOKENS = 1_500


class Summary(NamedTuple):
    """What a model wrote of the turns from number `first` to number `last`."""

    first: int
    last: int
    text: str

    def framed(self, max_bytes: int) -> str:
        """Return at most `max_bytes` of the text, in a frame that says what it is."""
        label = f"a model's summary of turns {self.first}-{self.last}"
        return frame(label, truncate_to_bytes(self.text, max_bytes))


def max_bytes(budget: int) -> int:
    """Return how long a summary may be in a window of this budget."""
    return min(budget // BUDGET_DIVISOR, MAX_TOKENS) * BYTES_PER_TOKEN


def load(namespace: OpenNamespace, session: SessionRow) -> Summary | None:
    """Return the session's summary, if it has one."""
    saved = layouts.load(namespace, session, layouts.SUMMARY_KEY)
    return Summary(*json.loads(saved)) if saved else None


def save(namespace: OpenNamespace, session: SessionRow, summary: Summary) -> None:
    """Store a summary, unless turns were erased or rewound since `session` was read."""
    redacted = summary._replace(text=namespace.redacted(summary.text))
    with namespace.write():
        layouts.save(namespace, session, layouts.SUMMARY_KEY, 0, json.dumps(redacted))


def as_messages(namespace: OpenNamespace, session: SessionRow, budget: int) -> list[Message]:
    """Return the message that shows the session's summary in a window of this budget, if it has one."""
    summary = load(namespace, session)
    if summary is None:
        return []
    return [Message("system", summary.framed(max_bytes(budget)))]
