"""`Session`, the public class through which a program captures turns and takes windows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from foldmem.conversation import budgets, lifecycle, validation
from foldmem.conversation.append import NewTurn, append
from foldmem.core.errors import BadInput
from foldmem.core.fields import as_fields, as_role
from foldmem.core.metadata import Metadata, attached
from foldmem.core.records import Checkpoint, SessionInfo
from foldmem.core.text import quoted
from foldmem.core.times import now, parse_time
from foldmem.core.turns import ORDINARY, Message, Turn
from foldmem.messages import parse
from foldmem.store import checkpoints, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.policy import Policy

if TYPE_CHECKING:
    from foldmem.conversation.usage import SentWindow
    from foldmem.core.facts import Work
    from foldmem.core.reports import Resumed, Unfolded
    from foldmem.window.render import Window


class Session:
    """One conversation in a namespace. Get one from `Memory.start` or `Memory.session`.

    All of a session's state is in the store, so any number of these objects, in any process, may work on one session.
    """

    def __init__(self, namespace: OpenNamespace, name: str) -> None:
        self._namespace = namespace
        self.name = name
        self._sent: SentWindow | None = None  # The latest window, until the next turn is added.

    def __repr__(self) -> str:
        return f"Session({self.name!r})"

    @property
    def info(self) -> SessionInfo:
        """The session's goal, state, size and other details, as the store has them now."""
        with self._namespace.read():
            return self._row().info

    @property
    def metadata(self) -> Metadata:
        """The dictionary that the session was started with."""
        from foldmem.recall.metadata import of_sessions

        with self._namespace.read():
            return of_sessions(self._namespace).get(self.name, {})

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
        metadata: Metadata | None = None,
    ) -> Turn:
        """Add a turn and return it. It is on disk when this returns.

        A tool call is `{"id", "name", "input"}`, or in OpenAI's shape. A tool's result gives its `tool_call_id`.
        Turns of a lower `priority` are folded first: 0 is the lowest, and 3 is never folded.
        `metadata` is a small dictionary of your own, which a search can filter on.
        """
        calls = parse.tool_calls([as_fields(call, "a tool call") for call in tool_calls or ()])
        message = attached(Message(as_role(role), text, calls, tool_call_id, speaker=speaker), metadata)
        [turn] = self._append(
            [NewTurn(message, parse_time(at, self._namespace.settings.zone) if at else None, priority)]
        )
        return turn

    def extend(self, messages: Iterable[object], *, metadata: Metadata | None = None) -> list[Turn]:
        """Add messages, all of them or none, and return their turns.

        They may be in the shape of OpenAI's Chat or Responses, of Anthropic or of Gemini, as dicts or an SDK's objects.
        Those that a window added, such as the pins and the map of folds, are left out. Give a provider's whole
        response in place of its message, and later windows learn from its usage how that model counts.
        """
        from foldmem.conversation import usage

        parsed = [attached(message, metadata) for message in parse.read_messages(messages)]
        if self._sent:
            parsed = usage.with_estimate_of(self._sent, parsed)
        added = self._append([NewTurn(message) for message in parsed])
        usage.adopt_model(self._namespace, self.name, [turn.message for turn in added])
        return added

    def mirror(self, history: Iterable[object], *, metadata: Metadata | None = None) -> list[Turn]:
        """Take the history that you keep yourself, store only what is new in it, and return those turns.

        It takes the shapes that `extend` does, without the system prompt. If the history was edited, the session
        follows it, and the turns that it leaves stay as a branch with a checkpoint at its end.
        """
        from foldmem.conversation import resent, trail

        parsed = [attached(message, metadata) for message in trail.read_history(history)]
        self._sent = None
        return resent.mirror(self._namespace, self.name, parsed)

    def window(
        self,
        budget: int | None = None,
        *,
        system: str = "",
        tools: Sequence[object] = (),
        counter: Callable[[str], int] | None = None,
    ) -> "Window":
        """Return the messages for the next request, folded as needed to fit `budget` tokens.

        `system` becomes the first message. `tools` are only counted against the budget. Tokens are estimated for the
        session's model, unless you give a `counter`: a function from a text to its number of tokens.
        """
        if not isinstance(system, str | None):
            raise BadInput(f"system is {quoted(system)}. Give it as one text.")
        return self._window(self._policy(budget, counter), system=system, tools=tools)

    def fold(
        self, target: int | None = None, *, budget: int | None = None, counter: Callable[[str], int] | None = None
    ) -> "Window":
        """Fold now, down to `target` tokens or as near as may be, and return the window.

        The default target is as far down as an automatic fold goes. `budget` and `counter` are as for `window`.
        """
        policy = self._policy(budget, counter)
        if target is None:
            target = int(policy.fold_to * policy.budget)
        elif target < 0:
            raise BadInput(f"the target is {quoted(target)}. Use 0 or more tokens.")
        return self._window(policy, target=target)

    def unfold(self, handle: str | None = None, *, query: str | None = None) -> "Unfolded":
        """Put the turns behind a handle, or those that best match a query, back into the window, and return them.

        A fold that is longer than a page gives the folds inside it instead. To read without changing the window,
        use `Memory.unfold` or `Memory.peek`.
        """
        from foldmem.conversation import unfold

        if handle is not None and query is None:
            return unfold.by_handle(self._namespace, handle, self.name)
        if query is not None and handle is None:
            return unfold.by_query(self._namespace, query, self.name)
        raise BadInput("give either a handle or a query to unfold.")

    def turns(self, last: int | None = None) -> list[Turn]:
        """Return the session's turns, oldest first: all of them, or only the `last` so many."""
        with self._namespace.read():
            head = self._row().position
            skipped = 0 if last is None else max(0, head.number - last)
            return turns.load(self._namespace, turns.path(self._namespace, head, skipped))

    def checkpoint(self, reason: str = "") -> Checkpoint:
        """Save the session's present position, to rewind to or fork from later."""
        reason = validation.checked_label(self._namespace, reason, "reason")
        with self._namespace.write():
            return lifecycle.checkpoint(self._namespace, self._row(), reason)

    def checkpoints(self) -> list[Checkpoint]:
        """Return the session's checkpoints, oldest first."""
        with self._namespace.read():
            return checkpoints.listing(self._namespace, self.name)

    def work(self, at: datetime | None = None) -> "Work":
        """Return the open tasks, the decisions and this session's errors, as they stand now or stood `at` a time."""
        from foldmem.facts.entries import work_at

        with self._namespace.read():
            return work_at(self._namespace, self.name, parse_time(at, self._namespace.settings.zone) if at else now())

    def fork(self, name: str | None = None, *, at: str | int | None = None) -> "Session":
        """Start a new session that shares this one's turns, and return it.

        It shares all of them, or those up to `at`: a turn's id or number, a checkpoint's id, or -N for N turns back.
        """
        if name is None:
            name = lifecycle.fresh_name()
        with self._namespace.write():
            forked = lifecycle.fork(self._namespace, self._row(), name, at)
        return Session(self._namespace, forked.info.name)

    def rewind(self, to: str | int) -> None:
        """Move the head to a turn's id or number, to a checkpoint, or with -N back by N turns. Nothing is deleted."""
        with self._namespace.write():
            lifecycle.rewind(self._namespace, self._row(), to)

    def end(self) -> None:
        """Mark the session as ended. Its turns stay, and adding another opens it again."""
        with self._namespace.write():
            lifecycle.set_state(self._namespace, self._row(), "ended")

    def resume(self) -> "Resumed":
        """Open the session again, make it the current one, and return where it stood."""
        from foldmem.conversation.resume import resume

        with self._namespace.write():
            return resume(self._namespace, self._row())

    def _row(self) -> sessions.SessionRow:
        return sessions.get(self._namespace, self.name)

    def _append(self, new_turns: list[NewTurn]) -> list[Turn]:
        added = append(self._namespace, self.name, new_turns, proposer="assistant", fold=True)
        self._sent = None
        return added

    def _policy(self, budget: int | None, counter: Callable[[str], int] | None) -> Policy:
        info = self.info
        settings = self._namespace.settings
        model, _ = budgets.model_of(info, settings)
        return budgets.policy_for(info, settings, budget, budgets.tokenizer_for(model, counter))

    def _window(
        self,
        policy: Policy,
        *,
        system: str = "",
        tools: Sequence[object] = (),
        target: int | None = None,
    ) -> "Window":
        from foldmem.conversation import usage, windows

        window = windows.arrange(self._namespace, self.name, policy, system=system, tools=tools, target=target).window
        self._sent = usage.SentWindow(window.parts, tools, policy.counter.tokenizer)
        return window
