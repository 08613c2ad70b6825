"""Looking up tool calls and commands in the index of what was done. No turn's text is read."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros
from foldmem.store import work_files
from foldmem.store.database import MAX_INTEGER, Row, batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

OUTCOMES = ("refused", "interrupted", "failed", "unknown", "passed")  # The worst comes first.


class Call(NamedTuple):
    """One tool call. Each `_row` is a row id, and each `_id` a turn's id."""

    row: int
    session: str
    session_row: int
    at: datetime
    asked_row: int
    asked_id: str
    answer_row: int | None
    answer_id: str | None
    request_row: int | None  # The person's request that led to it.
    tool: str
    kind: str
    outcome: str
    command: str  # The start of the script, if it ran one.
    error: str
    rewound: bool


class CommandUse(NamedTuple):
    """A simple command, how many sessions ran it, and how the scripts that held it fared."""

    command: str
    program: str
    check: str  # The name of the test, linter or build that it runs, or "".
    sessions: int
    passed: int
    failed: int
    refused: int
    last_at: datetime
    last_passed_id: str | None


def calls(
    namespace: OpenNamespace,
    *,
    command: str | None = None,
    program: str | None = None,
    error_kind: str | None = None,
    file: str | None = None,
    changed: bool | None = None,
    outcome: str | None = None,
    session_row: int | None = None,
    request_row: int | None = None,
    after_row: int = 0,
    oldest_first: bool = False,
    limit: int = 50,
) -> list[Call]:
    """Return the calls that pass every filter given, the latest first.

    `command` and `program` are those of any one simple command in the call. `error_kind` is what `errors.kind_of` says
    of its error. `changed` says whether it changed or only read `file`. `after_row` is a turn that it was asked after.
    """
    by_command = "c.n IN (SELECT call FROM work_commands WHERE namespace = ? AND {} = ?)"
    by_file = """c.n IN (
        SELECT f.call FROM work_paths p JOIN work_files f ON f.path = p.n
        WHERE p.namespace = ? AND p.path = ? AND f.changed = coalesce(?, f.changed)
    )"""
    filters: dict[str, list[object]] = {}
    if command is not None:
        filters[by_command.format("text")] = [namespace.row, encode(command)]
    if program is not None:
        filters[by_command.format("program")] = [namespace.row, encode(program)]
    if file is not None:
        filters[by_file] = [namespace.row, encode(file), changed]
    if session_row is not None:
        filters["c.session = ?"] = [session_row]
    if request_row is not None:
        filters["c.request = ?"] = [request_row]
    if not filters:  # Each of those keeps to the namespace, by a narrower index.
        filters["c.namespace = ?"] = [namespace.row]
    if error_kind is not None:
        filters["c.outcome = 'failed' AND c.error_kind = ?"] = [encode(error_kind)]
    if outcome is not None:
        filters["c.outcome = ?"] = [outcome]
    if after_row:
        filters["c.asked + 0 > ?"] = [after_row]  # The sum keeps it off the index of all calls.

    direction = "ASC" if oldest_first else "DESC"
    select = f"""
        SELECT c.n, s.name, c.session, c.at, c.asked, asked.id, c.answer, answer.id, c.request,
            c.tool, c.kind, c.outcome, c.command, c.error
        FROM (
            SELECT * FROM work_calls c WHERE {" AND ".join(filters)}
            ORDER BY c.at {direction}, c.n {direction} LIMIT ?
        ) c
        JOIN sessions s ON s.n = c.session
        JOIN turns asked ON asked.n = c.asked
        LEFT JOIN turns answer ON answer.n = c.answer
        ORDER BY c.at {direction}, c.n {direction}
    """
    values = [value for values_of_filter in filters.values() for value in values_of_filter]
    found = namespace.db.rows(select, *values, limit)
    taken_back = work_files.rewound_rows(namespace) if found else set()
    return [_call(columns, taken_back) for columns in found]


