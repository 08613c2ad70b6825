"""The reports that the library's operations return."""

from collections import Counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.turns import Turn

if TYPE_CHECKING:
    from foldmem.core.facts import Work

Confidence = Literal["high", "medium", "low", "critical"]


class Imported(NamedTuple):
    """What an import added, and what it left out.

    Attributes:
        turns: How many turns were new.
        known: How many turns were there already.
        sessions: The names of the sessions that were read.
        skipped: What was left out, and why.
        others: How many notes, tickets and other records were new, by kind.
        namespaces: The names of the namespaces that the records went to.
        notices: Anything else that the user should be told, in sentences.
    """

    turns: int
    known: int
    sessions: list[str]
    skipped: list[str]
    others: dict[str, int]
    namespaces: list[str]
    notices: list[str]

    @classmethod
    def nothing(cls) -> "Imported":
        """Return the report of an import that read nothing."""
        return cls(turns=0, known=0, sessions=[], skipped=[], others={}, namespaces=[], notices=[])

    def plus(self, other: "Imported") -> "Imported":
        """Return one report that covers this import and the other."""
        return Imported(
            turns=self.turns + other.turns,
            known=self.known + other.known,
            sessions=self.sessions + other.sessions,
            skipped=self.skipped + other.skipped,
            others=dict(Counter(self.others) + Counter(other.others)),
            namespaces=list(dict.fromkeys(self.namespaces + other.namespaces)),
            notices=self.notices + other.notices,
        )


class Synced(NamedTuple):
    """What one sync of a namespace with one peer did.

    Attributes:
        peer: The folder, git repository or server.
        sent: How many turns, notes and other records were sent, by kind.
        received: How many of those that came in were new here, by kind.
        branches: The names of the sessions that were made because one session went on in two places.
        conflicts: The ids of the new tickets that wait because facts from two stores conflict.
        notices: Anything else that the user should be told, in sentences.
        problems: What could not be synced, and why.
    """

    namespace: str
    peer: str
    sent: dict[str, int]
    received: dict[str, int]
    branches: list[str]
    conflicts: list[str]
    notices: list[str]
    problems: list[str]


class Indexed(NamedTuple):
    """What indexing a folder did. Each field is a number of files.

    Attributes:
        files: New or changed, and now indexed.
        unchanged: In the index already, as they are.
        removed: Dropped from the index, because they are gone or are now ignored.
        skipped: New or changed, but with no text that can be indexed.
        left: New or changed, but beyond the limit. The next run goes on with them.
    """

    files: int
    unchanged: int
    removed: int
    skipped: int
    left: int


class Unfolded(NamedTuple):
    """The exact turns behind a handle or a query. A fold that is too large for one page gives smaller folds instead.

    Attributes:
        turns: The turns, oldest first. It is empty if the fold is too large.
        folds: If the fold is too large, the handles of its parts, which can be unfolded in turn.
        map: If the fold is too large, framed text that describes those parts.
        in_window: Whether the turns were put back into the session's window.
    """

    turns: list[Turn]
    folds: list[str]
    map: str
    in_window: bool


class Resumed(NamedTuple):
    """What an agent needs to go on with a session.

    Attributes:
        checkpoint: The session's latest checkpoint, if it has one.
        turns: The user's latest request and the last few turns, oldest first.
        work: The open tasks, and the latest decisions and errors.
    """

    session: SessionInfo
    checkpoint: Checkpoint | None
    pins: list[Pin]
    turns: list[Turn]
    work: "Work"


class Removed(NamedTuple):
    """What erasing or pruning removed, or in a dry run would remove.

    Attributes:
        turns: The ids of the turns that lost their text.
        others: The ids or names of the pins, goals, facts and other records that lost theirs.
        spared: How many turns were kept: because another session shares them or, in pruning, because they are cited.
        copies: Places out of reach that may still hold the text, such as backups, exports and other namespaces.
    """

    turns: list[str]
    others: list[str]
    spared: int
    copies: list[str]


class Collected(NamedTuple):
    """What garbage collection dropped from the whole store, or in a dry run would drop.

    Attributes:
        attachments: How many attachments no turn referred to.
        windows: How many cached windows belonged to sessions that are no longer open. They are rebuilt on request.
        bytes_freed: How much smaller the database became. A dry run gives the space that is free inside it now.
    """

    attachments: int
    windows: int
    bytes_freed: int


class Repaired(NamedTuple):
    """The result of a repair that succeeded.

    Attributes:
        backup: The path of the copy that was made first. It is None on PostgreSQL, where none is made.
        problems: What was wrong before the repair.
        turns: How many turns the whole store has.
    """

    backup: str | None
    problems: list[str]
    turns: int


class Budget(NamedTuple):
    """How full a session's window is. Sizes are in tokens.

    Attributes:
        session: The session's name, or None if there is no session.
        tokens: The window's size now.
        budget: The most that the window may take.
        window_pct: `tokens` as a percentage of `budget`.
        confidence: `high` below 50% of the budget, `medium` below 75%, `low` below 90%, and `critical` from there.
        context_size: How much the model can read, if that is known.
        throttled: Whether the budget is less than the model can read while leaving room for its reply.
        folds_at: The size past which the window next folds.
        host: The host's name, if these are the figures that it reported for its own context and not for our window.
    """

    session: str | None
    tokens: int
    budget: int
    window_pct: float
    confidence: Confidence
    model: str | None
    context_size: int | None
    throttled: bool
    folds_at: int
    folds_in_window: int
    turns_in_window: int
    turns_in_session: int
    host: str | None = None


class Status(NamedTuple):
    """The state of a session's window, its namespace and the store, as `foldmem status` shows it.

    Attributes:
        path: The store's file, or its URL without the user and password.
        sizes: The bytes that the whole store takes, under `database`, `journal`, `free` and `attachments`.
        counts: The namespace's `sessions`, `turns`, `tokens`, `removed` turns, `pins`, `notes`, `facts`,
            `waiting_tickets` and `checkpoints`.
        warnings: What needs attention, each with the way to put it right.
        hosts: For each host whose hooks have run, the times of its last `capture` and its last `error`.
    """

    window: Budget
    namespace: str
    path: str
    sizes: dict[str, int]
    counts: dict[str, int]
    warnings: list[str]
    hosts: dict[str, dict[str, str]]


class Namespace(NamedTuple):
    """One namespace of the store, as `Memory.namespaces` lists it.

    Attributes:
        aliases: What its repository is recognised by. Each starts with its kind, such as `remote:`, `root:` (for the
            first commit) or `path:`.
        sessions: How many sessions it has, without erased ones.
        turns: How many turns it has.
    """

    id: str
    name: str
    aliases: list[str]
    sessions: int
    turns: int
