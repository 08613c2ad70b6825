"""Looking up sessions, requests and commits in the index of what was done. No turn's text is read."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core import titles
from foldmem.core.ids import fold_handle
from foldmem.core.text import decode
from foldmem.core.times import from_micros
from foldmem.store import work_files
from foldmem.store.database import MAX_INTEGER, Row, batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

_SELECT_SESSIONS = """
    SELECT s.n, s.name, s.goal, w.title, titled.id, s.branch, s.host, s.parent, s.started, s.active, head.number,
        s.state, head.id, w.ending, w.reply, w.reply_turn, replied.id
    FROM sessions s
    JOIN turns head ON head.n = s.head
    LEFT JOIN work_sessions w ON w.session = s.n
    LEFT JOIN turns titled ON titled.n = w.title_turn
    LEFT JOIN turns replied ON replied.n = w.reply_turn
"""
_SELECT_REQUESTS = """
    SELECT r.turn, t.id, s.name, r.session, r.at, r.text, r.gist, r.reply_turn, replied.id, r.reply
    FROM work_requests r
    JOIN turns t ON t.n = r.turn
    JOIN sessions s ON s.n = r.session
    LEFT JOIN turns replied ON replied.n = r.reply_turn
"""
_SELECT_COMMITS = """
    SELECT m.hash, m.subject, c.at, c.session, c.request, t.id, c.asked
    FROM work_commits m
    JOIN work_calls c ON c.n = m.call
    JOIN turns t ON t.n = c.asked
"""


class SessionWork(NamedTuple):
    """A session, what it was about and how it ended."""

    row: int
    name: str
    title: str
    title_id: str | None  # The turn that says what it was about.
    branch: str | None
    host: str | None
    parent: str | None  # Only a sub-agent's session has one.
    started: datetime
    last_active: datetime
    turns: int
    state: str
    head_id: str
    ending: str  # One of committed, answered, asked, failing, interrupted and unanswered. "" until it is indexed.
    reply: str  # The start of the assistant's last words.
    reply_row: int | None
    reply_id: str | None

    @property
    def handle(self) -> str:
        """The handle of the fold that holds the whole session."""
        return fold_handle(self.head_id, self.turns)


class Request(NamedTuple):
    """Something that the person asked for, and the assistant's last words before their next request."""

    row: int
    id: str
    session: str
    session_row: int
    at: datetime
    text: str  # The start of their words.
    gist: str  # A shorter line that leaves out what they pasted. It is "" for a bare command.
    reply_row: int | None
    reply_id: str | None
    reply: str
    rewound: bool


class Commit(NamedTuple):
    """A commit that a tool call made."""

    hash: str  # As short as git printed it, or "" if it printed none.
    subject: str
    at: datetime
    session_row: int
    request_row: int | None
    turn_id: str
    turn_row: int

    def __str__(self) -> str:
        return f"{self.hash} {self.subject}".strip()


def recent(
    namespace: OpenNamespace,
    *,
    branch: str | None = None,
    during: range | None = None,
    rows: Sequence[int] | None = None,
    limit: int = 20,
) -> list[SessionWork]:
    """Return the sessions on a branch that had a turn during a range of microseconds, the last active first.

    Empty, erased and sub-agents' sessions are left out. Or give `rows`, for just those sessions, however many.
    """
    if rows is not None:
        found = _rows_where(namespace, _SELECT_SESSIONS, "s.n", rows)
        return sorted(map(_session, found), key=lambda session: (session.last_active, session.row), reverse=True)

    select = f"{_SELECT_SESSIONS} WHERE s.namespace = ? AND s.state != 'erased' AND s.parent IS NULL"
    values: list[object] = [namespace.row]
    if branch is not None:
        select += " AND s.branch = ?"
        values.append(branch)
    if during is not None:
        select += """
            AND s.active >= ? AND s.started < ?
            AND EXISTS (SELECT 1 FROM turns t WHERE t.session = s.n AND t.at >= ? AND t.at < ?)
        """
        values += [during.start, during.stop, during.start, during.stop]
    found = namespace.db.rows(f"{select} ORDER BY s.active DESC, s.n DESC LIMIT ?", *values, limit)
    return [_session(columns) for columns in found]


