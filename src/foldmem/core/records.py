"""Sessions, pins, checkpoints and other small records, and the results of a search."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from foldmem.core.tokens import text_tokens

SessionState = Literal["open", "ended", "erased"]
FactScope = Literal["project", "agent_repo", "sitemap", "team_memory", "user_identity", "session", "discard"]
ItemKind = Literal[
    "turn", "code", "note", "fact"
]  # What a search can find. The stored index numbers them in this order.


class SessionInfo(NamedTuple):
    """What is known about a session, as it stood when this was read.

    Attributes:
        host: The agent that it was captured from, such as `codex`, or None if it was written directly.
        context_size: How many tokens its model can read, if that was given or reported.
        branch: The git branch that it worked on.
        forked_from: The name of the session that it was forked from.
        parent: For a sub-agent's session, the name of the session that it worked for.
        used_tokens: How much of the model's context was in use when its host last reported.
        head: The id of its last turn, or None if it has no turns.
        turns: The number of turns up to the head, counting those that it shares with other sessions.
        tokens: The estimated size of those turns, without any folding.
    """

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
    parent: str | None = None
    used_tokens: int | None = None
    head: str | None = None
    turns: int = 0
    tokens: int = 0


class Pin(NamedTuple):
    """Text that stays in every window and brief of its namespace until it is unpinned.

    Attributes:
        active: False once it is unpinned, which also empties its text.
    """

    id: str
    text: str
    at: datetime
    active: bool = True


class Checkpoint(NamedTuple):
    """A saved point in a session, with the reason for saving it.

    Attributes:
        session: The session's name.
        turn: The id of the session's last turn at that time, or None if it had no turns.
    """

    id: str
    session: str
    turn: str | None
    reason: str
    at: datetime


class Operation(NamedTuple):
    """A change that other stores must be told of because it adds no record, such as an unpin. It never holds text."""

    origin: str  # Identifies the store that made it.
    sequence: int  # Counts the operations of that origin.
    clock: int  # A Lamport clock: it is higher than that of any operation which its store had seen.
    kind: str  # Such as `unpin`, `erase` or `mute`.
    subject: str  # What it applies to, such as a pin's id.
    detail: dict[str, Any]
    at: datetime


class Skipped(NamedTuple):
    """A description of something in a source that an import leaves out."""

    what: str


class Injection(NamedTuple):
    """Text that a hook put before a host's model, with the reasons for it.

    Attributes:
        kind: `brief`, `recovery`, `work`, `recall`, `skills`, `hint` or `handoff`.
        turn: How many turns the session had at the time.
        reasons: Why each item was included, by the item's id.
    """

    host: str
    session: str
    kind: str
    at: datetime
    turn: int
    reasons: dict[str, str]
    text: str


class Hit(NamedTuple):
    """One result of a search.

    Attributes:
        id: The id of the turn, note or fact. For code, the path and lines, such as `app.py:10-42`.
        session: The name of the session in which a turn was first said. It is empty for the other kinds.
        text: The matching passage, which for a short turn is all of it.
        score: Higher is better. Compare scores only within one search.
        role: The role of whoever really spoke in a turn. It is empty for the other kinds.
        speaker: The name of whoever said a turn, if it has one.
        kind: `turn`, `code`, `note` or `fact`.
        namespace: The name of the namespace that holds it.
        marks: Why it cannot be taken at face value: `failed`, `refused`, `interrupted`, `rewound`, or a phrase such as
            `cart.py has changed since`.
    """

    id: str
    session: str
    text: str
    at: datetime
    score: float
    role: str
    speaker: str | None
    kind: ItemKind
    namespace: str
    marks: tuple[str, ...] = ()


class Pack(NamedTuple):
    """Recalled text that is ready to go into a prompt, framed as data.

    Attributes:
        tokens: The estimated size of the text.
        ids: The ids of the turns, notes, facts and other items in it.
    """

    text: str
    tokens: int
    ids: list[str]

    @classmethod
    def of(cls, text: str, ids: list[str]) -> "Pack":
        """Return a pack of this text, with its tokens counted."""
        return cls(text, text_tokens(text), ids)
