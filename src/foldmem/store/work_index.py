"""Writing sessions and requests to the index of what was done, and recording how far it has got.

Tool calls are written by `work_call_entries`. `work_calls`, `work_files` and `work_sessions` read the index.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import to_micros
from foldmem.store.database import batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

TABLES_BY_CALL = ("work_files", "work_commands", "work_commits")
_TABLES_BY_SESSION = ("work_calls", "work_requests", "work_sessions")


class Progress(NamedTuple):
    """How far a session is indexed, and what is known of it by then. Turns are given by their row ids."""

    rules: int  # The version of the rules that it was indexed by.
    is_whole: bool = False  # Whether every turn that it has is indexed.
    last_turn: int = 0
    request: int | None = None  # The person's latest.
    title: str = ""
    title_turn: int | None = None
    title_rank: int = 0
    reply: str = ""
    reply_turn: int | None = None
    ending: str = "unanswered"
    is_failing: bool = False  # Whether the last test, linter or build failed.
    is_committed: bool = False  # Whether a commit was made, and no file changed since.


class RequestEntry(NamedTuple):
    """Something that the person asked for."""

    turn: int
    at: datetime
    text: str
    gist: str


_PROGRESS_COLUMNS = ", ".join(Progress._fields)


def progress(namespace: OpenNamespace, session_row: int) -> Progress | None:
    """Return how far a session is indexed, or None if it is not at all."""
    found = namespace.db.row(f"SELECT {_PROGRESS_COLUMNS} FROM work_sessions WHERE session = ?", session_row)
    if not found:
        return None
    stored = Progress._make(found)
    return stored._replace(
        title=decode(found[Progress._fields.index("title")]),
        reply=decode(found[Progress._fields.index("reply")]),
        is_whole=bool(stored.is_whole),
        is_failing=bool(stored.is_failing),
        is_committed=bool(stored.is_committed),
    )


def next_turns(namespace: OpenNamespace, session_row: int, after: int, limit: int) -> list[int]:
    """Return the row ids of up to `limit` turns that were first said in a session and stored after this one."""
    select = "SELECT n FROM turns WHERE session = ? AND n > ? ORDER BY n LIMIT ?"
    return namespace.db.column(select, session_row, after, limit)


def add_request(namespace: OpenNamespace, session_row: int, request: RequestEntry) -> None:
    """Add a request, as yet without a reply."""
    insert = "INSERT INTO work_requests VALUES (?, ?, ?, ?, ?, ?, NULL, ?)"
    texts = encode(request.text), encode(request.gist)
    namespace.db.run(insert, request.turn, namespace.row, session_row, to_micros(request.at), *texts, b"")


def set_reply(namespace: OpenNamespace, request_row: int, reply_row: int, text: str) -> None:
    """Record the latest reply to a request."""
    update = "UPDATE work_requests SET reply_turn = ?, reply = ? WHERE turn = ?"
    namespace.db.run(update, reply_row, encode(text), request_row)


def save_progress(namespace: OpenNamespace, session_row: int, reached: Progress) -> None:
    """Record how far a session is indexed."""
    values = [encode(value) if name in ("title", "reply") else value for name, value in reached._asdict().items()]
    upsert = f"""
        INSERT INTO work_sessions (session, namespace, {_PROGRESS_COLUMNS}) VALUES (?, ?, {sql_placeholders(values)})
        ON CONFLICT (session) DO UPDATE SET ({_PROGRESS_COLUMNS}) = ({sql_placeholders(values)})
    """
    namespace.db.run(upsert, session_row, namespace.row, *values, *values)


def is_complete(namespace: OpenNamespace, rules: int) -> bool:
    """Return whether all of the namespace is indexed by these rules or later ones, with its roots worked out."""
    select = "SELECT 1 FROM work_namespaces WHERE namespace = ? AND rules >= ?"
    return namespace.db.row(select, namespace.row, rules) is not None


def mark_complete(namespace: OpenNamespace, rules: int) -> None:
    """Record that `is_complete` holds. The namespace's roots must have been saved."""
    namespace.db.run("UPDATE work_namespaces SET rules = ? WHERE namespace = ?", rules, namespace.row)


def mark_incomplete(namespace: OpenNamespace) -> None:
    """Record that the index has work to catch up with."""
    namespace.db.run("UPDATE work_namespaces SET rules = 0 WHERE namespace = ? AND rules != 0", namespace.row)


def sessions_behind(namespace: OpenNamespace, rules: int) -> list[int]:
    """Return the row ids of the sessions that have turns not indexed by these rules, the last active first."""
    select = """
        SELECT s.n FROM sessions s
        LEFT JOIN work_sessions w ON w.session = s.n
        WHERE s.namespace = ? AND (w.session IS NULL OR w.rules < ? OR NOT w.is_whole)
        AND EXISTS (SELECT 1 FROM turns WHERE session = s.n)
        ORDER BY s.active DESC
    """
    return namespace.db.column(select, namespace.row, rules)


def forget_turns(namespace: OpenNamespace, rows: Sequence[int]) -> None:
    """Drop all that is indexed of the sessions that these turns are in, or that answer their calls.

    Call it when turns lose or gain their text, and before they move to another session.
    """
    session_rows: set[int] = set()
    for batch in batched(rows):
        wanted = sql_placeholders(batch)
        select = f"""
            SELECT session FROM turns WHERE n IN ({wanted})
            UNION SELECT session FROM work_calls WHERE asked IN ({wanted})
        """
        session_rows.update(namespace.db.column(select, *batch, *batch))
    forget_sessions(namespace, sorted(session_rows))


def forget_sessions(namespace: OpenNamespace, session_rows: Sequence[int]) -> None:
    """Drop all that is indexed of these sessions, so that they are indexed again from their start."""
    db = namespace.db
    for batch in batched(session_rows):
        condition = f"session IN ({sql_placeholders(batch)})"
        for table in TABLES_BY_CALL:
            db.run(f"DELETE FROM {table} WHERE call IN (SELECT n FROM work_calls WHERE {condition})", *batch)
        for table in _TABLES_BY_SESSION:
            db.run(f"DELETE FROM {table} WHERE {condition}", *batch)
    mark_incomplete(namespace)


def may_have_failures(namespace: OpenNamespace, session_row: int, after_number: int) -> bool:
    """Return False if the index is sure that no call of the session has failed since the turn with this number."""
    indexed = progress(namespace, session_row)
    select = """
        SELECT 1 FROM work_calls c JOIN turns t ON t.n = c.asked
        WHERE c.session = ? AND c.outcome = 'failed' AND t.number > ? LIMIT 1
    """
    return not (indexed and indexed.is_whole) or bool(namespace.db.row(select, session_row, after_number))
