"""Gathering the rows of one chat into turns.

A stored turn never changes, so a reply is held until the rows so far show it to be whole. That depends on the rows
alone, never on where a read stopped. Text that may be a final reply cannot wait: calls after it are the next turn.
"""

from foldmem.core.fields import IncomingMessage
from foldmem.core.turns import Message


class Thread:
    def __init__(self) -> None:
        self.done: list[IncomingMessage] = []
        self.reply: IncomingMessage | None = None
        self.unanswered: list[str] = []
        self._key = ""
        self._pieces: set[str | None] = set()
        self._results: list[IncomingMessage] = []

    def add(self, said: IncomingMessage) -> None:
        """A turn that is whole."""
        self.close()
        self.done.append(said)

    def add_piece(self, said: IncomingMessage, key: str, more: bool) -> None:
        """A part of the reply that `key` names. The first part gives the turn its id and time."""
        if key != self._key:
            self.close()
        if said.source_id in self._pieces:
            return
        self._key = key
        self._pieces.add(said.source_id)
        self.reply = self.reply._replace(message=joined(self.reply.message, said.message)) if self.reply else said
        self.unanswered += (call.id for call in said.message.tool_calls)
        if not more:
            self.close()

    def add_result(self, said: IncomingMessage) -> None:
        """Results wait for one another: a host runs the first call while the model is still writing the last."""
        self._results.append(said)
        self.unanswered = [call for call in self.unanswered if call != said.message.tool_call_id]
        if not self.unanswered:
            self.close()

    def withdraw(self, call_id: str) -> None:
        if self.reply:
            calls = tuple(call for call in self.reply.message.tool_calls if call.id != call_id)
            self.reply = self.reply._replace(message=self.reply.message._replace(tool_calls=calls))
        self.unanswered = [call for call in self.unanswered if call != call_id]
        if not self.unanswered:
            self.close()

    def close(self) -> None:
        if self.reply and has_content(self.reply.message):
            self.done.append(self.reply)
        self.done += self._results
        self.reply, self.unanswered, self._pieces, self._results = None, [], set(), []


def joined(first: Message, second: Message) -> Message:
    return first._replace(
        text="\n".join(filter(None, (first.text, second.text))),
        tool_calls=first.tool_calls + second.tool_calls,
        thinking=first.thinking + second.thinking,
        attachments=first.attachments + second.attachments,
        meta=(first.meta or {}) | (second.meta or {}) or None,
    )


def attributed(message: Message, is_task: bool, is_report: bool) -> Message:
    """A message in the user's name may be a sub-agent's task, or a report of the host's, which asks for nothing."""
    if is_report:
        return message._replace(role="system", meta={"generated": True})
    return message._replace(meta={"generated": True} if is_task else None)


def has_content(message: Message) -> bool:
    return bool(message.text.strip() or message.tool_calls or message.thinking or message.attachments)
