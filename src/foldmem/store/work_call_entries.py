"""Writing tool calls to the index of what was done."""

from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import encode
from foldmem.core.times import to_micros
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_index import TABLES_BY_CALL


class CommandEntry(NamedTuple):
    """One simple command of a call."""

    text: str
    program: str
    check: str  # The name of the test, linter or build that it runs, or "".
    folder: str  # Where the call went to run it, or "" if it stayed where the agent was.


class CallEntry(NamedTuple):
    """What one tool call did. `asked` and `answer` are the row ids of its two turns."""

    asked: int
    position: int  # Among the calls of that turn.
    answer: int | None
    tool: str
    kind: str
    outcome: str
    command: str
    error: str
    error_kind: str
    files: dict[str, bool]  # Whether each was changed, by its path as given.
    commands: list[CommandEntry]
    commits: list[tuple[str, str]]  # The hash and the subject of each.


def add(namespace: OpenNamespace, session_row: int, call: CallEntry, at: datetime, request_row: int | None) -> None:
    """Add a call that followed this request. The paths of its files must be stored first."""
    db = namespace.db
    if call.answer:
        _drop_unanswered(namespace, session_row, call)
    row = db.insert(
        """
        INSERT INTO work_calls (
            namespace, session, request, asked, position, answer, at, kind, outcome, tool, command, error, error_kind
        ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        *(namespace.row, session_row, request_row, call.asked, call.position, call.answer, to_micros(at)),
        *(call.kind, call.outcome),
        *map(encode, (call.tool, call.command, call.error, call.error_kind)),
    )
    for given, is_changed in call.files.items():
        insert = "INSERT INTO work_files SELECT ?, n, ? FROM work_paths WHERE namespace = ? AND given = ?"
        db.run(insert, row, is_changed, namespace.row, encode(given))
    for command in call.commands:
        db.run("INSERT INTO work_commands VALUES (?, ?, ?, ?, ?, ?)", row, namespace.row, *map(encode, command))
    for commit_hash, subject in call.commits:
        db.run("INSERT INTO work_commits VALUES (?, ?, ?, ?)", row, namespace.row, commit_hash, encode(subject))


def _drop_unanswered(namespace: OpenNamespace, session_row: int, call: CallEntry) -> None:
    """Drop the entry that a call got before its result came, if it has one."""
    db = namespace.db
    select = "SELECT n FROM work_calls WHERE asked = ? AND position = ? AND answer IS NULL AND session + 0 = ?"
    for row in db.column(select, call.asked, call.position, session_row):  # The sum keeps it off the wider index.
        for table in TABLES_BY_CALL:
            db.run(f"DELETE FROM {table} WHERE call = ?", row)
        db.run("DELETE FROM work_calls WHERE n = ?", row)
