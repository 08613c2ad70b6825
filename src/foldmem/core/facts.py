"""Tickets, the facts that come of them, and the plainer records of work: tasks, errors and the master context."""

from datetime import datetime
from typing import Literal, NamedTuple

from foldmem.core.records import FactScope

FactKind = Literal[
    "fact", "insight", "decision", "preference", "procedure", "risk", "competitor",
    "open_question", "hypothesis", "evidence", "deprecation", "conflict",
]  # fmt: skip
RecordKind = Literal[FactKind, "skill"]  # Skills are learned, and cannot be proposed.
Trust = Literal["verified", "memory_derived", "inferred", "stale_check_needed"]
Action = Literal["promote", "update", "merge", "discard", "needs_review"]
TicketStatus = Literal["open", "accepted", "rejected", "blocked"]
EntryKind = Literal["task", "error", "master"]

TENTATIVE = "hypothesis", "open_question"


class Ticket(NamedTuple):
    """A proposed fact, and from `trust` on, the verdict on it."""

    id: str
    text: str
    at: datetime
    kind: RecordKind = "fact"
    scope: FactScope = "project"
    key: str | None = None
    supersedes: str | None = None
    importance: int = 2
    expires: datetime | None = None
    tags: tuple[str, ...] = ()
    rejected: bool = False  # It records a decision against its text.
    why: str = ""
    agent: str = ""
    session: str | None = None
    source: str | None = None  # The turn that proposed it.
    evidence: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # Each a hash, a space and a path.
    trust: Trust = "inferred"
    action: Action = "needs_review"
    status: TicketStatus = "open"
    reason: str = ""
    rivals: tuple[str, ...] = ()  # The facts that it replaces, or would.
    fact: str | None = None
    stated: datetime | None = None  # When its evidence was said.

    @property
    def live(self) -> bool:
        """It waits for a person."""
        return self.status in ("open", "blocked")


class Fact(NamedTuple):
    id: str
    text: str
    at: datetime
    kind: RecordKind
    scope: FactScope
    key: str | None
    importance: int
    expires: datetime | None
    tags: tuple[str, ...]
    rejected: bool
    why: str
    session: str | None
    evidence: tuple[str, ...]
    files: tuple[str, ...]
    trust: Trust
    stated: datetime | None
    ticket: str
    ended: datetime | None = None
    replaced_by: str | None = None

    def __str__(self) -> str:
        labels = [
            *(["rejected" if self.rejected else "decided"] * (self.kind == "decision")),
            *([self.kind] * (self.kind in TENTATIVE)),
            *([self.trust] * (self.trust != "verified")),
        ]
        reason = f" (reason: {self.why})" if self.why else ""
        return f"{''.join(f'[{label}] ' for label in labels)}{self.text}{reason}"

    @property
    def live(self) -> bool:
        return self.ended is None

    def holds_at(self, moment: datetime) -> bool:
        return self.at <= moment and all(end is None or moment < end for end in (self.ended, self.expires))


class Entry(NamedTuple):
    id: str
    text: str
    at: datetime
    kind: EntryKind
    session: str | None = None
    ended: datetime | None = None  # When the task was done, or the master context replaced.

    @property
    def live(self) -> bool:
        return self.ended is None


def noun_of(record: object) -> str:
    """What a person calls it. A task or a skill is stored as another type."""
    if isinstance(record, Entry) or (isinstance(record, Fact) and record.kind == "skill"):
        return record.kind
    return type(record).__name__.lower()


class Proposal(NamedTuple):
    """A ticket from another tool's store, which the curator has yet to see."""

    ticket: Ticket


class Work(NamedTuple):
    """Where a session's work stood at some moment."""

    tasks: list[Entry]  # Those of the namespace that were open.
    decisions: list[Fact]
    errors: list[Entry]
