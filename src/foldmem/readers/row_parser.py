"""What the parsers of row-by-row transcripts have in common."""

import os
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import ClassVar

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.times import from_micros, to_micros
from foldmem.core.turns import Message, Role
from foldmem.messages.parse import read_message
from foldmem.readers.base import Batch, SessionDetails
from foldmem.readers.lenient import listed, moment, name, string
from foldmem.readers.reply_buffer import Thread, joined

_REMEMBERED = ("parent", "folder", "branch", "model", "context_size", "used_tokens")


class Parser(ABC):
    """`state` goes into the cursor, so it holds no conversation text. Copies are shallow: replace its values whole."""

    host: ClassVar[str]

    def __init__(self, path: str, state: Fields) -> None:
        self.path, self.state = path, state
        self.stem = name(os.path.splitext(os.path.basename(path))[0]) or self.host
        self.title: str | None = None
        self.unknown: Counter[str] = Counter()
        self.threads: defaultdict[str, Thread] = defaultdict(Thread)
        self._given: set[str | None] = set()

    @abstractmethod
    def parse(self, row: Fields) -> None: ...

    def feed(self, row: Fields) -> None:
        try:
            self.parse(row)
        except (BadInput, RecursionError):
            self.count("malformed row")

    @property
    def session(self) -> str:
        return string(self.state.get("session")) or self.stem

    @property
    def thread(self) -> Thread:
        return self.threads[self.session]

    @property
    def is_settled(self) -> bool:
        """Whether `state` is all there is to know about the rows so far."""
        return not any(thread.reply for thread in self.threads.values())

    def note(self, **facts: object) -> None:
        self.state.update((key, value) for key, value in facts.items() if value)

    def note_time(self, value: object) -> None:
        """A row without a time has that of the row before it."""
        if at := moment(value):
            self.state["at"] = to_micros(at)

    def count(self, kind: object) -> None:
        self.unknown[name(kind) or "row without a type"] += 1

    def said(self, message: Message, source_id: str, session: str | None = None) -> IncomingMessage:
        at = self.state["at"] if "at" in self.state else os.stat(self.path).st_mtime_ns // 1000
        return IncomingMessage(session or self.session, message, from_micros(at), source_id)

    def message(self, role: Role, content: object) -> Message:
        """Blocks in OpenAI's or Anthropic's shape. One that is broken does not take the others with it."""
        whole = Message(role, "")
        for block in listed(content):
            try:
                whole = joined(whole, read_message({"role": role, "content": [block]})[0])
            except BadInput:
                self.count("malformed block")
        return whole if role == "assistant" else whole._replace(tool_calls=())

    def close(self) -> None:
        for thread in self.threads.values():
            thread.close()

    def discard(self) -> None:
        """Drop what an earlier read has given already."""
        self.unknown.clear()
        for thread in self.threads.values():
            thread.done.clear()

    def readings(self, before: str, after: str) -> Iterator[Batch]:
        """The turns finished since the last call. Only the last Reading moves the cursor."""
        said = {session: self._take(thread) for session, thread in self.threads.items()}
        own = said.pop(self.session, [])
        facts = {key: self.state[key] for key in _REMEMBERED if key in self.state}
        chat = SessionDetails(self.host, self.session, title=self.title, **facts)
        for session in filter(said.get, said):
            yield Batch(
                SessionDetails(self.host, session, chat.session, chat.folder, chat.branch), said[session], before, {}
            )
        if own or any(said.values()) or "session" in self.state:
            yield Batch(chat, own, after, dict(self.unknown))
            self.unknown.clear()

    def _take(self, thread: Thread) -> list[IncomingMessage]:
        new = []
        for said in thread.done:
            if said.source_id not in self._given:
                self._given.add(said.source_id)
                new.append(said)
        thread.done = []
        return new
