"""The queries by which a search learns what work its candidates were part of. Everything is given by row id."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.core.text import decode
from foldmem.store.database import Database, batched, sql_placeholders


class Session(NamedTuple):
    """A session's length, and its branch or an empty string."""

    turn_count: int
    branch: str


def sessions(db: Database, rows: Sequence[int]) -> dict[int, Session]:
    """Return these sessions, each of which has turns."""
    found = {}
    for batch in batched(rows):
        select = f"""
            SELECT s.n, (SELECT max(t.number) FROM turns t WHERE t.session = s.n), s.branch
            FROM sessions s WHERE s.n IN ({sql_placeholders(batch)})
        """
        for row, turn_count, branch in db.rows(select, *batch):
            found[row] = Session(turn_count, branch or "")
    return found


def turns_in_changes(db: Database, turn_rows: Sequence[int]) -> set[int]:
    """Return those of these turns that are, or follow, a request for which a file was changed."""
    found: set[int] = set()
    for batch in batched(turn_rows):
        select = f"""
            SELECT t.n FROM turns t
            WHERE t.n IN ({sql_placeholders(batch)}) AND EXISTS (
                SELECT 1 FROM work_calls c JOIN work_files f ON f.call = c.n
                WHERE f.changed
                AND c.request = (SELECT max(r.turn) FROM work_requests r WHERE r.session = t.session AND r.turn <= t.n)
            )
        """
        found.update(db.column(select, *batch))
    return found


def changed_paths(db: Database, session_rows: Sequence[int]) -> defaultdict[int, list[str]]:
    """Return the files of the repository that each of these sessions changed."""
    found = defaultdict(list)
    for batch in batched(session_rows):
        select = f"""
            SELECT DISTINCT c.session, p.path
            FROM work_calls c JOIN work_files f ON f.call = c.n JOIN work_paths p ON p.n = f.path
            WHERE c.session IN ({sql_placeholders(batch)}) AND f.changed AND p.inside
        """
        for row, path in db.rows(select, *batch):
            found[row].append(decode(path))
    return found
