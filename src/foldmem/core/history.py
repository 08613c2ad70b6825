"""The entries that `Memory.timeline` and `Memory.blame` return."""

from datetime import datetime
from typing import NamedTuple


class TimelineEntry(NamedTuple):
    """What one session did, with its sub-agents. If a period was asked for, only what it did in that period counts.

    Attributes:
        session: The session's full name.
        at: When it started, or when it was taken up again in the period.
        title: What it was about.
        ending: How the session stands: `committed`, `answered`, `asked` (its last reply is a question), `failing` (its
            last test, linter or build failed), `interrupted`, or `unanswered`.
        files: The files of the repository that it changed, the most often changed first.
        commits: The commits that it made, oldest first, each as its short hash and its subject.
        handle: The fold that holds the whole session.
    """

    session: str
    at: datetime
    last_active: datetime
    title: str
    branch: str | None
    host: str | None
    ending: str
    files: list[str]
    commits: list[str]
    handle: str


class BlameEntry(NamedTuple):
    """One session's part in a file or a commit, and the request that led there.

    Attributes:
        session: The session's full name. A sub-agent's work counts as that of the session that it worked for.
        at: When it last changed the file, or read it if it changed nothing. For a commit that it made, when it did.
        turn: The id of the turn in which it did that.
        title: What the session was about.
        files: The paths that match, relative to the repository.
        edits: How many calls changed them. It is 0 for a session that only read them.
        request: The start of what the person asked for, or "" if that is not known.
        request_turn: The id of the turn that has the whole request.
        reply: The start of the assistant's last words on that request.
        reply_turn: The id of the turn that has the whole reply.
        commit: The short hash and the subject of the session's next commit, or "" if it made none.
        rewound: Whether the person took all of those calls back, with their host's rewind.
    """

    session: str
    at: datetime
    turn: str
    title: str
    branch: str | None
    files: list[str]
    edits: int
    request: str
    request_turn: str | None
    reply: str
    reply_turn: str | None
    commit: str
    rewound: bool
