"""Facts, the tickets that propose them, and records of work: tasks, errors and the master context.

The fields of `Ticket`, `Fact` and `Entry` are the export format, so their names must not change.
"""

from datetime import datetime
from typing import Literal, NamedTuple

from foldmem.core.records import FactScope

FactKind = Literal[
    "fact", "insight", "decision", "preference", "procedure", "risk", "competitor",
    "open_question", "hypothesis", "evidence", "deprecation", "conflict",
]  # fmt: skip
RecordKind = Literal[FactKind, "skill"]  # Skills are stored as facts, but they are learned and cannot be proposed.
Trust = Literal["verified", "memory_derived", "inferred", "stale_check_needed"]
Action = Literal["promote", "update", "merge", "discard", "needs_review"]
TicketStatus = Literal["open", "accepted", "rejected", "blocked"]
EntryKind = Literal["task", "error", "master", "metadata"]

TENTATIVE_KINDS = ("hypothesis", "open_question")  # The kinds of fact that do not claim to be true yet.


class Ticket(NamedTuple):
    """A proposed fact, with the curator's verdict on it.

    Attributes:
        at: When it was proposed.
        scope: Whom the fact is for. `user_identity` reaches every project, and `session` only one session.
        key: What the fact is about. A newer fact with the same key replaces the older.
        supersedes: The id of the fact that the proposer wants replaced.
        importance: From 1 to 3. A brief shows the most important facts first.
        expires: When the fact stops being current, if it ever does.
        rejected: Whether it records a decision against its text. The curator's verdict is `status`.
        why: The proposer's reason for a decision. The curator's is `reason`.
        agent: The name of the agent that proposed it.
        session: The name of the session in which it was proposed.
        source: The id of the turn that proposed it, if a model did so in a reply.
        evidence: What it cites, such as the handles of turns and folds.
        files: The files that it cites, each as a hash of the content, a space and a path.
        trust: Whose words support it. See `Fact`.
        action: What the curator did: `promote` it to a new fact, `update` a fact with it, `merge` it into a fact that
            it repeats, `discard` it, or leave it as `needs_review`.
        status: `accepted` or `rejected`, or else `open` or `blocked` while it waits for a person.
        reason: The curator's reason for the verdict.
        rivals: The ids of the facts that it replaces, or would replace if accepted.
        fact: The id of the fact that it became or was merged into.
        stated: When its evidence was said.
    """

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
    rejected: bool = False
    why: str = ""
    agent: str = ""
    session: str | None = None
    source: str | None = None
    evidence: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    trust: Trust = "inferred"
    action: Action = "needs_review"
    status: TicketStatus = "open"
    reason: str = ""
    rivals: tuple[str, ...] = ()
    fact: str | None = None
    stated: datetime | None = None

    @property
    def live(self) -> bool:
        """Whether the ticket still waits for a person to accept or reject it."""
        return self.status in ("open", "blocked")


class Fact(NamedTuple):
    """A statement that the curator has accepted. `str()` gives it as a model reads it, with its labels.

    Attributes:
        at: When it became a fact.
        scope: Whom it is for. `user_identity` reaches every project, and `session` only one session.
        key: What it is about. A newer fact with the same key replaces it.
        importance: From 1 to 3. A brief shows the most important facts first.
        expires: When it stops being current, if it ever does.
        rejected: Whether it records a decision against its text.
        why: The reason for a decision.
        session: The name of the session in which it was proposed.
        evidence: What it cites, such as the handles of turns and folds.
        files: The files that it cites, each as a hash of the content, a space and a path.
        trust: `verified` if a person said or accepted it, `memory_derived` if only tool output or a file supports it,
            `inferred` if nothing does, and `stale_check_needed` if a file that it cites has changed since.
        stated: When its evidence was said.
        ticket: The id of the ticket that it came from.
        ended: When it was replaced or erased.
        replaced_by: The id of the fact that replaced it.
    """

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
        parts = []
        if self.kind == "decision":
            parts.append("[rejected]" if self.rejected else "[decided]")
        if self.kind in TENTATIVE_KINDS:
            parts.append(f"[{self.kind}]")
        if self.trust != "verified":
            parts.append(f"[{self.trust}]")
        parts.append(self.text)
        if self.why:
            parts.append(f"(reason: {self.why})")
        return " ".join(parts)

    @property
    def live(self) -> bool:
        """Whether the fact has been neither replaced nor erased. It may have expired: see `holds_at`."""
        return self.ended is None

    def holds_at(self, moment: datetime) -> bool:
        """Return whether the fact was current at that time: already accepted, and neither ended nor expired."""
        if self.ended and self.ended <= moment:
            return False
        if self.expires and self.expires <= moment:
            return False
        return self.at <= moment


class Entry(NamedTuple):
    """A task, an error, one version of the master context or a session's metadata, as `kind` says.

    These do not pass through the curator.

    Attributes:
        session: The name of the session in which it was recorded.
        ended: When the task was done, the master context replaced, or the entry erased.
    """

    id: str
    text: str
    at: datetime
    kind: EntryKind
    session: str | None = None
    ended: datetime | None = None

    @property
    def live(self) -> bool:
        """Whether the entry has not ended, as with an open task or the current master context."""
        return self.ended is None


class Proposal(NamedTuple):
    """A ticket read from another tool's store, which the curator has yet to review."""

    ticket: Ticket


class Work(NamedTuple):
    """Where a session's work stood at some time. Each list is oldest first.

    Attributes:
        tasks: The namespace's tasks that were open.
        decisions: The latest of the namespace's decisions that were current.
        errors: The latest errors that the session had recorded.
    """

    tasks: list[Entry]
    decisions: list[Fact]
    errors: list[Entry]


def noun_of(record: object) -> str:
    """Return what a person calls this record, such as `note`, or `task` for an Entry of that kind."""
    if isinstance(record, Entry):
        return record.kind
    if isinstance(record, Fact) and record.kind == "skill":
        return "skill"
    return type(record).__name__.lower()