def parents(namespace: OpenNamespace) -> dict[int, int]:
    """Return the row id of the session that each sub-agent worked for, by the row id of the sub-agent's session."""
    select = """
        SELECT child.n, parent.n FROM sessions child
        JOIN sessions parent ON parent.namespace = child.namespace AND parent.name = child.parent
        WHERE child.namespace = ? AND parent.head IS NOT NULL
    """
    return dict(namespace.db.rows(select, namespace.row))


def requests(
    namespace: OpenNamespace,
    *,
    session_rows: Sequence[int] | None = None,
    rows: Sequence[int] | None = None,
    limit: int = MAX_INTEGER,
) -> list[Request]:
    """Return these requests, or those of these sessions, or else the namespace's latest `limit`, oldest first."""
    if rows is not None:
        found = _rows_where(namespace, _SELECT_REQUESTS, "r.turn", rows)
    elif session_rows is not None:
        found = _rows_where(namespace, _SELECT_REQUESTS, "r.session", session_rows)
    else:
        select = f"{_SELECT_REQUESTS} WHERE r.namespace = ? ORDER BY r.at DESC LIMIT ?"
        found = namespace.db.rows(select, namespace.row, limit)
    taken_back = work_files.rewound_rows(namespace) if found else set()
    listed = [_request(columns, taken_back) for columns in found]
    return sorted(listed, key=lambda request: (request.at, request.row))


def commits(
    namespace: OpenNamespace, *, session_rows: Sequence[int] | None = None, hash: str | None = None
) -> list[Commit]:
    """Return the commits of these sessions, or of all, oldest first. A `hash` may be longer or shorter than git's."""
    if session_rows is None:
        found = namespace.db.rows(f"{_SELECT_COMMITS} WHERE m.namespace = ?", namespace.row)
    else:
        found = _rows_where(namespace, _SELECT_COMMITS, "c.session", session_rows)
    listed = []
    for printed, subject, at, *rest in found:
        if hash is None or _is_same_hash(printed, hash):
            listed.append(Commit(printed, decode(subject), from_micros(at), *rest))
    return sorted(listed, key=lambda commit: (commit.at, commit.turn_row))


def _is_same_hash(printed: str, given: str) -> bool:
    return bool(printed) and (printed.startswith(given) or given.startswith(printed))


def _rows_where(namespace: OpenNamespace, select: str, column: str, wanted: Sequence[int]) -> list[Row]:
    """Run a query for the rows in which a column has one of the wanted values."""
    found = []
    for batch in batched(wanted):
        found += namespace.db.rows(f"{select} WHERE {column} IN ({sql_placeholders(batch)})", *batch)
    return found


def _session(columns: Row) -> SessionWork:
    row, name, goal, title, title_id, branch, host, parent, started, active, turns = columns[:11]
    state, head_id, ending, reply, reply_row, reply_id = columns[11:]
    reply = decode(reply or b"")
    return SessionWork(
        row=row,
        name=name,
        title=titles.choose(decode(goal), host is not None, decode(title or b"") or reply),
        title_id=title_id or reply_id,
        branch=branch,
        host=host,
        parent=parent,
        started=from_micros(started),
        last_active=from_micros(active),
        turns=turns,
        state=state,
        head_id=head_id,
        ending=ending or "",
        reply=reply,
        reply_row=reply_row,
        reply_id=reply_id,
    )


def _request(columns: Row, taken_back: set[int]) -> Request:
    row, turn_id, session, session_row, at, text, gist, reply_row, reply_id, reply = columns
    return Request(
        row=row,
        id=turn_id,
        session=session,
        session_row=session_row,
        at=from_micros(at),
        text=decode(text),
        gist=decode(gist),
        reply_row=reply_row,
        reply_id=reply_id,
        reply=decode(reply),
        rewound=row in taken_back,
    )
