"""Finding the ids and the sessions' names that start with some text."""

from foldmem.store.open_namespace import OpenNamespace

# The table that holds each kind of id. Every other kind is in `records`.
_TABLES = {"turn": "turns", "note": "notes", "pin": "pins", "checkpoint": "checkpoints"}


def ids(namespace: OpenNamespace, kind: str, digits: str, limit: int) -> list[str]:
    """Return up to `limit` ids of a kind whose hex digits start like this, sorted."""
    prefix = f"{kind}_{digits}"
    past_prefix = f"{prefix}g"  # The letter g sorts after every hex digit.
    table = _TABLES.get(kind, "records")
    select = f"SELECT id FROM {table} WHERE namespace = ? AND id >= ? AND id < ? ORDER BY id LIMIT ?"
    return namespace.db.column(select, namespace.row, prefix, past_prefix, limit)


def session_names(namespace: OpenNamespace, prefix: str, hosted_only: bool) -> list[str]:
    """Return the names of the sessions that start like this and are not erased, sorted. Hosted ones were captured."""
    select = "SELECT name FROM sessions WHERE namespace = ? AND state != 'erased' AND substr(name, 1, ?) = ?"
    if hosted_only:
        select += " AND host IS NOT NULL"
    return sorted(namespace.db.column(select, namespace.row, len(prefix), prefix))


def folds_ending_at(namespace: OpenNamespace, turn_id: str) -> tuple[list[int], list[str]]:
    """Return the lengths of the sessions that end at a turn, and the saved layouts of windows that name it."""
    db = namespace.db
    heads = """
        SELECT t.number FROM turns t JOIN sessions s ON s.namespace = t.namespace AND s.head = t.n
        WHERE t.namespace = ? AND t.id = ?
    """
    layouts = """
        SELECT l.layout FROM layouts l JOIN sessions s ON s.n = l.session
        WHERE s.namespace = ? AND l.layout LIKE ?
    """
    return db.column(heads, namespace.row, turn_id), db.column(layouts, namespace.row, f"%{turn_id}%")
