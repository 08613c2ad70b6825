"""Copying all that can be read of a SQLite file's log into a new store, and making that whole again."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress

from foldmem.core.errors import StoreError
from foldmem.core.ids import content_hash
from foldmem.core.text import decode, encode, to_json
from foldmem.store import bodies
from foldmem.store.database import Database, Row
from foldmem.store.schema import CACHE_TABLES

Source = sqlite3.Connection  # A bare one, since a damaged file may not open as a store.

_MAX_GAP = 10_000_000  # After so many row ids that cannot be read, a table is taken to have ended.
_TEXT_COLUMNS = ("text", "goal", "reason", "speaker")
_JSON_COLUMNS = ("parts", "body", "detail")

_LOST_TURN = "NOT IN (SELECT n FROM turns)"
# What stands in for rows that others refer to, and what must go because it refers to a lost one. By what is reported.
_MENDS = {
    "the names of namespaces": """
        INSERT INTO namespaces (n, id, name, origin)
        SELECT namespace, 'ns_' || lower(hex(randomblob(8))), 'salvaged-' || namespace, lower(hex(randomblob(8)))
        FROM (SELECT namespace FROM turns UNION SELECT namespace FROM notes UNION SELECT namespace FROM records)
        WHERE namespace NOT IN (SELECT n FROM namespaces)""",
    "the names of sessions": """
        INSERT INTO sessions (n, namespace, name, started, active, goal, state, head)
        SELECT session, min(namespace), 'salvaged-' || session, min(at), max(at), x'', 'open', max(n) FROM turns
        WHERE session NOT IN (SELECT n FROM sessions) GROUP BY session""",
    "the ends of sessions": f"""
        UPDATE sessions SET head = (SELECT max(n) FROM turns WHERE session = sessions.n) WHERE head {_LOST_TURN}
        AND head > 0""",
    "turns inside sessions": f"""
        UPDATE turns SET parent = (SELECT max(n) FROM turns t WHERE t.session = turns.session AND t.n < turns.n)
        WHERE parent {_LOST_TURN} AND parent > 0""",
    "attachments": """
        DELETE FROM bodies WHERE turn IN (SELECT turn FROM attachments WHERE hash NOT IN (SELECT hash FROM blobs))""",
    "turns": f"DELETE FROM bodies WHERE turn {_LOST_TURN}",
    "links to attachments": "DELETE FROM attachments WHERE turn NOT IN (SELECT turn FROM bodies)",
    "marks on unfolded turns": f"DELETE FROM unfolded WHERE turn {_LOST_TURN}",
    "indexed code": "DELETE FROM code_chunks WHERE file NOT IN (SELECT n FROM code_files)",
}
# The things that sync learns of through the table `changes`: their kind there, their table and their naming column.
_CHANGEABLE = (
    ("session", "sessions", "name"),
    ("pin", "pins", "id"),
    ("checkpoint", "checkpoints", "id"),
    ("record", "records", "id"),
)


def copy_log(source: Source, target: Database, placeholder_meta: object) -> list[str]:
    """Copy every table but the caches into an empty store, inside its write transaction. Return what was lost.

    No index of the source is relied on. A turn whose text is lost gets a stub with `placeholder_meta`.
    """
    is_older = source.execute("PRAGMA user_version").fetchone()[0] < target.version()
    losses = []
    for table in _tables_to_copy(target):
        if is_older and not _has_table(source, table):
            continue
        if not _copy_table(source, target, table):
            losses.append(f"rows of {table}")
    for what, statement in _MENDS.items():
        if target.run(statement):
            losses.append(what)
    if _add_stubs(target, placeholder_meta):
        losses.append("the text of turns")
    if losses:
        _renumber_turns(target)
        _renumber_notes(target)
        _list_all_changes(target)
    return losses


def _tables_to_copy(target: Database) -> list[str]:
    """Return the tables that are no caches. SQLite's own table of sequences is first, since inserting writes there."""
    tables = target.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name != 'sqlite_sequence'")
    return [table for table in tables if table not in CACHE_TABLES and not table.startswith("terms_")]


def _has_table(source: Source, table: str) -> bool:
    return source.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone() is not None


