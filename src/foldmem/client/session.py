"""`RemoteSession`, a session on a server."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from foldmem.client.connection import Connection, as_turn, as_value
from foldmem.conversation.trail import Trail, first_message_id, read_history
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.fields import Fields
from foldmem.core.ids import fold_handle
from foldmem.core.metadata import Metadata, attached
from foldmem.core.turns import Message, Turn
from foldmem.formats.plain import read_message, write_message
from foldmem.messages import openai
from foldmem.messages.parse import read_messages
from foldmem.window.render import Window

TURNS_AT_ONCE = 1_000


class RemoteSession:
    """One conversation on a server. Its methods are those of `Session`. Get one from `RemoteMemory.session`."""

    def __init__(self, connection: Connection, name: str, create: bool) -> None:
        self._connection = connection
        self.name = name
        self._create = create

    def __repr__(self) -> str:
        return f"RemoteSession({self.name!r})"

    def extend(self, messages: Iterable[object], *, metadata: Metadata | None = None) -> list[Turn]:
        """Add messages, all of them or none, and return their turns."""
        lines = _as_lines(read_messages(messages), metadata)
        if not lines:
            return []
        return self._added(self._post("turns", {"messages": lines, "plain": True}))

    def mirror(self, history: Iterable[object], *, metadata: Metadata | None = None) -> list[Turn]:
        """Store what is new in the history, and return those turns. Only they are sent to the server."""
        messages = read_history(history)
        if not messages:
            return []
        trail = as_value(Trail, self._get("trail", message_id=first_message_id(messages)))
        last_id, rest = trail.split(messages)
        if not rest and trail.ids[-1:] == [last_id]:
            return []
        return self._added(self._post("trail", {"after": last_id, "messages": _as_lines(rest, metadata)}))

    def window(self, budget: int | None = None, *, system: str = "", tools: Sequence[object] = ()) -> Window:
        """Return the messages for the next request, folded as needed to fit `budget` tokens."""
        built = self._post("window", {"budget": budget, "system": system, "tools": tools, "shape": "plain"})
        parts = [read_message(line) for line in built["messages"]]
        figures = {name: built[name] for name in ("tokens", "budget", "folds", "turns", "folds_at")}
        return Window(messages=openai.messages(parts), parts=parts, **figures)

    def turns(self, last: int | None = None) -> list[Turn]:
        """Return the session's turns, oldest first: all of them, or only the `last` so many."""
        page = self._get("turns", last=last, limit=TURNS_AT_ONCE)
        lines = list(page)
        while len(page) == TURNS_AT_ONCE:
            page = self._get("turns", after=page[-1]["number"], limit=TURNS_AT_ONCE)
            lines += page
        return [as_turn(line) for line in lines]

    def rewind(self, to: str | int) -> None:
        """Move the head to a turn's id or number, to a checkpoint, or with -N back by N turns. Nothing is deleted."""
        self._post("sessions/rewind", {"to": to})

    def _get(self, route: str, **query: object) -> Any:
        return self._once_started(lambda: self._connection.get(route, session=self.name, **query))

    def _post(self, route: str, body: Fields) -> Any:
        return self._once_started(lambda: self._connection.post(route, body, session=self.name))

    def _once_started(self, request: Callable[[], Any]) -> Any:
        """Make a request. If the session is missing and was to be created, start it and ask again."""
        try:
            return request()
        except NotFound:
            if not self._create:
                raise
        with suppress(BadInput):  # Another machine may have started it meanwhile.
            self._connection.post("sessions", {"name": self.name})
        return request()

    def _added(self, receipt: Fields) -> list[Turn]:
        """Return the turns that a write added. Its receipt has only their ids, since the server keeps receipts."""
        ids = receipt["ids"]
        if not ids:
            return []
        found = self._connection.get(f"unfold/{fold_handle(ids[-1], len(ids))}", all=True)
        return [as_turn(line) for line in found["turns"]]


def _as_lines(messages: Iterable[Message], metadata: Metadata | None) -> list[Fields]:
    return [write_message(attached(message, metadata)) for message in messages]
