"""An agent's session in the log, and the tally of its current run."""

import asyncio
import mimetypes
from collections.abc import Sequence
from pathlib import Path

from foldmem.agent.calls import shown
from foldmem.agent.client import Answer
from foldmem.agent.events import Bus, Event, Faulted, Settled, Spent, Stop, Stored, Usage
from foldmem.agent.shared import Crew
from foldmem.agent.side_tasks import Aides
from foldmem.conversation import lifecycle, validation
from foldmem.conversation.append import capture
from foldmem.core.errors import BadInput
from foldmem.core.fields import IncomingMessage
from foldmem.core.limits import MB, TURN_BYTES
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line, well_formed
from foldmem.core.times import now
from foldmem.core.turns import Attachment, Message, Turn
from foldmem.facts.curator import submit_blocks
from foldmem.formats.memory_blocks import without_blocks
from foldmem.integrations.tools import READING_TOOLS
from foldmem.machine.repository import Project
from foldmem.messages.text import fenced
from foldmem.store import sessions, turns


class Journal:
    def __init__(self, crew: Crew, session: str | None, parent: str | None, bus: Bus) -> None:
        self.namespace, self._crew, self._parent, self._bus = crew.namespace, crew, parent, bus
        self.session = lifecycle.fresh_name() if session is None else session
        recorded = (turn.message.meta or {} for turn in reversed(self._recent(100)))
        last = next((meta for meta in recorded if "session_usage" in meta), {})
        self.model: str | None = last.get("model")  # That of the last reply, in a session that is resumed.
        self._in_session = Usage(**last.get("session_usage", {}))
        self.begin_run()
        bus.subscribe(self._count)

    def begin_run(self) -> None:
        self.replies, self.used, self._text = 0, Usage(), ""

    def awaits_reply(self) -> bool:
        return any(turn.role != "assistant" or turn.tool_calls for turn in self._recent(1))

    def store(self, message: Message) -> Turn:
        with self.namespace.write():
            if not sessions.find(
                self.namespace, self.session
            ):  # Not before, so that a run that cannot start leaves none.
                goal = one_line(validation.label(self.namespace, message.text[:3_000], "goal"), 200)
                branch = self.namespace.owner.branch if isinstance(self.namespace.owner, Project) else None
                lifecycle.start(
                    self.namespace, SessionInfo(self.session, now(), now(), goal, branch=branch, parent=self._parent)
                )
            (turn,) = capture(self.namespace, self.session, [IncomingMessage(self.session, message)])
            if model := (message.meta or {}).get("model"):
                sessions.describe(
                    self.namespace, sessions.get(self.namespace, self.session).row, model, None, None, None
                )
        self._bus.emit(Stored(id=turn.id, role=turn.role, text=shown(turn.text)))
        return turn

    async def store_reply(self, answer: Answer, aides: Aides) -> Turn:
        meta = (answer.message.meta or {}) | {"session_usage": self._in_session.model_dump()}
        if recalls := [call.id for call in answer.message.tool_calls if call.name in READING_TOOLS]:
            meta["recalls"] = recalls  # They are not indexed.
        turn = self.store(answer.message._replace(meta=meta))
        self.replies += 1
        self._text = well_formed(without_blocks(turn.text)).strip()
        if turn.message.may_propose and not self._parent:
            await asyncio.to_thread(submit_blocks, self.namespace, [turn], "foldmem", aides.second_opinion)
        return turn

    def result(self, stop: Stop, error: str | None) -> Settled | Faulted:
        tally = {"turns": self.replies, "usage": self.used, "session_usage": self._in_session}
        kind = Faulted if error else Settled
        return kind.model_validate({"text": self._text, "stop": stop, "session": self.session, "error": error} | tally)

    def _count(self, event: Event) -> None:
        if isinstance(event, Spent):
            self.used += event.usage
            self._in_session += event.usage

    def _recent(self, count: int) -> list[Turn]:
        with self.namespace.read():
            head = sessions.find(self.namespace, self.session)
            return (
                turns.load(self.namespace, turns.path(self.namespace, head.position, head.position.number - count))
                if head
                else []
            )


def request_of(text: str, files: Sequence[str | Path], *, is_generated: bool) -> Message:
    """Images and PDFs are attached. Other files go in code blocks, so their words never count as the user's."""
    texts, attachments = [text], []
    for path in map(Path, files):
        kind = mimetypes.guess_type(path)[0] or ""
        try:
            with path.open("rb") as file:
                data = file.read(TURN_BYTES + 1)  # A pipe has no size to ask for.
            if len(data) > TURN_BYTES:
                raise BadInput(f"{path} is over the limit of {TURN_BYTES // MB} MB for a turn.")
            if kind in ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"):
                attachments.append(Attachment(kind, data))
            else:
                content = data.decode("utf-8-sig").replace("\r\n", "\n")
                texts.append(f"The file {one_line(str(path), 300)}:\n{fenced(content)}")
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise BadInput(f"{path} is not UTF-8 text, an image or a PDF.") from None
    meta = {"generated": True} if is_generated else None
    return Message("user", "\n\n".join(filter(None, texts)), attachments=tuple(attachments), meta=meta)
