"""What each session's window looks like at each budget, and which turns were asked back into it."""

from collections.abc import Sequence

from foldmem.store.open_namespace import Scope
from foldmem.store.sessions import Head


def due(scope: Scope, head: Head, budget: int) -> int | None:
    """The total of tokens at which to look at this window again, if it has been looked at before."""
    total: int | None = scope.db.value("SELECT due FROM layouts WHERE session = ? AND budget = ?", head.n, budget)
    return total


def load(scope: Scope, head: Head, budget: int) -> str | None:
    layout: str | None = scope.db.value("SELECT layout FROM layouts WHERE session = ? AND budget = ?", head.n, budget)
    return layout


def save(scope: Scope, head: Head, budget: int, due: int, layout: str) -> None:
    """Keep a layout, unless a rewind or an erasure has overtaken the history that it was made from."""
    scope.db.run(
        "INSERT INTO layouts SELECT n, ?, ?, ? FROM sessions WHERE n = ? AND epoch = ? ON CONFLICT (session, budget)"
        " DO UPDATE SET due = excluded.due, layout = excluded.layout",
        *(budget, due, layout, head.n, head.epoch),
    )


def copy(scope: Scope, source: Head, target: Head) -> None:
    """Give a fork its source's windows, and with them the provider's prompt cache."""
    scope.db.run("INSERT INTO layouts SELECT ?, budget, due, layout FROM layouts WHERE session = ?", target.n, source.n)
    scope.db.run("INSERT INTO unfolded SELECT ?, turn, serial FROM unfolded WHERE session = ?", target.n, source.n)


def discard(scope: Scope, head: Head) -> None:
    scope.db.run("UPDATE sessions SET epoch = epoch + 1 WHERE n = ?", head.n)
    scope.db.run("DELETE FROM layouts WHERE session = ?", head.n)
    scope.db.run("DELETE FROM unfolded WHERE session = ?", head.n)


def ask_back(scope: Scope, head: Head, rows: Sequence[int]) -> None:
    serial = 1 + (scope.db.value("SELECT max(serial) FROM unfolded WHERE session = ?", head.n) or 0)
    scope.db.run_many(
        "INSERT INTO unfolded VALUES (?, ?, ?) ON CONFLICT (session, turn) DO UPDATE SET serial = excluded.serial",
        [(head.n, n, serial) for n in rows],
    )


def asked_back(scope: Scope, head: Head, after: int) -> list[tuple[str, int]]:
    """The id and serial of each turn asked back since serial `after`, in that order."""
    rows = scope.db.rows(
        "SELECT t.id, u.serial FROM unfolded u JOIN turns t ON t.n = u.turn"
        " WHERE u.session = ? AND u.serial > ? ORDER BY u.serial, t.number",
        *(head.n, after),
    )
    return [(turn_id, serial) for turn_id, serial in rows]
