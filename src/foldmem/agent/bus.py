"""Deliver an agent's events to its subscribers."""

import inspect
import logging
from collections.abc import Callable

from foldmem.agent.events import Event, Snapshot
from foldmem.core.errors import BadInput
from foldmem.core.text import truncate_to_bytes, well_formed

PREVIEW_BYTES = 2_000

Subscriber = Callable[[Event], object]


class Bus:
    """Calls each subscriber with each event, and keeps the `snapshot` that the events add up to."""

    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self._subscribers: list[Subscriber] = []

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Add a subscriber, and return a function that removes it."""
        if inspect.iscoroutinefunction(subscriber):
            raise BadInput("a subscriber is called, not awaited. Give a plain function, such as a queue's put_nowait.")
        self._subscribers.append(subscriber)

        def unsubscribe() -> None:
            if subscriber in self._subscribers:
                self._subscribers.remove(subscriber)

        return unsubscribe

    def emit(self, event: Event) -> None:
        """Update the snapshot and call every subscriber. One that raises is logged, and the rest are still called."""
        self.snapshot = self.snapshot.after(event)
        for subscriber in list(self._subscribers):  # A copy, since a subscriber may unsubscribe.
            try:
                subscriber(event)
            except Exception:
                logging.getLogger("foldmem").exception("a subscriber failed on a %s event", event.type)


def preview(text: str) -> str:
    """Return as much of a turn's text as an event carries, with nothing in it that UTF-8 cannot encode."""
    return well_formed(truncate_to_bytes(text, PREVIEW_BYTES))
