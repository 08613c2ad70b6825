"""Making a session of messages that another tool keeps as a tree, with a head that points at one of them."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from foldmem.core.ids import id_from_source
from foldmem.core.records import SessionInfo, SessionState
from foldmem.core.turns import Message, Turn
from foldmem.readers.foreign import FollowedSession


class Tree:
    """One session's turns. Branches that the head has left are kept too, as after a rewind."""

    def __init__(self, session: str) -> None:
        self.session = session
        self.turns: list[Turn] = []
        self._last_turn_of: dict[str, str | None] = {}  # By node. For one without turns, that of the nearest above.

    def __contains__(self, node: str) -> bool:
        return node in self._last_turn_of

    def add(self, node: str, parent: object, at: datetime, messages: Iterable[Message]) -> None:
        """Add a node's messages, each the child of the one before. If its parent is missing, it follows the last."""
        if node in self:
            return
        previous = self._last_turn(str(parent)) if parent else None
        for index, message in enumerate(messages):
            turn_id = id_from_source(self.session, f"{node} {index}")
            self.turns.append(Turn(turn_id, self.session, at, message, previous))
            previous = turn_id
        self._last_turn_of[node] = previous

    def records(self, head: str, title: str = "", host: str | None = None) -> Iterator[SessionInfo | Turn]:
        """Yield the session, with its head at this node, and then its turns. With no turns, yield nothing.

        A session that was exported from a `host` has ended, since nobody can resume it here.
        """
        if self.turns:
            times = [turn.at for turn in self.turns]
            state: SessionState = "ended" if host else "open"
            last_turn = self._last_turn(head) or self.turns[-1].id
            yield FollowedSession(self.session, min(times), max(times), title, state, host, head=last_turn)
            yield from self.turns

    def _last_turn(self, node: str) -> str | None:
        if node in self:
            return self._last_turn_of[node]
        return self.turns[-1].id if self.turns else None
