"""The base class for parsing a transcript one row at a time, in a way that can stop and resume."""

import os
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.times import from_micros, to_micros
from foldmem.core.turns import Message, Role
from foldmem.messages.parse import read_message
from foldmem.readers import large_outputs
from foldmem.readers.base import MISSING_OUTPUT, Batch, Rewinds, SessionDetails
from foldmem.readers.content import joined
from foldmem.readers.lenient import listed, short_name, string, timestamp
from foldmem.readers.reply_buffer import ReplyBuffer
from foldmem.readers.trail import Trail

_DETAILS_IN_STATE = frozenset(SessionDetails._fields) - {"host", "session", "title"}
_COUNTERS = ("rows", "items")  # The keys in `state` of the counts that parsers make ids from.


class RowParser(ABC):
    """Turns rows into batches. A subclass names its `host`, and in `parse` adds each row's messages to `buffer`.

    `state` is all that the parser remembers between two reads. It is saved in the cursor, so it must hold no
    conversation text, and its keys must not be renamed. It is copied shallowly: replace a value, never change one.
    """

    host: ClassVar[str]

    def __init__(self, path: str, state: Fields) -> None:
        self.path = path
        self.state = state
        self.file_stem = short_name(os.path.splitext(os.path.basename(path))[0]) or self.host
        self.title: str | None = None
        self.buffers: defaultdict[str, ReplyBuffer] = defaultdict(ReplyBuffer)  # By session: a file can hold several.
        self.trail = Trail()  # Of the main session. Only a subclass whose host can rewind moves it.
        self.bytes_beside = 0  # How much has been read from other files than the transcript.
        self._late_usage: dict[str, Fields] = {}
        self._unknown: Counter[str] = Counter()
        self._returned_ids: set[str | None] = set()

    @abstractmethod
    def parse(self, row: Fields) -> None:
        """Take in one row. Raising BadInput counts the row as malformed, and the rest are still read."""

    @property
    def session(self) -> str:
        """Return the name of the file's main session: the one that was remembered, or else the file's own."""
        return string(self.state.get("session")) or self.file_stem

    @property
    def buffer(self) -> ReplyBuffer:
        """Return the main session's buffer."""
        return self.buffers[self.session]

    def remember(self, **values: object) -> None:
        """Put each value that is not empty in `state`. One named like a field of SessionDetails is reported as that."""
        for key, value in values.items():
            if value:
                self.state[key] = value

    def remember_time(self, value: object) -> None:
        """Give this time to the messages that follow, if it is one. A row without a time has that of the row before."""
        at = timestamp(value)
        if at:
            self.state["at"] = to_micros(at)

    def count_unknown(self, kind: object) -> None:
        """Count a row of this kind as one that could not be read."""
        self._unknown[short_name(kind) or "row without a type"] += 1

    def report_usage(self, source_id: str, usage: Fields) -> None:
        """Give token counts to a reply that is finished, and may have been returned by an earlier read."""
        self._late_usage[source_id] = usage

    def with_whole_output(self, result: Message, folders: Callable[[], Iterable[str]]) -> Message:
        """Return a result with its whole text, if the host has put that in a file in one of these folders."""
        if not large_outputs.is_preview(result.text):
            return result
        for folder in folders():
            text = large_outputs.whole_output(result.text, folder)
            if text is not None:
                self.bytes_beside += len(text)
                return result._replace(text=text)
        self.count_unknown(MISSING_OUTPUT)
        return result

    def incoming(self, message: Message, source_id: str, session: str | None = None) -> IncomingMessage:
        """Return the message with its session, id and time. Until a row has given a time, it has the file's."""
        micros = self.state.get("at")
        if micros is None:
            micros = os.stat(self.path).st_mtime_ns // 1000
        if session in (None, self.session):
            self.trail.latest.source_ids.append(source_id)
        return IncomingMessage(session or self.session, message, from_micros(micros), source_id)

    def message(self, role: Role, blocks: object) -> Message:
        """Return the message made of these blocks, in OpenAI's or Anthropic's shape. A broken block is only counted."""
        whole = Message(role, "")
        for block in listed(blocks):
            try:
                whole = joined(whole, read_message({"role": role, "content": [block]})[0])
            except BadInput:
                self.count_unknown("malformed block")
        if role != "assistant":
            return whole._replace(tool_calls=())
        return whole

    def feed(self, row: Fields) -> None:
        """Parse a row, and count it if it is malformed."""
        try:
            self.parse(row)
        except (BadInput, RecursionError):
            self.count_unknown("malformed row")

    def feed_recovered(self, row: Fields) -> None:
        """Parse a row from a damaged line. An earlier release skipped it, so it must not move the ids of later ones."""
        before = {key: self.state.get(key, 0) for key in _COUNTERS}
        self.feed(row)
        self.state.update({key: count for key, count in before.items() if key in self.state})

    @property
    def can_resume(self) -> bool:
        """Return whether no reply is buffered, so that a new parser could go on from here with `state` alone."""
        return not any(buffer.reply for buffer in self.buffers.values())

    def finish_replies(self) -> None:
        """Take every buffered reply as whole."""
        for buffer in self.buffers.values():
            buffer.finish_reply()

    def drop_output(self) -> None:
        """Forget the turns and counts so far, because an earlier read has returned them."""
        self._unknown.clear()
        self._late_usage = {}
        for buffer in self.buffers.values():
            buffer.finished.clear()

    def batches(self, old_cursor: str, new_cursor: str, rewinds: Rewinds | None = None) -> Iterator[Batch]:
        """Yield the turns finished since the last call. The main session's come last, and alone move the cursor."""
        by_session = {session: self._take_finished(buffer) for session, buffer in self.buffers.items()}
        has_turns = any(by_session.values())
        main_turns = by_session.pop(self.session, [])
        remembered = {key: self.state[key] for key in _DETAILS_IN_STATE if key in self.state}
        main = SessionDetails(self.host, self.session, title=self.title, **remembered)
        for session, turns in by_session.items():
            if turns:
                subagent = SessionDetails(self.host, session, main.session, main.folder, main.branch)
                yield Batch(subagent, turns, old_cursor, {})
        if has_turns or "session" in self.state:
            yield Batch(main, main_turns, new_cursor, dict(self._unknown), rewinds, self._late_usage or None)
            self._unknown.clear()
            self._late_usage = {}

    def _take_finished(self, buffer: ReplyBuffer) -> list[IncomingMessage]:
        """Empty a buffer of its finished turns, and return them, less any that the host has repeated."""
        new = []
        for turn in buffer.finished:
            if turn.source_id not in self._returned_ids:
                self._returned_ids.add(turn.source_id)
                new.append(turn)
        buffer.finished = []
        return new
