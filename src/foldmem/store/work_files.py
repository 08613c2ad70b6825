"""The files that tool calls read and changed, and the roots from which their paths are spelled.

Each path is stored once, both as it was given and relative to the repository. So it can be spelled again cheaply when
another copy of the repository comes to light.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros
from foldmem.store import operations, rewound, sessions, turns
from foldmem.store.database import batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

_FILES_OF_CALLS = "work_calls c JOIN work_files f ON f.call = c.n JOIN work_paths p ON p.n = f.path"
_CALLS_OF_PATHS = "work_paths p JOIN work_files f ON f.path = p.n JOIN work_calls c ON c.n = f.call"


class Spelling(NamedTuple):
    """A path as a tool was given it, and as the index spells it."""

    given: str
    path: str
    is_inside: bool  # Whether it is in the repository.


class Change(NamedTuple):
    """A change to a file, with the turn that asked for it."""

    path: str
    at: datetime
    session: str
    turn_row: int
    turn_id: str


class Touch(NamedTuple):
    """One call's reading or changing of one file."""

    path: str
    is_inside: bool
    is_change: bool
    at: datetime
    session_row: int
    call_row: int
    request_row: int | None
    turn_id: str  # The turn that made the call.
    rewound: bool


def touches(namespace: OpenNamespace, *, paths: Sequence[str] = (), session_rows: Sequence[int] = ()) -> list[Touch]:
    """Return each time that one of these files was read or changed, or any file by these sessions, oldest first."""
    columns = """
        p.path, p.inside, f.changed, c.at, c.session, c.n, c.request, c.asked, (SELECT id FROM turns WHERE n = c.asked)
    """
    found = []
    for batch in batched(paths):
        select = (
            f"SELECT {columns} FROM {_CALLS_OF_PATHS} WHERE p.namespace = ? AND p.path IN ({sql_placeholders(batch)})"
        )
        found += namespace.db.rows(select, namespace.row, *map(encode, batch))
    for rows in batched(session_rows):
        select = f"SELECT {columns} FROM {_FILES_OF_CALLS} WHERE c.session IN ({sql_placeholders(rows)})"
        found += namespace.db.rows(select, *rows)
    taken_back = rewound_rows(namespace)
    listed = []
    for path, inside, changed, at, session_row, call_row, request_row, asked, turn_id in found:
        touch = Touch(
            path=decode(path),
            is_inside=bool(inside),
            is_change=bool(changed),
            at=from_micros(at),
            session_row=session_row,
            call_row=call_row,
            request_row=request_row,
            turn_id=turn_id,
            rewound=asked in taken_back,
        )
        listed.append(touch)
    return sorted(listed, key=lambda touch: (touch.at, touch.call_row, touch.path))


def last_changes(namespace: OpenNamespace, paths: Sequence[str]) -> dict[str, Change]:
    """Return the latest change to each of these files that has one."""
    found = {}
    for path in paths:
        select = f"""
            SELECT c.at, s.name, t.n, t.id FROM {_CALLS_OF_PATHS}
            JOIN sessions s ON s.n = c.session
            JOIN turns t ON t.n = c.asked
            WHERE p.namespace = ? AND p.path = ? AND f.changed
            ORDER BY c.at DESC, c.n DESC LIMIT 1
        """
        for at, session, turn_row, turn_id in namespace.db.rows(select, namespace.row, encode(path)):
            found[path] = Change(path, from_micros(at), session, turn_row, turn_id)
    return found


def files_of_turns(namespace: OpenNamespace, turn_rows: Sequence[int]) -> dict[int, list[str]]:
    """Return the files that were read or changed by the calls that these turns made or answered."""
    found: dict[int, dict[str, None]] = defaultdict(dict)
    for batch in batched(turn_rows):
        for column in ("c.asked", "c.answer"):
            select = f"SELECT {column}, p.path FROM {_FILES_OF_CALLS} WHERE {column} IN ({sql_placeholders(batch)})"
            for row, path in namespace.db.rows(select, *batch):
                found[row][decode(path)] = None
    return {row: sorted(paths) for row, paths in found.items()}


def changed_by_session(
    namespace: OpenNamespace, session_rows: Sequence[int] | None = None, during: range | None = None
) -> dict[int, dict[str, int]]:
    """Return how often these sessions, or all, changed each file of the repository, the most changed first.

    `during` is a range of microseconds.
    """
    return _counts(namespace, "c.session", session_rows, during=during)


