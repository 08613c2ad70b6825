"""Record an agent's turns in its session, and count the replies and the usage of its current run."""

import asyncio
from pathlib import Path
from typing import Any

from foldmem.agent.bus import Bus, preview
from foldmem.agent.events import Event, Faulted, Settled, Spent, Stop, Stored, Usage
from foldmem.conversation import lifecycle, validation
from foldmem.conversation.append import NewTurn, append, submit_memory_blocks
from foldmem.core.models import Model
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line, well_formed
from foldmem.core.times import now
from foldmem.core.turns import Message, Turn
from foldmem.formats.memory_blocks import without_blocks
from foldmem.integrations.tools import READING_TOOLS
from foldmem.machine.repository import Project
from foldmem.store import sessions, turns, working_folders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

AGENT_NAME = "foldmem"  # Who proposed a fact, when this agent did.
MAX_TURNS_SEARCHED = 100  # How far back a resumed session is searched for its last reply.

# A session's goal is the start of its first message. More is redacted than kept, so that no secret is cut in two first.
GOAL_CHARS = 200
GOAL_REDACTED_CHARS = 3_000


class Recorder:
    """Writes one agent's turns to its session, and announces each on the agent's bus.

    With no `session`, it names a new one. A sub-agent gives its parent's session as `parent`. `last_model` is the model
    of the last reply in a session that is resumed. `replies` and `run_usage` count the current run,
    and `session_replies` and `session_usage` all runs.
    """

    def __init__(
        self, namespace: OpenNamespace, session: str | None, parent: str | None, workspace: Path, bus: Bus
    ) -> None:
        self.session = lifecycle.fresh_name() if session is None else session
        self._namespace = namespace
        self._parent = parent
        self._workspace = workspace
        self._bus = bus

        last_reply = self._meta_of_last_reply()
        self.last_model: str | None = last_reply.get("model")
        self.session_usage = Usage(**last_reply.get("session_usage", {}))
        self.session_replies: int = last_reply.get("session_replies", 0)
        self.begin_run()
        bus.subscribe(self._count_usage)

    def begin_run(self) -> None:
        """Start counting a new run."""
        self.replies = 0
        self.run_usage = Usage()
        self._last_reply_text = ""

    def awaits_reply(self) -> bool:
        """Return whether the session has turns, and stops short of a final answer."""
        latest = self._latest_turns(1)
        return bool(latest) and not is_final_answer(latest[0])

    def store(self, message: Message) -> Turn:
        """Append a message to the session, and return its turn.

        The first message starts the session, so that a run which cannot begin leaves none behind.
        """
        session = self.session if self._find_session() else self._new_session(message)
        (turn,) = append(self._namespace, session, [NewTurn(message)])
        if isinstance(session, SessionInfo):
            with self._namespace.write():  # Its tools take paths from there, and the index needs them from the root.
                working_folders.save(self._namespace, self.session, str(self._workspace))
        self._bus.emit(Stored(id=turn.id, role=turn.role, text=preview(turn.text)))
        return turn

    async def store_reply(self, reply: Message, second_opinion: Model | None) -> Turn:
        """Append a model's reply and count it. Unless this is a sub-agent, give its memory blocks to the curator."""
        self.session_replies += 1
        meta = {**(reply.meta or {}), "session_usage": self.session_usage.model_dump()}
        meta["session_replies"] = self.session_replies
        recall_ids = [call.id for call in reply.tool_calls if call.name in READING_TOOLS]
        if recall_ids:
            meta["recalls"] = recall_ids  # This keeps searches of memory out of the index.
        turn = self.store(reply._replace(meta=meta))
        self._record_model(meta["model"])
        self.replies += 1
        self._last_reply_text = well_formed(without_blocks(turn.text)).strip()

        if turn.message.may_propose and not self._parent:
            # The curator may wait for a model. So it runs in a thread, and only now that the turn has been announced.
            await asyncio.to_thread(submit_memory_blocks, self._namespace, [turn], AGENT_NAME, second_opinion)
        return turn

    def result(self, stop: Stop, error: str | None, denied: list[str]) -> Settled | Faulted:
        """Return the result of the current run, which has ended."""
        result_class = Faulted if error else Settled
        return result_class(
            text=self._last_reply_text,
            stop=stop,
            session=self.session,
            turns=self.replies,
            usage=self.run_usage,
            session_usage=self.session_usage,
            error=error,
            denied=denied,
        )

    def _count_usage(self, event: Event) -> None:
        if isinstance(event, Spent):
            self.run_usage += event.usage
            self.session_usage += event.usage

    def _new_session(self, first_message: Message) -> SessionInfo:
        redacted = validation.checked_label(self._namespace, first_message.text[:GOAL_REDACTED_CHARS], "goal")
        goal = one_line(redacted, GOAL_CHARS)
        owner = self._namespace.owner
        branch = owner.branch if isinstance(owner, Project) else None
        return SessionInfo(self.session, now(), now(), goal, branch=branch, parent=self._parent)

    def _record_model(self, model: str) -> None:
        """Make this the session's model, unless it is already."""
        session = self._find_session()
        if session and session.info.model != model:
            with self._namespace.write():
                sessions.update_details(self._namespace, session.row, model, None, None, None)

    def _meta_of_last_reply(self) -> dict[str, Any]:
        """Return the `meta` of the last reply that this class stored in the session, or {} if there is none."""
        for turn in reversed(self._latest_turns(MAX_TURNS_SEARCHED)):
            meta = turn.message.meta or {}
            if "session_usage" in meta:
                return meta
        return {}

    def _latest_turns(self, count: int) -> list[Turn]:
        with self._namespace.read():
            session = sessions.find(self._namespace, self.session)
            if session is None:
                return []
            rows = turns.path(self._namespace, session.position, session.position.number - count)
            return turns.load(self._namespace, rows)

    def _find_session(self) -> SessionRow | None:
        with self._namespace.read():
            return sessions.find(self._namespace, self.session)


def is_final_answer(turn: Turn) -> bool:
    """Return whether the turn is a reply that calls no tool."""
    return turn.role == "assistant" and not turn.tool_calls
