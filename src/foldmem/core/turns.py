"""Messages, and the turns that they become in the log."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

Role = Literal["user", "assistant", "system", "tool"]
Removal = Literal["erased", "pruned"]

# Priorities: the order in which turns leave the window.
FOLDS_FIRST, ORDINARY, UNFOLDED, NEVER_FOLDS = range(4)


class ToolCall(NamedTuple):
    id: str
    name: str
    input: Any  # Any JSON value.


class Thinking(NamedTuple):
    """A block of reasoning. One that the provider encrypted has a signature and no text."""

    text: str
    signature: str = ""
    encrypted: bool = False


class Attachment(NamedTuple):
    """An image or other binary content: its bytes, or else where it is."""

    media_type: str
    data: bytes = b""
    url: str = ""


class Message(NamedTuple):
    """What was said, apart from its place in the log."""

    role: Role
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    is_error: bool = False
    thinking: tuple[Thinking, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    speaker: str | None = None
    meta: dict[str, Any] | None = None  # Whatever else the source recorded.

    def texts(self) -> Iterator[str]:
        """Every piece of prose or code in the message, in the order of reading."""
        yield self.text
        for call in self.tool_calls:
            yield from strings(call.input)
        for thought in self.thinking:
            yield thought.text

    @property
    def may_propose(self) -> bool:
        """Whether it is worth loading the curator to look for memory blocks."""
        text = self.text.lower() if self.role == "assistant" else ""
        return "<memory_update" in text or "memory events" in text

    def stub(self, removal: Removal) -> "Message":
        """What stays when the content goes: enough to keep calls paired with their results."""
        calls = tuple(ToolCall(call.id, call.name, {}) for call in self.tool_calls)
        return Message(self.role, f"[{removal}]", calls, self.tool_call_id)


class Turn(NamedTuple):
    """One message in the log, verbatim."""

    id: str
    session: str  # Where it was first said. A fork shares it.
    at: datetime
    message: Message
    parent: str | None = None
    number: int = 1  # Its place on its path, from 1.
    priority: int = ORDINARY
    removal: Removal | None = None

    @property
    def role(self) -> Role:
        return self.message.role

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def speaker(self) -> str | None:
        return self.message.speaker

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return self.message.tool_calls

    @property
    def tool_call_id(self) -> str | None:
        return self.message.tool_call_id

    @property
    def thinking(self) -> tuple[Thinking, ...]:
        return self.message.thinking

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return self.message.attachments


def strings(value: object) -> Iterator[str]:
    """The strings among the values of a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
