"""Storing turns.

Each turn points at its parent, the turn before it, and forks share their earlier turns. A turn's *path* is the chain
from a first turn down to it. No turn is ever deleted: erasing or pruning one leaves a stub in its place.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import parse_handle
from foldmem.core.text import encode, quoted
from foldmem.core.times import from_micros, to_micros
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Message, Removal, Turn
from foldmem.store import bodies, changes
from foldmem.store.database import MAX_INTEGER, Row, batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

_STREAM_BATCH = 200  # How many turns are in memory at a time.
_SELECT_POSITION = "SELECT n, id, number, total FROM turns"


class Position(NamedTuple):
    """Where a turn is in the log, without its content."""

    row: int
    id: str
    number: int  # The number of turns on its path, itself included.
    total_tokens: int  # The number of tokens on its path, its own included.


START = Position(row=0, id="", number=0, total_tokens=0)  # The position before a first turn.


def add(namespace: OpenNamespace, session_row: int, parent: Position, turn: Turn) -> Position:
    """Store a new turn after `parent`, and return its position. The session's head is not moved."""
    tokens = message_tokens(turn.message)
    number = parent.number + 1
    total = parent.total_tokens + tokens
    row = namespace.db.insert(
        """
        INSERT INTO turns (namespace, id, parent, number, session, role, speaker, at, priority, removal, tokens, total)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        namespace.row,
        turn.id,
        parent.row or None,
        number,
        session_row,
        turn.role,
        _encoded_speaker(turn.message),
        to_micros(turn.at),
        turn.priority,
        turn.removal,
        tokens,
        total,
    )
    bodies.add(namespace, row, turn.message)
    return Position(row, turn.id, number, total)


def rewrite(namespace: OpenNamespace, row: int, message: Message, removal: Removal | None) -> None:
    """Replace a turn's content. That changes its size, so call `recount` after the last rewrite."""
    bodies.remove(namespace, row)
    update = "UPDATE turns SET speaker = ?, removal = ?, tokens = ? WHERE n = ?"
    namespace.db.run(update, _encoded_speaker(message), removal, message_tokens(message), row)
    bodies.add(namespace, row, message)


def recount(namespace: OpenNamespace, first_row: int) -> None:
    """Correct the running totals of tokens after turns were rewritten. `first_row` is the earliest of those."""
    select = """
        SELECT t.n, t.parent, t.tokens, t.total, coalesce(p.total, 0)
        FROM turns t
        LEFT JOIN turns p ON p.n = t.parent
        WHERE t.namespace = ? AND t.n >= ?
        ORDER BY t.n
    """
    corrected: dict[int, int] = {}
    for row, parent_row, tokens, stored_total, parent_total in namespace.db.rows(select, namespace.row, first_row):
        total = corrected.get(parent_row, parent_total) + tokens  # A parent's row id is lower, so it has been seen.
        if total != stored_total:
            corrected[row] = total
    namespace.db.run_many("UPDATE turns SET total = ? WHERE n = ?", [(total, row) for row, total in corrected.items()])


def update_origin(namespace: OpenNamespace, row: int, session_row: int, turn: Turn) -> None:
    """Give a stored turn the session, time and priority that another store has for it."""
    from foldmem.store import work_index  # Commands that only read need not load it.

    work_index.forget_turns(namespace, [row])
    work_index.forget_sessions(namespace, [session_row])
    update = "UPDATE turns SET session = ?, at = ?, priority = ? WHERE n = ?"
    namespace.db.run(update, session_row, to_micros(turn.at), turn.priority, row)
    changes.touch(namespace, "turn", turn.id)


def reassign(namespace: OpenNamespace, rows: Sequence[int], old_session_row: int, new_session_row: int) -> None:
    """Make those of these turns that were first said in one session count as first said in another."""
    from foldmem.store import work_index

    work_index.forget_sessions(namespace, [old_session_row, new_session_row])
    update = "UPDATE turns SET session = ? WHERE n = ? AND session = ?"
    for row in rows:
        was_moved = namespace.db.run(update, new_session_row, row, old_session_row)
        if was_moved:
            changes.touch(namespace, "turn", position_at(namespace, row).id)


def position_of(namespace: OpenNamespace, turn_id: str) -> Position | None:
    """Return the position of the turn with this id, or None."""
    found = namespace.db.row(f"{_SELECT_POSITION} WHERE namespace = ? AND id = ?", namespace.row, turn_id)
    return Position(*found) if found else None


def position_at(namespace: OpenNamespace, row: int) -> Position:
    """Return the position of the turn with this row id, or START if there is none."""
    found = namespace.db.row(f"{_SELECT_POSITION} WHERE n = ?", row)
    return Position(*found) if found else START


def known_ids(namespace: OpenNamespace, ids: Sequence[str]) -> set[str]:
    """Return those of these turn ids that the namespace has."""
    found: set[str] = set()
    for batch in batched(ids):
        # This looks up each id. Given IN, PostgreSQL reads the whole of a namespace that it takes for a small one.
        wanted = ",".join(["(?)"] * len(batch))
        select = f"""
            SELECT (SELECT id FROM turns WHERE id = wanted.column1 AND namespace = ?)
            FROM (VALUES {wanted}) AS wanted
        """
        ids_or_nulls = namespace.db.column(select, namespace.row, *batch)
        found.update(filter(None, ids_or_nulls))
    return found


def pruned_rows(namespace: OpenNamespace, ids: Sequence[str]) -> list[int]:
    """Return the row ids of those of these turns that are pruned."""
    rows = []
    for batch in batched(ids):
        select = f"SELECT n FROM turns WHERE namespace = ? AND removal = 'pruned' AND id IN ({sql_placeholders(batch)})"
        rows += namespace.db.column(select, namespace.row, *batch)
    return rows


def rows_of_handle(namespace: OpenNamespace, handle: str) -> list[int]:
    """Return the row ids of the turns that a fold's or a turn's handle stands for, oldest first."""
    parsed = parse_handle(handle.strip().lower())
    if parsed is None:
        raise BadInput(f"{quoted(handle)} is not a handle. Give one like fold_3fa9c1d27e40b5a81c or turn_3fa9c1d27e40.")
    last_id, count = parsed
    last = _with_id_prefix(namespace, last_id)
    if last is None or count > last.number:
        raise NotFound(f"namespace {namespace.name} has no {handle}. Check the handle, and --namespace.")
    return path(namespace, last, after=last.number - count)


def path(namespace: OpenNamespace, last: Position, after: int = 0) -> list[int]:
    """Return the row ids of the turns on the path to `last`, oldest first, without the first `after` of them."""
    select = """
        WITH RECURSIVE path (n, parent, number) AS (
            SELECT n, parent, number FROM turns WHERE n = ? AND number > ?
            UNION ALL
            SELECT t.n, t.parent, t.number FROM path JOIN turns t ON t.n = path.parent WHERE t.number > ?
        )
        SELECT n FROM path ORDER BY number
    """
    return namespace.db.column(select, last.row, after, after)


def with_neighbours(namespace: OpenNamespace, row: int, reach: int) -> list[int]:
    """Return the row ids of a turn and of up to `reach` turns on each side. After a rewind, the newer way is taken."""
    position = position_at(namespace, row)
    rows = path(namespace, position, after=position.number - reach - 1)
    select = """
        SELECT max(next.n) FROM turns t
        JOIN turns next ON next.session = t.session AND next.number = t.number + 1 AND next.parent = t.n
        WHERE t.n = ?
    """
    for _ in range(reach):
        following = namespace.db.value(select, rows[-1])
        if following is None:
            break
        rows.append(following)
    return rows


def latest_request(namespace: OpenNamespace, last: Position) -> int | None:
    """Return the row id of the user's latest turn on the path to `last`, or None if there is none."""
    select = """
        WITH RECURSIVE path (n, parent, role) AS (
            SELECT n, parent, role FROM turns WHERE n = ?
            UNION ALL
            SELECT t.n, t.parent, t.role FROM path JOIN turns t ON t.n = path.parent WHERE path.role != 'user'
        )
        SELECT n FROM path WHERE role = 'user'
    """
    row: int | None = namespace.db.value(select, last.row)
    return row


def is_on_path(namespace: OpenNamespace, earlier: Position, later: Position) -> bool:
    """Return whether `earlier` is on the path to `later`. START is on every path, and a turn is on its own."""
    if earlier == START:
        return True
    return earlier.row in path(namespace, later, after=earlier.number - 1)


def rows_of(namespace: OpenNamespace, *, session: int | None = None, before: int = MAX_INTEGER) -> list[int]:
    """Return the row ids of the namespace's turns in the order of storing, which puts parents first.

    Give `session`, a row id, for only the turns first said there. Or give `before`, in microseconds, for older turns.
    """
    if session is not None:
        return namespace.db.column("SELECT n FROM turns WHERE session = ? ORDER BY n", session)
    return namespace.db.column("SELECT n FROM turns WHERE namespace = ? AND at < ? ORDER BY n", namespace.row, before)


def is_result(namespace: OpenNamespace, row: int) -> bool:
    """Return whether the turn with this row id is a tool's result."""
    return namespace.db.row("SELECT 1 FROM turns WHERE n = ? AND role = 'tool'", row) is not None


def load(namespace: OpenNamespace, rows: Sequence[int]) -> list[Turn]:
    """Return the turns with these row ids, in that order."""
    return [turn for _, _, turn in stream_with_namespace(namespace, rows)]


def stream(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, Turn]]:
    """Yield each of these row ids with its turn, in that order, with only a few turns in memory at a time."""
    for row, _, turn in stream_with_namespace(namespace, rows):
        yield row, turn