def _copy_table(source: Source, target: Database, table: str) -> bool:
    """Copy the rows of a table that are sound, and return whether those were all."""
    columns = target.column("SELECT name FROM pragma_table_info(?)", table)
    insert = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES ({','.join('?' * len(columns))})"
    is_whole = True
    for values in _read_rows(source, table, columns):
        is_copied = values and _is_sound(dict(zip(columns, values, strict=True))) and target.run(insert, *values)
        if not is_copied:
            is_whole = False
    return is_whole


def _read_rows(source: Source, table: str, columns: Sequence[str]) -> Iterator[Row | None]:
    """Yield a table's rows, and None wherever some cannot be read. After damage, it probes for where they go on."""
    select = f"SELECT rowid, {', '.join(columns)} FROM {table} NOT INDEXED WHERE rowid"
    last = 0  # The row id of the last row that was read.
    gap = 0
    while gap < _MAX_GAP:
        try:
            for row in source.execute(f"{select} > ? ORDER BY rowid", [last + gap]):
                last, gap = row[0], 0
                yield row[1:]
            return
        except sqlite3.DatabaseError:
            yield None
        gap += 1 + gap // 1_000  # The steps grow, so that a long gap is crossed quickly and little is skipped.
        with suppress(sqlite3.DatabaseError):
            for row in source.execute(f"{select} = ?", [last + gap]).fetchall():
                last, gap = row[0], 0
                yield row[1:]


def _is_sound(row: dict[str, object]) -> bool:
    """Return whether a row's content is what its columns should hold. SQLite checks only the pages around it."""
    try:
        for column, value in row.items():
            if column in _TEXT_COLUMNS and isinstance(value, bytes):
                decode(bodies.unpacked(value))
            elif column in _JSON_COLUMNS and isinstance(value, bytes | str):
                json.loads(value)
            elif column == "data" and isinstance(value, bytes) and content_hash(value) != row["hash"]:
                return False
    except (ValueError, StoreError):
        return False
    return True


def _add_stubs(target: Database, placeholder_meta: object) -> int:
    """Give a stub to each turn that has no text, and return how many. One that was erased stays so."""
    textless = "FROM turns WHERE n NOT IN (SELECT turn FROM bodies)"
    found = target.rows(f"SELECT n, removal {textless}")
    for row, removal in found:
        parts = None if removal else encode(to_json({"meta": placeholder_meta}))
        removal = removal or "pruned"
        target.run("UPDATE turns SET removal = ? WHERE n = ?", removal, row)
        target.run("INSERT INTO bodies (turn, text, parts) VALUES (?, ?, ?)", row, encode(f"[{removal}]"), parts)
    return len(found)


def _renumber_turns(target: Database) -> None:
    """Make each turn's number and total of tokens follow from its parent's. A parent's row id is the lower."""
    update = """
        UPDATE turns SET
            number = 1 + coalesce((SELECT number FROM turns p WHERE p.n = turns.parent), 0),
            total = tokens + coalesce((SELECT total FROM turns p WHERE p.n = turns.parent), 0)
        WHERE n = ?
    """
    target.run_many(update, target.rows("SELECT n FROM turns ORDER BY n"))


def _renumber_notes(target: Database) -> None:
    """Close the gaps between notes, and drop the summaries whose blocks that moves."""
    for namespace in target.column("SELECT n FROM namespaces"):
        notes = target.rows("SELECT n, number FROM notes WHERE namespace = ? ORDER BY number", namespace)
        moved = [(place, row) for place, (row, number) in enumerate(notes) if place != number]
        target.run_many("UPDATE notes SET number = ? WHERE n = ?", moved)
        unmoved = len(notes) - len(moved)
        target.run("DELETE FROM summaries WHERE namespace = ? AND first + size > ?", namespace, unmoved)


def _list_all_changes(target: Database) -> None:
    for kind, table, column in _CHANGEABLE:
        last_serial = target.value("SELECT coalesce(max(serial), 0) FROM changes")
        insert = f"INSERT OR IGNORE INTO changes SELECT namespace, ?, {column}, ? + rowid FROM {table}"
        target.run(insert, kind, last_serial)
