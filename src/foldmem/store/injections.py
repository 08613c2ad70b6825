"""The log of what hooks have injected into hosts' sessions, and the items that the user has muted."""

import json
from itertools import groupby, islice

from foldmem.core.records import Injection, Operation
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import operations
from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace

MAX_ROWS = 2_000  # In the whole store. Older rows are deleted.
_SELECT = "SELECT host, session, kind, at, turn, reasons, text FROM injections WHERE namespace = ?"


def add(namespace: OpenNamespace, injection: Injection) -> None:
    """Log an injection, and delete the oldest if the log is full."""
    row = namespace.db.insert(
        "INSERT INTO injections (namespace, host, session, kind, at, turn, reasons, text)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        namespace.row,
        injection.host,
        injection.session,
        injection.kind,
        to_micros(injection.at),
        injection.turn,
        json.dumps(injection.reasons),
        encode(injection.text),
    )
    namespace.db.run("DELETE FROM injections WHERE n <= ?", row - MAX_ROWS)


def of_session(namespace: OpenNamespace, session: str) -> list[Injection]:
    """Return what was injected into a session, oldest first."""
    rows = namespace.db.rows(f"{_SELECT} AND session = ? ORDER BY n", namespace.row, session)
    return [_from_row(row) for row in rows]


def latest(namespace: OpenNamespace, session: str | None, count: int) -> list[Injection]:
    """Return what the last `count` hooks injected, into one session or into any, newest first.

    One hook may inject several parts, which have the same time. A part's `reasons` say why each of its items was
    chosen, and a part with none is left out.
    """
    select = _SELECT + " AND session = coalesce(?, session) AND reasons != '{}' ORDER BY n DESC"
    parts = map(_from_row, namespace.db.rows(select, namespace.row, session))
    by_hook = groupby(parts, key=lambda part: (part.session, part.at))
    found: list[Injection] = []
    for _, parts_of_hook in islice(by_hook, min(count, MAX_ROWS)):
        found.extend(parts_of_hook)
    return found


def erase_texts(namespace: OpenNamespace) -> None:
    """Remove all logged text, the maps given to hosts, and any session that waits to be handed over, after an erasure.

    This covers every namespace of the store, because any brief may quote from the user's own namespace.
    """
    from foldmem.store import handoffs, host_folds  # Most hooks need not load them.

    handoffs.remove_everywhere(namespace)
    host_folds.remove_everywhere(namespace.db)
    namespace.db.run("UPDATE injections SET text = ? WHERE text != ?", b"", b"")


def muted(namespace: OpenNamespace) -> set[str]:
    """Return the ids of the items that must not be injected. Duplicates are muted and unmuted together."""
    history = operations.listing(namespace, "mute", "unmute")
    duplicates = _duplicate_groups(history)
    ids: set[str] = set()
    for operation in history:
        group = duplicates.get(operation.subject, {operation.subject})
        if operation.kind == "mute":
            ids |= group
        else:
            ids -= group
    return ids


def duplicate_groups(namespace: OpenNamespace) -> dict[str, set[str]]:
    """Map each item that was muted as a duplicate of another, and that other, to the ids of their whole group."""
    return _duplicate_groups(operations.listing(namespace, "mute"))


def _duplicate_groups(history: list[Operation]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for operation in history:
        duplicate = operation.detail.get("twin")  # The id of the item that the muted one duplicates.
        if isinstance(duplicate, str):
            group = groups.get(operation.subject, {operation.subject}) | groups.get(duplicate, {duplicate})
            for item_id in group:
                groups[item_id] = group
    return groups


def _from_row(row: Row) -> Injection:
    host, session, kind, at, turn, reasons, text = row
    return Injection(host, session, kind, from_micros(at), turn, json.loads(reasons), decode(text))
