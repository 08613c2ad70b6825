"""Messages, and the turns that they become in the log."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

Role = Literal["user", "assistant", "system", "tool"]
Removal = Literal["erased", "pruned"]

# A turn's priority. Turns with a lower one leave the window first.
FOLDS_FIRST = 0
ORDINARY = 1
UNFOLDED = 2  # For turns that were brought back into the window on request.
NEVER_FOLDS = 3


class ToolCall(NamedTuple):
    """A model's request to run a tool.

    Attributes:
        id: The id that the result gives as its `tool_call_id`.
        name: The tool's name.
        input: The arguments. They are usually an object, but may be any JSON value.
    """

    id: str
    name: str
    input: Any


class Thinking(NamedTuple):
    """A block of a model's reasoning.

    Attributes:
        signature: Opaque data that the provider wants back with the block.
        encrypted: Whether the provider hid the reasoning. The block then has a signature and no text.
    """

    text: str
    signature: str = ""
    encrypted: bool = False


class Attachment(NamedTuple):
    """An image or other binary content in a message. It has either `data` or a `url`.

    Attributes:
        media_type: Such as `image/png`.
    """

    media_type: str
    data: bytes = b""
    url: str = ""


class Message(NamedTuple):
    """The content of a turn, in one shape for every provider.

    Attributes:
        tool_calls: The tools that an assistant's message calls.
        tool_call_id: For a tool's result, the id of the call that it answers.
        is_error: For a tool's result, whether the call was reported as failed.
        speaker: The name of whoever said it, where the role alone does not tell.
        meta: Whatever else the source recorded, as JSON values.
    """

    role: Role
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    is_error: bool = False
    thinking: tuple[Thinking, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    speaker: str | None = None
    meta: dict[str, Any] | None = None

    def texts(self) -> Iterator[str]:
        """Yield the message's text, then each string in its tool calls' arguments, then its reasoning."""
        yield self.text
        for call in self.tool_calls:
            yield from strings_in(call.input)
        for thought in self.thinking:
            yield thought.text

    @property
    def may_propose(self) -> bool:
        """Whether the message may hold a block that proposes facts. This quick test saves loading the curator."""
        if self.role != "assistant":
            return False
        text = self.text.lower()
        return "<memory_update" in text or "memory events" in text

    def stub(self, removal: Removal) -> "Message":
        """Return what stays of the message when it is erased or pruned: enough to pair tool calls with results.

        A tool's name may itself be private, so an erased call gets one that every provider accepts.
        """
        calls = tuple(ToolCall(call.id, removal if removal == "erased" else call.name, {}) for call in self.tool_calls)
        return Message(self.role, f"[{removal}]", calls, self.tool_call_id)


class Turn(NamedTuple):
    """One message in the log, verbatim, with its time and its position.

    Attributes:
        id: It never changes, and is the same in every store. It is also a handle that can be unfolded.
        session: The name of the session in which it was first said. Forks of that session share the turn.
        message: The content. Its most used fields are also properties of the turn.
        parent: The id of the turn before it, or None for a first turn.
        number: Its position in the session, from 1.
        priority: From 0, for a turn that is folded first, to 3, for one that is never folded.
        removal: `erased` or `pruned` if its content is gone and only a stub is left.
    """

    id: str
    session: str
    at: datetime
    message: Message
    parent: str | None = None
    number: int = 1
    priority: int = ORDINARY
    removal: Removal | None = None

    @property
    def role(self) -> Role:
        """The message's role: `user`, `assistant`, `system` or `tool`."""
        return self.message.role

    @property
    def text(self) -> str:
        """The message's text, without its tool calls and reasoning."""
        return self.message.text

    @property
    def speaker(self) -> str | None:
        """The name of whoever said it, if one was given."""
        return self.message.speaker

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """The tools that the message calls."""
        return self.message.tool_calls

    @property
    def tool_call_id(self) -> str | None:
        """For a tool's result, the id of the call that it answers."""
        return self.message.tool_call_id

    @property
    def thinking(self) -> tuple[Thinking, ...]:
        """The model's blocks of reasoning."""
        return self.message.thinking

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """The message's images and other binary content."""
        return self.message.attachments

    @property
    def metadata(self) -> dict[str, str | int | float | bool]:
        """The dictionary that it was added with, if any."""
        found = (self.message.meta or {}).get("metadata")
        return found if isinstance(found, dict) else {}


def strings_in(value: object) -> Iterator[str]:
    """Yield every string in a JSON value, at any depth, except the keys of objects."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from strings_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)