def outcomes(namespace: OpenNamespace, turn_rows: Sequence[int]) -> dict[int, str]:
    """Return the outcome of the call that each of these turns made or answered. Of several, it is the worst."""
    found: dict[int, list[str]] = defaultdict(list)
    for batch in batched(turn_rows):
        for column in ("asked", "answer"):
            select = f"SELECT {column}, outcome FROM work_calls WHERE {column} IN ({sql_placeholders(batch)})"
            for row, outcome in namespace.db.rows(select, *batch):
                found[row].append(outcome)
    return {row: min(of_turn, key=OUTCOMES.index) for row, of_turn in found.items()}


def turn_rows(
    namespace: OpenNamespace, *, file: str | None = None, outcome: str | None = None, limit: int = MAX_INTEGER
) -> list[int]:
    """Return both turns of up to `limit` calls that touched a file and had an outcome, the latest first.

    `file` is a path, a folder, or the last parts of either. None allows any.
    """
    db = namespace.db
    if file is None:
        select = """
            SELECT at, answer, asked FROM work_calls WHERE namespace = ? AND outcome = coalesce(?, outcome)
            ORDER BY at DESC LIMIT ?
        """
        found = db.rows(select, namespace.row, outcome, limit)
    else:
        found = []
        parts = f"/{file.strip('/')}/"
        matching = [encode(path) for path in work_files.known_paths(namespace) if parts in f"/{path}/"]
        for batch in batched(matching):
            select = f"""
                SELECT DISTINCT c.at, c.answer, c.asked
                FROM work_paths p JOIN work_files f ON f.path = p.n JOIN work_calls c ON c.n = f.call
                WHERE p.namespace = ? AND p.path IN ({sql_placeholders(batch)}) AND c.outcome = coalesce(?, c.outcome)
            """
            found += db.rows(select, namespace.row, *batch, outcome)
    found.sort(key=lambda call: (call[0], call[2]), reverse=True)
    rows: dict[int, None] = {}
    for _, answer, asked in found[:limit]:
        rows.update(dict.fromkeys([answer or asked, asked]))
    return list(rows)


def commands(namespace: OpenNamespace, *, checks_only: bool = False, limit: int = 100) -> list[CommandUse]:
    """Return the simple commands that did work, or only the tests, linters and builds. The most used is first."""
    only_checks = "AND length(m.check_name) > 0" if checks_only else ""
    select = f"""
        SELECT used.*, (SELECT id FROM turns WHERE n = used.last_passed) FROM (
            SELECT m.text, m.program, m.check_name, count(DISTINCT c.session) AS sessions,
                count(*) FILTER (WHERE c.outcome = 'passed') AS passed,
                count(*) FILTER (WHERE c.outcome = 'failed') AS failed,
                count(*) FILTER (WHERE c.outcome = 'refused') AS refused,
                max(c.at) AS last_at,
                max(c.asked) FILTER (WHERE c.outcome = 'passed') AS last_passed
            FROM work_commands m JOIN work_calls c ON c.n = m.call
            WHERE m.namespace = ? {only_checks}
            GROUP BY m.text, m.program, m.check_name
            ORDER BY sessions DESC, last_at DESC LIMIT ?
        ) AS used
        ORDER BY sessions DESC, last_at DESC
    """
    found = []
    for columns in namespace.db.rows(select, namespace.row, limit):
        text, program, check = map(decode, columns[:3])
        sessions, passed, failed, refused, last_at, _, last_passed_id = columns[3:]
        at = from_micros(last_at)
        found.append(CommandUse(text, program, check, sessions, passed, failed, refused, at, last_passed_id))
    return found


def _call(columns: Row, taken_back: set[int]) -> Call:
    row, session, session_row, at, asked_row, asked_id, answer_row, answer_id, request_row = columns[:9]
    tool, kind, outcome, command, error = columns[9:]
    return Call(
        row=row,
        session=session,
        session_row=session_row,
        at=from_micros(at),
        asked_row=asked_row,
        asked_id=asked_id,
        answer_row=answer_row,
        answer_id=answer_id,
        request_row=request_row,
        tool=decode(tool),
        kind=kind,
        outcome=outcome,
        command=decode(command),
        error=decode(error),
        rewound=asked_row in taken_back,
    )
