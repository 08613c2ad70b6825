"""The events that an agent sends to its subscribers, and the snapshot that they add up to.

Each event is a frozen pydantic model whose `type` names its class. `event.model_dump()` turns one into a dict for JSON,
and `from_json` turns that dict back into the event. `Event` is the union of them all.

For each reply, a run sends `Requested`, the reply's `ThinkingDelta` and `TextDelta` pieces, `Spent` and `Stored`.
Each tool call then sends `ToolStarted`, `Stored` and `ToolFinished`. The run ends with a `Snapshot`, followed by
`Settled` or `Faulted`.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

__all__ = [
    "Event", "Faulted", "Folded", "Requested", "Retrying", "Settled", "Snapshot", "Spent", "Stored", "TextDelta",
    "ThinkingDelta", "ToolFinished", "ToolStarted", "Usage", "Warned", "from_json",
]  # fmt: skip

Stop = Literal["done", "max_turns", "max_cost", "looping", "aborted", "output_limit", "refused", "faulted"]
Phase = Literal["idle", "asking", "using_tools", "settled", "faulted"]


class Usage(BaseModel, frozen=True):
    """The tokens and dollars that requests to a model used. Add two with `+`.

    `input` includes the `cached` tokens. `cost_usd` is None if the price of any model that was used is unknown.
    """

    input: int = 0
    cached: int = 0
    output: int = 0
    cost_usd: float | None = 0

    def __add__(self, other: "Usage") -> "Usage":
        cost_usd = None
        if self.cost_usd is not None and other.cost_usd is not None:
            cost_usd = self.cost_usd + other.cost_usd
        return Usage(
            input=self.input + other.input,
            cached=self.cached + other.cached,
            output=self.output + other.output,
            cost_usd=cost_usd,
        )


class Requested(BaseModel, frozen=True):
    """A request is about to go to `model`. `tokens` is its estimated size, and `budget` the most that it may be."""

    type: Literal["requested"] = "requested"
    model: str
    tokens: int
    budget: int


class TextDelta(BaseModel, frozen=True):
    """The next piece of the reply's text has arrived."""

    type: Literal["text_delta"] = "text_delta"
    text: str


class ThinkingDelta(BaseModel, frozen=True):
    """The next piece of the model's reasoning has arrived."""

    type: Literal["thinking_delta"] = "thinking_delta"
    text: str


class Retrying(BaseModel, frozen=True):
    """A request failed, and is sent again in `seconds`, perhaps to a fallback model. Discard its deltas."""

    type: Literal["retrying"] = "retrying"
    reason: str
    seconds: float = 0


class Spent(BaseModel, frozen=True):
    """One request has ended, with this `usage`. It may be the agent's own, a summariser's or a sub-agent's."""

    type: Literal["spent"] = "spent"
    model: str
    usage: Usage


class Stored(BaseModel, frozen=True):
    """A turn is on disk. `text` holds at most its first 2,000 bytes, and `Memory.unfold(id)` returns all of it."""

    type: Literal["stored"] = "stored"
    id: str
    role: str
    text: str


class ToolStarted(BaseModel, frozen=True):
    """The model has called the tool `name` with the arguments `input`. The call may yet wait for approval.

    The `ToolFinished` with the same `id` ends it. For a sub-agent's call, the id starts with that agent's session.
    """

    type: Literal["tool_started"] = "tool_started"
    id: str
    name: str
    input: Any


class ToolFinished(BaseModel, frozen=True):
    """A tool call has ended. `output` holds at most the first 2,000 bytes of its result.

    `is_error` is true if the call failed, was refused or was interrupted.
    """

    type: Literal["tool_finished"] = "tool_finished"
    id: str
    name: str
    output: str
    is_error: bool


class Folded(BaseModel, frozen=True):
    """Old turns were folded out of the window. `folds` are the handles now in it, and `tokens` is its new size."""

    type: Literal["folded"] = "folded"
    folds: list[str]
    tokens: int


class Warned(BaseModel, frozen=True):
    """Something went wrong that does not stop the run, such as an MCP server that did not start."""

    type: Literal["warned"] = "warned"
    text: str


class Result(BaseModel, frozen=True):
    """How a run ended. `Agent.run` returns one.

    `text` is the last reply, and `turns` the number of replies in this run. `usage` covers this run, and
    `session_usage` every run of the session. Pass `session` to a new `Agent` to go on from here.

    `denied` has the tool's name for each call that was denied or not approved. The work may then be undone, even
    though the run is "done".

    `stop` says why the run ended:

    - "done": the model answered without calling a tool.
    - "max_turns", "max_cost": that limit was reached.
    - "looping": the same calls had the same results five times.
    - "aborted": `Agent.abort` was called.
    - "output_limit": the reply was cut off for its length.
    - "refused": the provider's content filter stopped the reply.
    - "faulted": no model answered, or the store failed. `error` has the cause.
    """

    text: str
    stop: Stop
    session: str
    turns: int
    usage: Usage
    session_usage: Usage
    error: str | None = None
    denied: list[str] = []


class Settled(Result, frozen=True):
    """The last event of a run that ended without an error, whether it was done or was stopped. It is the `Result`."""

    type: Literal["settled"] = "settled"


class Faulted(Result, frozen=True):
    """The last event of a run that an `error` ended. It is the `Result`."""

    type: Literal["faulted"] = "faulted"


class Snapshot(BaseModel, frozen=True):
    """The state that an agent's events add up to, for drawing an interface from.

    `phase` is "idle" before the first request, "asking" or "using_tools" during a run, and then "settled" or "faulted".
    `messages` are the turns stored so far, `pending_tools` the calls that have not finished, and `usage` the total.
    """

    type: Literal["snapshot"] = "snapshot"
    phase: Phase = "idle"
    messages: tuple[Stored, ...] = ()
    pending_tools: tuple[ToolStarted, ...] = ()
    usage: Usage = Usage()

    @property
    def cost_usd(self) -> float | None:
        """The dollars spent so far, or None if a model's price is unknown."""
        return self.usage.cost_usd

    @classmethod
    def of(cls, events: Iterable["Event"]) -> Self:
        """Return the snapshot that these events add up to, such as those that a server has streamed."""
        snapshot = cls()
        for event in events:
            snapshot = snapshot.after(event)
        return snapshot

    def after(self, event: "Event") -> Self:
        """Return the snapshot after one more event. This one does not change."""
        match event:
            case Requested():
                return self._with(phase="asking")
            case Stored():
                return self._with(messages=(*self.messages, event))
            case Spent():
                return self._with(usage=self.usage + event.usage)
            case ToolStarted():
                return self._with(phase="using_tools", pending_tools=(*self.pending_tools, event))
            case ToolFinished():
                still_pending = tuple(call for call in self.pending_tools if call.id != event.id)
                return self._with(pending_tools=still_pending)
            case Settled() | Faulted():
                return self._with(phase=event.type, pending_tools=())
            case _:
                return self

    def _with(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


Event = (
    Requested | TextDelta | ThinkingDelta | Retrying | Spent | Stored | ToolStarted | ToolFinished | Folded | Warned
    | Snapshot | Settled | Faulted
)  # fmt: skip
Emit = Callable[[Event], None]

_EVENT_READER: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
from_json: Callable[[object], Event] = _EVENT_READER.validate_python
"""Return the event that parsed JSON describes, such as `json.loads` of a line from `foldmem run --json`.

Raises pydantic's `ValidationError` if it is not an event.
"""
