"""Turns: a DAG that only grows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import span_of
from foldmem.core.text import encode, quoted
from foldmem.core.times import from_micros, to_micros
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Message, Removal, Turn
from foldmem.store import bodies, changes
from foldmem.store.database import Row, chunks, marks
from foldmem.store.open_namespace import OpenNamespace


class Position(NamedTuple):
    """Where a turn is, without what it says."""

    row: int
    id: str
    number: int
    total: int


START = Position(0, "", 0, 0)  # The place before a first turn.


def add(namespace: OpenNamespace, session: int, parent: Position, turn: Turn) -> Position:
    tokens = message_tokens(turn.message)
    number, total = parent.number + 1, parent.total + tokens
    n = namespace.db.insert(
        "INSERT INTO turns (namespace, id, parent, number, session, role, speaker, at, priority, removal,"
        " tokens, total) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(
            namespace.row,
            turn.id,
            parent.row or None,
            number,
            session,
            turn.role,
            turn.speaker and encode(turn.speaker),
        ),
        *(to_micros(turn.at), turn.priority, turn.removal, tokens, total),
    )
    bodies.add(namespace, n, turn.message)
    return Position(n, turn.id, number, total)


def replace_with_stub(namespace: OpenNamespace, n: int, turn: Turn, removal: Removal) -> None:
    """The stub keeps the id, and so is the tombstone that stops an import from bringing the text back."""
    rewrite(namespace, n, turn.message.stub(removal), removal)


def rewrite(namespace: OpenNamespace, n: int, message: Message, removal: Removal | None) -> None:
    bodies.remove(namespace, n)
    values = message.speaker and encode(message.speaker), removal, message_tokens(message)
    namespace.db.run("UPDATE turns SET speaker = ?, removal = ?, tokens = ? WHERE n = ?", *values, n)
    bodies.add(namespace, n, message)


def recount(namespace: OpenNamespace, first: int) -> None:
    """Put the totals right after turns have been rewritten, the earliest of them at that row."""
    select = (
        "SELECT t.n, t.parent, t.tokens, t.total, coalesce(p.total, 0) FROM turns t"
        " LEFT JOIN turns p ON p.n = t.parent WHERE t.namespace = ? AND t.n >= ? ORDER BY t.n"
    )
    changed: dict[int, int] = {}
    for n, parent, tokens, total, before in namespace.db.rows(select, namespace.row, first):
        if (right := changed.get(parent, before) + tokens) != total:
            changed[n] = right
    namespace.db.run_many("UPDATE turns SET total = ? WHERE n = ?", [(total, n) for n, total in changed.items()])


def refile(namespace: OpenNamespace, n: int, session: int, turn: Turn) -> None:
    """Take over another store's word on when and where the turn was first said."""
    update = "UPDATE turns SET session = ?, at = ?, priority = ? WHERE n = ?"
    namespace.db.run(update, session, to_micros(turn.at), turn.priority, n)
    changes.touch(namespace, "turn", turn.id)


def place(namespace: OpenNamespace, turn_id: str) -> Position | None:
    row = namespace.db.row(
        "SELECT n, id, number, total FROM turns WHERE namespace = ? AND id = ?", namespace.row, turn_id
    )
    return Position(*row) if row else None


def known(namespace: OpenNamespace, ids: Sequence[str]) -> set[str]:
    """Those of these ids that the namespace has."""
    # Given IN, PostgreSQL reads the whole of a namespace that it takes for a small one.
    select = "SELECT (SELECT id FROM turns WHERE id = wanted.column1 AND namespace = ?) FROM (VALUES {}) AS wanted"
    batches = (
        namespace.db.column(select.format(",".join(["(?)"] * len(some))), namespace.row, *some) for some in chunks(ids)
    )
    return {found for batch in batches for found in batch if found}


def pruned(namespace: OpenNamespace, ids: Sequence[str]) -> list[int]:
    """The rows of those of these turns that are pruned."""
    select = "SELECT n FROM turns WHERE namespace = ? AND removal = 'pruned' AND id IN ({})"
    return [n for some in chunks(ids) for n in namespace.db.column(select.format(marks(some)), namespace.row, *some)]


def span(namespace: OpenNamespace, handle: str) -> list[int]:
    """The rows behind a fold's or a turn's handle, oldest first."""
    if not (spelled := span_of(handle.strip().lower())):
        raise BadInput(f"{quoted(handle)} is not a handle. Give one like fold_3fa9c1d27e40b5a81c or turn_3fa9c1d27e40.")
    last, count = _starting_with(namespace, spelled[0]), spelled[1]
    if not last or count > last.number:
        raise NotFound(f"namespace {namespace.name} has no {handle}. Check the handle, and --namespace.")
    return path(namespace, last, last.number - count)


