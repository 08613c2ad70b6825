"""What the store keeps beside turns."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from foldmem.core.tokens import text_tokens

SessionState = Literal["open", "ended", "erased"]
FactScope = Literal["project", "agent_repo", "sitemap", "team_memory", "user_identity", "session", "discard"]
Kind = Literal["turn", "code", "note", "fact"]  # The index numbers them in this order.


class SessionInfo(NamedTuple):
    name: str
    started: datetime
    last_active: datetime
    goal: str = ""
    state: SessionState = "open"
    host: str | None = None
    model: str | None = None
    context_size: int | None = None
    branch: str | None = None
    forked_from: str | None = None
    parent: str | None = None  # The session that this sub-agent worked for.
    used_tokens: int | None = None  # Of the model's context, as its host last reported.
    head: str | None = None
    turns: int = 0
    tokens: int = 0


class Pin(NamedTuple):
    id: str
    text: str
    at: datetime
    active: bool = True


class Checkpoint(NamedTuple):
    id: str
    session: str
    turn: str | None
    reason: str
    at: datetime


class Operation(NamedTuple):
    """A change that a union of two stores could not carry, such as an unpin. It holds ids, never text."""

    origin: str
    sequence: int
    clock: int
    kind: str
    subject: str
    detail: dict[str, Any]
    at: datetime


class Skipped(NamedTuple):
    """Something that a source has and that is not taken."""

    what: str


class Injection(NamedTuple):
    host: str
    session: str
    kind: str  # brief, recovery, recall, skills or handoff.
    at: datetime
    turn: int  # How many turns the session had.
    reasons: dict[str, str]  # By the id of each item.
    text: str


class Hit(NamedTuple):
    id: str  # For code, the path and lines.
    session: str  # Empty, as is the role, unless it is a turn.
    text: str  # The matching passage, which for a short turn is all of it.
    at: datetime
    score: float
    role: str
    speaker: str | None
    kind: Kind
    namespace: str


class Pack(NamedTuple):
    """Text for a model to read, framed as data."""

    text: str
    tokens: int
    ids: list[str]  # Of what it holds.

    @classmethod
    def of(cls, text: str, ids: list[str]) -> "Pack":
        return cls(text, text_tokens(text), ids)