def stream_with_namespace(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, Turn]]:
    """Yield the turns with these row ids, in that order, as (row id, namespace's row id, turn)."""
    for batch in batched(rows, _STREAM_BATCH):
        select = f"""
            SELECT t.n, t.namespace,
                t.id, s.name, t.at, p.id, t.number, t.priority, t.removal, t.role, t.speaker, b.text, b.parts
            FROM turns t
            JOIN bodies b ON b.turn = t.n
            JOIN sessions s ON s.n = t.session
            LEFT JOIN turns p ON p.n = t.parent
            WHERE t.n IN ({sql_placeholders(batch)})
        """
        columns_by_row = {columns[0]: columns for columns in namespace.db.rows(select, *batch)}
        for row in batch:
            columns = columns_by_row.get(row)
            if columns:
                namespace_row = columns[1]
                yield row, namespace_row, _turn(namespace, columns[2:])


def _with_id_prefix(namespace: OpenNamespace, prefix: str) -> Position | None:
    """Return the position of the only turn whose id starts like this, or None. Raise NotFound if several do."""
    past_prefix = f"{prefix}g"  # The letter g sorts after every hex digit.
    select = f"{_SELECT_POSITION} WHERE namespace = ? AND id >= ? AND id < ? LIMIT 2"
    found = namespace.db.rows(select, namespace.row, prefix, past_prefix)
    if len(found) > 1:
        raise NotFound(f"more than one turn starts with {prefix}. Give the whole id.")
    return Position(*found[0]) if found else None


def _encoded_speaker(message: Message) -> bytes | None:
    return encode(message.speaker) if message.speaker else None


def _turn(namespace: OpenNamespace, columns: Row) -> Turn:
    turn_id, session, at, parent, number, priority, removal, role, speaker, text, parts = columns
    message = bodies.message_of(namespace, role, speaker, text, parts)
    return Turn(turn_id, session, from_micros(at), message, parent, number, priority, removal)
