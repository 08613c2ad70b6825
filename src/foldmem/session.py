"""A session: capture turns into it, and take windows from it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from foldmem.conversation import budgets, lifecycle, validation
from foldmem.conversation.append import capture
from foldmem.core.errors import BadInput
from foldmem.core.fields import IncomingMessage, as_fields, as_role, located
from foldmem.core.frames import without_frames
from foldmem.core.records import Checkpoint, SessionInfo
from foldmem.core.text import quoted
from foldmem.core.times import now, parse_time
from foldmem.core.turns import ORDINARY, Message, Turn
from foldmem.messages import parse as shapes
from foldmem.store import checkpoints, sessions, turns
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.core.facts import Work
    from foldmem.core.reports import Resumed, Unfolded
    from foldmem.window.render import Window


class Session:
    """Get one from `Memory.start` or `Memory.session`. It holds no state, so any number may share a name."""

    def __init__(self, namespace: OpenNamespace, name: str) -> None:
        self._namespace = namespace
        self.name = name

    def __repr__(self) -> str:
        return f"Session({self.name!r})"

    @property
    def info(self) -> SessionInfo:
        with self._namespace.read():
            return self._head().info

    def capture(
        self,
        role: str,
        text: str,
        *,
        tool_calls: Iterable[Mapping[str, Any]] | None = (),
        tool_call_id: str | None = None,
        speaker: str | None = None,
        priority: int = ORDINARY,
        at: datetime | None = None,
    ) -> Turn:
        """Add a turn. It is on disk when this returns. A call is `{"id", "name", "input"}`, or in OpenAI's shape."""
        calls = shapes.tool_calls([as_fields(call, "a tool call") for call in tool_calls or ()])
        message = Message(as_role(role), text, calls, tool_call_id, speaker=speaker)
        return self._append([IncomingMessage(self.name, message, parse_time(at) if at else None, priority=priority)])[0]

    def extend(self, messages: Iterable[Mapping[str, Any]]) -> list[Turn]:
        """Add messages in OpenAI's or Anthropic's shape: all of them, or none. The pins and the map are left out."""
        spoken = []
        for number, value in enumerate(messages, 1):
            with located(f"message {number}"):
                spoken += [
                    IncomingMessage(self.name, message)
                    for message in shapes.read_message(value)
                    if not _is_ours(message)
                ]
        return self._append(spoken)

    def window(self, budget: int | None = None, *, system: str = "", tools: Sequence[object] = ()) -> "Window":
        """The messages for the next request, folded as needed. `system` leads them; `tools` are only counted."""
        from foldmem.conversation import windows

        if not isinstance(system, str | None):
            raise BadInput(f"system is {quoted(system)}. Give it as one text.")
        policy = budgets.policy_for(self.info, self._namespace.settings, budget)
        return windows.window(self._namespace, self.name, policy, system=system, tools=tools)

    def fold(self, target: int | None = None, *, budget: int | None = None) -> "Window":
        """Fold now, down to `target` tokens or as near as may be. The default is as far as an automatic fold goes."""
        from foldmem.conversation import windows

        policy = budgets.policy_for(self.info, self._namespace.settings, budget)
        if target is not None and target < 0:
            raise BadInput(f"the target is {quoted(target)}. Use 0 or more tokens.")
        usual = int(policy.fold_to * policy.budget)
        return windows.window(self._namespace, self.name, policy, target=usual if target is None else target)

    def unfold(self, handle: str | None = None, *, query: str | None = None) -> "Unfolded":
        """Put turns back into the window. A fold that is longer than a page gives the folds inside it instead."""
        from foldmem.conversation import unfold

        if handle is not None and query is None:
            return unfold.by_handle(self._namespace, handle, self.name)
        if query is not None and handle is None:
            return unfold.by_query(self._namespace, query, self.name)
        raise BadInput("give either a handle or a query to unfold.")

    def turns(self, last: int | None = None) -> list[Turn]:
        """The session's turns, oldest first: all, or the `last` so many."""
        with self._namespace.read():
            place = self._head().position
            after = 0 if last is None else max(0, place.number - last)
            return turns.load(self._namespace, turns.path(self._namespace, place, after))

    def checkpoint(self, reason: str = "") -> Checkpoint:
        """Save this place, to rewind to or fork from."""
        with self._namespace.write():
            return lifecycle.checkpoint(
                self._namespace, self._head(), validation.label(self._namespace, reason, "reason")
            )

    def checkpoints(self) -> list[Checkpoint]:
        with self._namespace.read():
            return checkpoints.listing(self._namespace, self.name)

    def work(self, at: datetime | None = None) -> "Work":
        """Open tasks, decisions and this session's errors: now, or at a checkpoint's time."""
        from foldmem.facts.entries import work_at

        with self._namespace.read():
            return work_at(self._namespace, self.name, parse_time(at) if at else now())

    def fork(self, name: str | None = None, *, at: str | int | None = None) -> "Session":
        """A new session that shares this one's turns, up to its head or to `at`, which is as in `rewind`."""
        with self._namespace.write():
            forked = lifecycle.fork(self._namespace, self._head(), lifecycle.fresh_name() if name is None else name, at)
        return Session(self._namespace, forked.info.name)

    def rewind(self, to: str | int) -> None:
        """Move the head to a turn's id or number, to a checkpoint, or with -N back by N turns. Nothing is deleted."""
        with self._namespace.write():
            lifecycle.rewind(self._namespace, self._head(), to)

    def end(self) -> None:
        with self._namespace.write():
            lifecycle.set_state(self._namespace, self._head(), "ended")

    def resume(self) -> "Resumed":
        """Open the session again, make it the current one, and say where it stood."""
        from foldmem.conversation.resume import resume

        with self._namespace.write():
            return resume(self._namespace, self._head())

    def _head(self) -> sessions.SessionRow:
        return sessions.get(self._namespace, self.name)

    def _append(self, spoken: list[IncomingMessage]) -> list[Turn]:
        stored = capture(self._namespace, self.name, spoken)
        if proposing := [turn for turn in stored if turn.message.may_propose]:
            from foldmem.facts.curator import submit_blocks

            submit_blocks(self._namespace, proposing, "assistant")
        budgets.fold_if_due(self._namespace, self.name)
        return stored


def _is_ours(message: Message) -> bool:
    return message.role in ("system", "user") and bool(message.text) and not without_frames(message.text)
