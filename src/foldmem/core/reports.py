"""What the library's operations report back."""

from collections import Counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.turns import Turn

if TYPE_CHECKING:
    from foldmem.core.facts import Work


class Imported(NamedTuple):
    turns: int
    known: int  # Turns that were there already.
    sessions: list[str]
    skipped: list[str]  # What was passed over, and why.
    others: dict[str, int]  # How many notes, tickets and so on were new.
    namespaces: list[str]
    notices: list[str]

    @classmethod
    def nothing(cls) -> "Imported":
        return cls(0, 0, [], [], {}, [], [])

    def plus(self, other: "Imported") -> "Imported":
        return Imported(
            self.turns + other.turns,
            self.known + other.known,
            self.sessions + other.sessions,
            self.skipped + other.skipped,
            dict(Counter(self.others) + Counter(other.others)),
            list(dict.fromkeys(self.namespaces + other.namespaces)),
            self.notices + other.notices,
        )


class Synced(NamedTuple):
    namespace: str
    peer: str
    sent: dict[str, int]  # How many turns, notes and so on.
    received: dict[str, int]  # Of those that were news.
    branches: list[str]  # New sessions, for what went on in two places.
    conflicts: list[str]  # New tickets, for facts that compete.
    notices: list[str]
    problems: list[str]  # What could not be taken.


class Indexed(NamedTuple):
    files: int
    unchanged: int
    removed: int
    skipped: int
    left: int  # Changed files beyond the limit.


class Unfolded(NamedTuple):
    """The exact turns, or for a fold too large to return, the folds inside it."""

    turns: list[Turn]
    folds: list[str]
    map: str
    in_window: bool  # Whether the turns were put back into a window.


class Resumed(NamedTuple):
    session: SessionInfo
    checkpoint: Checkpoint | None
    pins: list[Pin]
    turns: list[Turn]  # The latest request and the last few turns.
    work: "Work"


class Removed(NamedTuple):
    turns: list[str]
    others: list[str]  # The ids or names of pins, goals and other records that lost text.
    spared: int
    copies: list[str]  # Places that may hold the text still.


class Collected(NamedTuple):
    attachments: int
    windows: int  # Idle ones, which are made again when they are asked for.
    bytes_freed: int


class Repaired(NamedTuple):
    backup: str | None  # None on PostgreSQL.
    problems: list[str]  # What was wrong beforehand.
    turns: int


class Budget(NamedTuple):
    session: str | None
    tokens: int
    budget: int
    window_pct: float
    confidence: Literal["high", "medium", "low", "critical"]
    model: str | None
    context_size: int | None
    throttled: bool
    folds_at: int
    folds_in_window: int
    turns_in_window: int
    turns_in_session: int
    host: str | None = None  # Set if these are the figures that a host reported, not those of our window.


class Status(NamedTuple):
    window: Budget
    namespace: str
    path: str
    sizes: dict[str, int]  # In bytes, for the whole store.
    counts: dict[str, int]  # For the namespace.
    warnings: list[str]
    hosts: dict[str, dict[str, str]]  # The time of each one's last capture and last error.


class Namespace(NamedTuple):
    id: str
    name: str
    aliases: list[str]
    sessions: int
    turns: int
