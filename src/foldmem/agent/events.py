"""What an agent tells its subscribers, and the snapshot that those events add up to."""

import inspect
import logging
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

from foldmem.core.errors import BadInput

__all__ = [
    "Event", "Faulted", "Folded", "Requested", "Retrying", "Settled", "Snapshot", "Spent", "Stored", "TextDelta",
    "ThinkingDelta", "ToolFinished", "ToolStarted", "Usage", "Warned", "from_json",
]  # fmt: skip

Stop = Literal["done", "max_turns", "max_cost", "looping", "aborted", "output_limit", "refused", "faulted"]
Phase = Literal["idle", "asking", "using_tools", "settled", "faulted"]


class Value(BaseModel, frozen=True):
    pass


class Usage(Value, frozen=True):
    input: int = 0  # With those that were cached.
    cached: int = 0
    output: int = 0
    cost_usd: float | None = 0  # None once any model's price is unknown.

    def __add__(self, other: "Usage") -> "Usage":
        counts = {name: getattr(self, name) + getattr(other, name) for name in ("input", "cached", "output")}
        return Usage(
            **counts,
            cost_usd=None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )


class Requested(Value, frozen=True):
    type: Literal["requested"] = "requested"
    model: str
    tokens: int
    budget: int


class TextDelta(Value, frozen=True):
    type: Literal["text_delta"] = "text_delta"
    text: str


class ThinkingDelta(Value, frozen=True):
    type: Literal["thinking_delta"] = "thinking_delta"
    text: str


class Retrying(Value, frozen=True):
    """The deltas since the last request are void."""

    type: Literal["retrying"] = "retrying"
    reason: str
    seconds: float = 0


class Spent(Value, frozen=True):
    """On one request: the agent's own, a summariser's or a sub-agent's."""

    type: Literal["spent"] = "spent"
    model: str
    usage: Usage


class Stored(Value, frozen=True):
    """A turn is on disk. A long one's text is cut here, and unfolds from its id."""

    type: Literal["stored"] = "stored"
    id: str
    role: str
    text: str


class ToolStarted(Value, frozen=True):
    type: Literal["tool_started"] = "tool_started"
    id: str
    name: str
    input: Any


class ToolFinished(Value, frozen=True):
    type: Literal["tool_finished"] = "tool_finished"
    id: str
    name: str
    output: str
    is_error: bool


class Folded(Value, frozen=True):
    type: Literal["folded"] = "folded"
    folds: list[str]
    tokens: int


class Warned(Value, frozen=True):
    type: Literal["warned"] = "warned"
    text: str


class Result(Value, frozen=True):
    text: str  # The last reply.
    stop: Stop
    session: str
    turns: int  # Replies in this run.
    usage: Usage
    session_usage: Usage
    error: str | None = None


class Settled(Result, frozen=True):
    type: Literal["settled"] = "settled"


class Faulted(Result, frozen=True):
    type: Literal["faulted"] = "faulted"


class Snapshot(Value, frozen=True):
    type: Literal["snapshot"] = "snapshot"
    phase: Phase = "idle"
    messages: tuple[Stored, ...] = ()
    pending_tools: tuple[ToolStarted, ...] = ()
    usage: Usage = Usage()

    @property
    def cost_usd(self) -> float | None:
        return self.usage.cost_usd

    @classmethod
    def of(cls, events: Iterable["Event"]) -> Self:
        return reduce(cls.after, events, cls())

    def after(self, event: "Event") -> Self:
        change: dict[str, object]
        match event:
            case Requested():
                change = {"phase": "asking"}
            case Stored():
                change = {"messages": (*self.messages, event)}
            case Spent():
                change = {"usage": self.usage + event.usage}
            case ToolStarted():
                change = {"phase": "using_tools", "pending_tools": (*self.pending_tools, event)}
            case ToolFinished():
                change = {"pending_tools": tuple(each for each in self.pending_tools if each.id != event.id)}
            case Settled() | Faulted():
                change = {"phase": event.type, "pending_tools": ()}
            case _:
                return self
        return self.model_copy(update=change)


Event = (
    Requested | TextDelta | ThinkingDelta | Retrying | Spent | Stored | ToolStarted | ToolFinished | Folded | Warned
    | Snapshot | Settled | Faulted
)  # fmt: skip
Emit = Callable[[Event], None]
from_json: Callable[[object], Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")]).validate_python


class Bus:
    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self._subscribers: list[Callable[[Event], object]] = []

    def subscribe(self, subscriber: Callable[[Event], object]) -> Callable[[], None]:
        if inspect.iscoroutinefunction(subscriber):
            raise BadInput("a subscriber is called, not awaited. Give a plain function, such as a queue's put_nowait.")
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber) if subscriber in self._subscribers else None

    def emit(self, event: Event) -> None:
        self.snapshot = self.snapshot.after(event)
        for subscriber in list(self._subscribers):
            try:
                subscriber(event)
            except Exception:
                logging.getLogger("foldmem").exception("a subscriber failed on a %s event", event.type)
