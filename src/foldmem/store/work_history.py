"""The queries by which a briefing weighs many sessions at once, in the index of what was done.

They run on every prompt, so they return values as they are stored, and read no turn's text.
"""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.store.database import batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace


class PastSession(NamedTuple):
    """The little that it takes to weigh a session."""

    row: int
    name: str
    parent: str | None  # Only a sub-agent's session has one.
    branch: str | None
    tokens: int
    uses_tools: bool


class Edit(NamedTuple):
    """A change to a file of the repository."""

    session_row: int
    path: str
    turn_id: str


class Run(NamedTuple):
    """One simple command of a shell call. The outcome is that of the whole call."""

    call_row: int
    session_row: int
    turn_id: str
    answer_id: str | None
    outcome: str
    command: str
    program: str
    check: str  # The name of the test, linter or build that it runs, or "".
    folder: str  # Where the call went first, or "".


class Failure(NamedTuple):
    """A call that failed, and the line that says why."""

    call_row: int
    session_row: int
    error: str


def has_calls(namespace: OpenNamespace) -> bool:
    """Return whether any session of the namespace has called a tool."""
    return bool(namespace.db.row("SELECT 1 FROM work_calls WHERE namespace = ? LIMIT 1", namespace.row))


def past_sessions(namespace: OpenNamespace) -> list[PastSession]:
    """Return the sessions that have turns and are not erased, the last active first."""
    select = """
        SELECT s.n, s.name, s.parent, s.branch, head.total, EXISTS (SELECT 1 FROM work_calls c WHERE c.session = s.n)
        FROM sessions s JOIN turns head ON head.n = s.head
        WHERE s.namespace = ? AND s.state != 'erased'
        ORDER BY s.active DESC, s.n DESC
    """
    return list(map(PastSession._make, namespace.db.rows(select, namespace.row)))


def sessions_of_messages(namespace: OpenNamespace, turn_rows: Sequence[int]) -> dict[int, tuple[int, str]]:
    """Return the session's row id and the turn's id for each of these turns that a user or an assistant wrote."""
    found = {}
    for batch in batched(turn_rows):
        select = f"""
            SELECT n, session, id FROM turns WHERE n IN ({sql_placeholders(batch)}) AND role IN ('user', 'assistant')
        """
        for row, session_row, turn_id in namespace.db.rows(select, *batch):
            found[row] = session_row, turn_id
    return found


def edits(namespace: OpenNamespace, session_rows: Sequence[int]) -> list[Edit]:
    """Return the changes that these sessions made to files of the repository."""
    found = []
    for batch in batched(session_rows):
        select = f"""
            SELECT c.session, p.path, asked.id
            FROM work_calls c
            CROSS JOIN work_files f CROSS JOIN work_paths p CROSS JOIN turns asked
            WHERE c.session IN ({sql_placeholders(batch)}) AND c.kind IN ('edit', 'shell')
            AND f.call = c.n AND f.changed AND p.n = f.path AND p.inside AND asked.n = c.asked
        """  # CROSS JOIN makes SQLite start from the sessions, and not from every path.
        for session_row, path, turn_id in namespace.db.rows(select, *batch):
            found.append(Edit(session_row, decode(path), turn_id))
    return found


def repository_paths(namespace: OpenNamespace) -> list[str]:
    """Return the paths in the repository that any call has read or changed."""
    select = "SELECT DISTINCT path FROM work_paths WHERE namespace = ? AND inside"
    return [decode(path) for path in namespace.db.column(select, namespace.row)]


def sessions_that_changed(namespace: OpenNamespace, paths: Collection[str]) -> set[int]:
    """Return the row ids of the sessions that changed any of these files."""
    found: set[int] = set()
    for batch in batched([encode(path) for path in paths]):
        select = f"""
            SELECT DISTINCT c.session
            FROM work_paths p JOIN work_files f ON f.path = p.n JOIN work_calls c ON c.n = f.call
            WHERE p.namespace = ? AND p.path IN ({sql_placeholders(batch)}) AND f.changed
        """
        found.update(namespace.db.column(select, namespace.row, *batch))
    return found


def runs(namespace: OpenNamespace, session_rows: Sequence[int]) -> list[Run]:
    """Return the commands of these sessions that do work, the latest call first."""
    select = f"""
        SELECT c.n, c.session, asked.id, answer.id, c.outcome, m.text, m.program, m.check_name, m.folder
        FROM work_calls c
        JOIN work_commands m ON m.call = c.n
        JOIN turns asked ON asked.n = c.asked
        LEFT JOIN turns answer ON answer.n = c.answer
        WHERE c.session IN ({sql_placeholders(session_rows)}) AND c.kind = 'shell'
        ORDER BY c.at DESC, c.n DESC, m.text
    """
    found = namespace.db.rows(select, *session_rows) if session_rows else []
    text_of = cache(decode)  # The same few commands recur.
    return [Run._make([*columns[:5], *map(text_of, columns[5:])]) for columns in found]


def latest_errors(namespace: OpenNamespace, limit: int) -> list[Failure]:
    """Return the latest shell calls that failed with an error, the latest first."""
    select = """
        SELECT n, session, error FROM work_calls
        WHERE namespace = ? AND outcome = 'failed' AND kind = 'shell' AND length(error) > 0
        ORDER BY at DESC LIMIT ?
    """
    found = namespace.db.rows(select, namespace.row, limit)
    return [Failure(call_row, session_row, decode(error)) for call_row, session_row, error in found]


def list_keeping_turns(namespace: OpenNamespace, session_row: int) -> list[int]:
    """Return both turns of each of a session's calls to a tool that keeps a plan or a to-do list, in order."""
    select = "SELECT asked, answer FROM work_calls WHERE session = ? AND kind = 'bookkeeping' AND answer IS NOT NULL"
    return sorted({row for pair in namespace.db.rows(select, session_row) for row in pair})
