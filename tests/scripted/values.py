"""What a client asked and what a script answers, the same in every protocol."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]


class Message(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    text: str


@dataclass(frozen=True)
class Request:
    model: str
    streamed: bool
    messages: list[Message]  # Each tool result is a message of its own. Tool calls are only in `body`.
    tools: list[str]  # A tool inside a Responses namespace reads "namespace.name".
    body: Json = field(repr=False)

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.messages)

    @property
    def prompt(self) -> str:
        """The latest user message, or nothing."""
        return self._latest("user")

    @property
    def result(self) -> str:
        """The latest tool result, or nothing."""
        return self._latest("tool")

    def _latest(self, role: str) -> str:
        return next((message.text for message in reversed(self.messages) if message.role == role), "")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json | str  # A string is the input of one of OpenAI's custom tools.
    id: str = field(default_factory=lambda: new_id("call"))
    is_custom: bool = False  # In the chat protocol a string is otherwise a function's malformed arguments.


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()
    input_tokens: int = 1000
    output_tokens: int = 10
    thinking: str = ""  # Each protocol gives it in its own form, and signs it as its rules expect.
    search: str = ""  # What a server tool looks for before the text. Such a reply cannot be streamed.
    is_cut: bool = False  # The stream stops before the reply is finished.


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    headers: Mapping[str, str] = field(default_factory=dict)


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def text_of(content: str | list[Json] | None) -> str:
    """Every protocol gives content as a string, or as parts of which some have text."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or [] if part.get("text"))
