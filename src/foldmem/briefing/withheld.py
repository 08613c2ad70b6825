"""What is never said unasked: whatever the user muted or rewound, and text that the curator blocked."""

from collections.abc import Collection
from functools import cached_property

from foldmem.core.facts import Ticket
from foldmem.store import records, rewound
from foldmem.store.open_namespace import OpenNamespace

MIN_BLOCKED_CHARS = 8  # A shorter text would be found in unrelated words.


class Withheld:
    """The ids and texts that a briefing leaves out. Make and use it inside a read."""

    def __init__(self, namespace: OpenNamespace, muted: Collection[str]) -> None:
        self.namespace = namespace
        self.ids = rewound.ids(namespace).union(muted)

    def allows(self, item_id: str | None, text: str) -> bool:
        """Return whether this text of this item may be shown."""
        return item_id not in self.ids and not self.repeats_blocked(text)

    def repeats_blocked(self, text: str) -> bool:
        """Return whether the text holds a ticket that the curator blocked, as a reply or the page it came from may."""
        if not self._blocked_texts:
            return False
        words = _plain_words(text)
        return any(blocked in words for blocked in self._blocked_texts)

    @cached_property
    def _blocked_texts(self) -> list[str]:
        texts = [_plain_words(ticket.text) for ticket in records.listing(self.namespace, Ticket) if _is_barred(ticket)]
        return [text for text in texts if len(text) >= MIN_BLOCKED_CHARS]


def _is_barred(ticket: Ticket) -> bool:
    """Return whether a ticket is blocked, or is a model's proposal that was then rejected: that is no release."""
    if ticket.status == "rejected":
        return bool(ticket.source) and ticket.reason.startswith("a person rejected it")
    return ticket.status == "blocked"


def _plain_words(text: str) -> str:
    """Return the text in lower case, without the spacing, emphasis and full stop that vary when it is quoted."""
    return " ".join(text.casefold().replace("`", "").replace("*", "").split()).rstrip(".")