def place_at(namespace: OpenNamespace, n: int) -> Position:
    return Position(*(namespace.db.row("SELECT n, id, number, total FROM turns WHERE n = ?", n) or START))


def path(namespace: OpenNamespace, last: Position, after: int = 0) -> list[int]:
    """The rows on the way to `last`, oldest first, leaving out the first `after` of them."""
    return namespace.db.column(
        """WITH RECURSIVE path (n, parent, number) AS (
            SELECT n, parent, number FROM turns WHERE n = ? AND number > ?
            UNION ALL
            SELECT t.n, t.parent, t.number FROM path JOIN turns t ON t.n = path.parent WHERE t.number > ?
        ) SELECT n FROM path ORDER BY number""",
        *(last.row, after, after),
    )


def latest_request(namespace: OpenNamespace, last: Position) -> int | None:
    """The row of the last user's turn on the way to `last`."""
    row: int | None = namespace.db.value(
        """WITH RECURSIVE path (n, parent, role) AS (
            SELECT n, parent, role FROM turns WHERE n = ?
            UNION ALL
            SELECT t.n, t.parent, t.role FROM path JOIN turns t ON t.n = path.parent WHERE path.role != 'user'
        ) SELECT n FROM path WHERE role = 'user'""",
        last.row,
    )
    return row


def leads_to(namespace: OpenNamespace, earlier: Position, later: Position) -> bool:
    return earlier == START or path(namespace, later, earlier.number - 1)[:1] == [earlier.row]


def rows_of(namespace: OpenNamespace, *, session: int | None = None, before: int | None = None) -> list[int]:
    """Rows in the order of writing, which puts parents first: all, those first said in a session, or the old."""
    if session is not None:
        return namespace.db.column("SELECT n FROM turns WHERE session = ? ORDER BY n", session)
    return namespace.db.column(
        "SELECT n FROM turns WHERE namespace = ? AND at < ? ORDER BY n",
        namespace.row,
        1 << 62 if before is None else before,
    )


def is_result(namespace: OpenNamespace, n: int) -> bool:
    return bool(namespace.db.row("SELECT 1 FROM turns WHERE n = ? AND role = 'tool'", n))


def reassign(namespace: OpenNamespace, rows: Sequence[int], session: int, heir: int) -> None:
    """Those of these rows that were first said in `session` count as the heir's from now on."""
    for n in rows:
        if namespace.db.run("UPDATE turns SET session = ? WHERE n = ? AND session = ?", heir, n, session):
            changes.touch(namespace, "turn", place_at(namespace, n).id)


def load(namespace: OpenNamespace, rows: Sequence[int]) -> list[Turn]:
    return [turn for _, turn in stream(namespace, rows)]


def stream(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, Turn]]:
    """The turns at these rows, in that order, a few in memory at a time."""
    return ((n, turn) for n, _, turn in stream_with_namespace(namespace, rows))


def stream_with_namespace(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, Turn]]:
    for chunk in chunks(rows, 200):
        found = namespace.db.rows(
            "SELECT t.n, t.namespace, t.id, s.name, t.at, p.id, t.number, t.priority, t.removal, t.role, t.speaker,"
            " b.text, b.parts FROM turns t JOIN bodies b ON b.turn = t.n JOIN sessions s ON s.n = t.session"
            f" LEFT JOIN turns p ON p.n = t.parent WHERE t.n IN ({marks(chunk)})",
            *chunk,
        )
        by_row = {row[0]: row for row in found}
        yield from ((n, by_row[n][1], _turn(namespace, by_row[n][2:])) for n in chunk if n in by_row)


def _starting_with(namespace: OpenNamespace, prefix: str) -> Position | None:
    rows = namespace.db.rows(
        "SELECT n, id, number, total FROM turns WHERE namespace = ? AND id >= ? AND id < ? LIMIT 2",
        *(namespace.row, prefix, prefix + "g"),
    )
    if len(rows) > 1:
        raise NotFound(f"more than one turn starts with {prefix}. Give the whole id.")
    return Position(*rows[0]) if rows else None


def _turn(namespace: OpenNamespace, row: Row) -> Turn:
    turn_id, session, at, parent, number, priority, removal, *said = row
    return Turn(
        turn_id, session, from_micros(at), bodies.message_of(namespace, *said), parent, number, priority, removal
    )
