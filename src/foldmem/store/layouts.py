"""What each session's window looks like at each budget, and which turns were asked back into it."""

from collections.abc import Sequence

from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow


def due(namespace: OpenNamespace, head: SessionRow, budget: int) -> int | None:
    """The total of tokens at which to look at this window again, if it has been looked at before."""
    total: int | None = namespace.db.value("SELECT due FROM layouts WHERE session = ? AND budget = ?", head.row, budget)
    return total


def load(namespace: OpenNamespace, head: SessionRow, budget: int) -> str | None:
    layout: str | None = namespace.db.value(
        "SELECT layout FROM layouts WHERE session = ? AND budget = ?", head.row, budget
    )
    return layout


def save(namespace: OpenNamespace, head: SessionRow, budget: int, due: int, layout: str) -> None:
    """Keep a layout, unless a rewind or an erasure has overtaken the history that it was made from."""
    namespace.db.run(
        "INSERT INTO layouts SELECT n, ?, ?, ? FROM sessions WHERE n = ? AND epoch = ? ON CONFLICT (session, budget)"
        " DO UPDATE SET due = excluded.due, layout = excluded.layout",
        *(budget, due, layout, head.row, head.epoch),
    )


def copy(namespace: OpenNamespace, source: SessionRow, target: SessionRow) -> None:
    """Give a fork its source's windows, and with them the provider's prompt cache."""
    namespace.db.run(
        "INSERT INTO layouts SELECT ?, budget, due, layout FROM layouts WHERE session = ?", target.row, source.row
    )
    namespace.db.run(
        "INSERT INTO unfolded SELECT ?, turn, serial FROM unfolded WHERE session = ?", target.row, source.row
    )


def discard(namespace: OpenNamespace, head: SessionRow) -> None:
    namespace.db.run("UPDATE sessions SET epoch = epoch + 1 WHERE n = ?", head.row)
    namespace.db.run("DELETE FROM layouts WHERE session = ?", head.row)
    namespace.db.run("DELETE FROM unfolded WHERE session = ?", head.row)


def ask_back(namespace: OpenNamespace, head: SessionRow, rows: Sequence[int]) -> None:
    serial = 1 + (namespace.db.value("SELECT max(serial) FROM unfolded WHERE session = ?", head.row) or 0)
    namespace.db.run_many(
        "INSERT INTO unfolded VALUES (?, ?, ?) ON CONFLICT (session, turn) DO UPDATE SET serial = excluded.serial",
        [(head.row, n, serial) for n in rows],
    )


def asked_back(namespace: OpenNamespace, head: SessionRow, after: int) -> list[tuple[str, int]]:
    """The id and serial of each turn asked back since serial `after`, in that order."""
    rows = namespace.db.rows(
        "SELECT t.id, u.serial FROM unfolded u JOIN turns t ON t.n = u.turn"
        " WHERE u.session = ? AND u.serial > ? ORDER BY u.serial, t.number",
        *(head.row, after),
    )
    return [(turn_id, serial) for turn_id, serial in rows]