def changed_by_request(namespace: OpenNamespace, request_rows: Sequence[int] | None) -> dict[int, dict[str, int]]:
    """Return how often each file of the repository was changed after these requests, the most changed first."""
    return _counts(namespace, "c.request", request_rows)


def known_paths(namespace: OpenNamespace) -> list[str]:
    """Return every path that a call has read or changed, sorted."""
    select = "SELECT DISTINCT path FROM work_paths WHERE namespace = ? ORDER BY path"
    return [decode(path) for path in namespace.db.column(select, namespace.row)]


def add_paths(namespace: OpenNamespace, spellings: Iterable[Spelling]) -> int:
    """Store those of these paths that are new, and return how many are."""
    insert = "INSERT INTO work_paths (namespace, given, path, inside) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    added = 0
    for given, path, is_inside in spellings:
        added += namespace.db.run(insert, namespace.row, encode(given), encode(path), is_inside)
    return added


def drop_unused_paths(namespace: OpenNamespace) -> None:
    """Delete the paths that no indexed call has."""
    delete = """
        DELETE FROM work_paths
        WHERE namespace = ? AND NOT EXISTS (SELECT 1 FROM work_files f WHERE f.path = work_paths.n)
    """
    namespace.db.run(delete, namespace.row)


def spellings(namespace: OpenNamespace) -> list[Spelling]:
    """Return every stored path."""
    found = namespace.db.rows("SELECT given, path, inside FROM work_paths WHERE namespace = ?", namespace.row)
    return [Spelling(decode(given), decode(path), bool(inside)) for given, path, inside in found]


def roots(namespace: OpenNamespace) -> list[str]:
    """Return the top folder of each known copy of the repository."""
    stored = namespace.db.value("SELECT roots FROM work_namespaces WHERE namespace = ?", namespace.row)
    return list(json.loads(stored)) if stored else []


def save_roots(namespace: OpenNamespace, new_roots: list[str], respelled: Iterable[Spelling]) -> None:
    """Replace the known roots, and the spelling of those paths that change with them."""
    upsert = """
        INSERT INTO work_namespaces (namespace, rules, roots) VALUES (?, 0, ?)
        ON CONFLICT (namespace) DO UPDATE SET roots = excluded.roots
    """
    namespace.db.run(upsert, namespace.row, json.dumps(new_roots).encode())
    namespace.db.run_many(
        "UPDATE work_paths SET path = ?, inside = ? WHERE namespace = ? AND given = ?",
        [(encode(path), is_inside, namespace.row, encode(given)) for given, path, is_inside in respelled],
    )


def _counts(
    namespace: OpenNamespace, column: str, wanted: Sequence[int] | None, during: range | None = None
) -> dict[int, dict[str, int]]:
    """Count the calls that changed each file, by the value of a column of the calls. Rewound calls are left out."""
    columns = f"{column}, p.path, c.asked, c.at"
    if wanted is None:
        select = f"SELECT {columns} FROM {_CALLS_OF_PATHS} WHERE p.namespace = ? AND p.inside AND f.changed"
        found = namespace.db.rows(select, namespace.row)
    else:
        found = []
        for batch in batched(wanted):
            select = f"""
                SELECT {columns} FROM {_FILES_OF_CALLS}
                WHERE {column} IN ({sql_placeholders(batch)}) AND p.inside AND f.changed
            """
            found += namespace.db.rows(select, *batch)

    left_out = rewound_rows(namespace)
    counts: dict[int, Counter[bytes]] = defaultdict(Counter)
    for key, path, asked, at in found:
        if key is not None and asked not in left_out and (during is None or at in during):
            counts[key][path] += 1
    return {key: _most_first(count) for key, count in counts.items()}


def _most_first(counts: Counter[bytes]) -> dict[str, int]:
    ordered = sorted(counts, key=lambda path: (-counts[path], path))
    return {decode(path): counts[path] for path in ordered}


def rewound_rows(namespace: OpenNamespace) -> set[int]:
    """Return the row ids of the turns that a host has rewound, or that one of our rewinds took out of their session."""
    rows: set[int] = set()
    for batch in batched(sorted(rewound.ids(namespace))):
        select = f"SELECT n FROM turns WHERE namespace = ? AND id IN ({sql_placeholders(batch)})"
        rows.update(namespace.db.column(select, namespace.row, *batch))
    for name in {operation.subject for operation in operations.listing(namespace, "rewind")}:
        if session := sessions.find(namespace, name):
            rows.update(
                set(turns.rows_of(namespace, session=session.row)) - set(turns.path(namespace, session.position))
            )
    return rows
