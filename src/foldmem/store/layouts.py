"""The saved layout of each session's window at each budget, and the turns that were unfolded into its windows.

A layout is the text in which the planner records what it decided at the last fold. It is a cache.
"""

from collections.abc import Sequence

from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

# The folds of a session's recap belong to no window. They are saved in place of a budget that no window can have.
RECAP_KEY = 0
# Nor does the record of how its latest windows began, which decides whether signed thinking may be sent back.
PREFIXES_KEY = -1
# Nor does a model's summary of its folded turns, which every window with folds shows.
SUMMARY_KEY = -2


def due(namespace: OpenNamespace, session: SessionRow, budget: int) -> int | None:
    """Return the session's total of tokens at which this window may need a fold, or None if no layout is saved."""
    select = "SELECT due FROM layouts WHERE session = ? AND budget = ?"
    total: int | None = namespace.db.value(select, session.row, budget)
    return total


def load(namespace: OpenNamespace, session: SessionRow, budget: int) -> str | None:
    """Return the layout that is saved for this session and budget, if there is one."""
    select = "SELECT layout FROM layouts WHERE session = ? AND budget = ?"
    layout: str | None = namespace.db.value(select, session.row, budget)
    return layout


def of_windows(namespace: OpenNamespace, session: SessionRow) -> list[tuple[int, str]]:
    """Return each budget at which the session has a window, with that window's layout."""
    select = "SELECT budget, layout FROM layouts WHERE session = ? AND budget > ? ORDER BY budget"
    return [(budget, layout) for budget, layout in namespace.db.rows(select, session.row, RECAP_KEY)]


def save(namespace: OpenNamespace, session: SessionRow, budget: int, due: int, layout: str) -> None:
    """Save a layout, unless a rewind or an erasure has changed the session's history since `session` was read."""
    upsert = (
        "INSERT INTO layouts SELECT n, ?, ?, ? FROM sessions WHERE n = ? AND epoch = ?"
        " ON CONFLICT (session, budget) DO UPDATE SET due = excluded.due, layout = excluded.layout"
    )
    namespace.db.run(upsert, budget, due, layout, session.row, session.epoch)


def copy(namespace: OpenNamespace, source: SessionRow, target: SessionRow) -> None:
    """Give a fork the windows of its source, so that it can use the provider's prompt cache."""
    copy_layouts = "INSERT INTO layouts SELECT ?, budget, due, layout FROM layouts WHERE session = ?"
    copy_unfolded = "INSERT INTO unfolded SELECT ?, turn, serial FROM unfolded WHERE session = ?"
    namespace.db.run(copy_layouts, target.row, source.row)
    namespace.db.run(copy_unfolded, target.row, source.row)


def discard(namespace: OpenNamespace, session: SessionRow) -> None:
    """Forget a session's layouts and unfolded turns, and keep any layout that is being made from being saved."""
    namespace.db.run("UPDATE sessions SET epoch = epoch + 1 WHERE n = ?", session.row)
    namespace.db.run("DELETE FROM layouts WHERE session = ?", session.row)
    namespace.db.run("DELETE FROM unfolded WHERE session = ?", session.row)


def mark_unfolded(namespace: OpenNamespace, session: SessionRow, rows: Sequence[int]) -> None:
    """Record that these turns were unfolded into the session's windows, all under the next serial number."""
    last_serial = namespace.db.value("SELECT max(serial) FROM unfolded WHERE session = ?", session.row) or 0
    namespace.db.run_many(
        "INSERT INTO unfolded VALUES (?, ?, ?) ON CONFLICT (session, turn) DO UPDATE SET serial = excluded.serial",
        [(session.row, row, last_serial + 1) for row in rows],
    )


def unfolded_since(namespace: OpenNamespace, session: SessionRow, after: int) -> list[tuple[str, int]]:
    """Return the id and serial number of each turn that was unfolded since serial `after`, earliest first."""
    select = (
        "SELECT t.id, u.serial FROM unfolded u JOIN turns t ON t.n = u.turn"
        " WHERE u.session = ? AND u.serial > ? ORDER BY u.serial, t.number"
    )
    return [(turn_id, serial) for turn_id, serial in namespace.db.rows(select, session.row, after)]
