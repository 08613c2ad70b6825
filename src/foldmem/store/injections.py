"""What hooks have put before a host's model, and which items the user has muted."""

import json
from itertools import groupby, islice

from foldmem.core.records import Injection, Operation
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import operations
from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace

KEPT = 2_000
_SELECT = "SELECT host, session, kind, at, turn, reasons, text FROM injections WHERE namespace = ?"


def add(namespace: OpenNamespace, injection: Injection) -> None:
    host, session, kind, at, turn, reasons, text = injection
    n = namespace.db.insert(
        "INSERT INTO injections (namespace, host, session, kind, at, turn, reasons, text)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(namespace.row, host, session, kind, to_micros(at), turn, json.dumps(reasons), encode(text)),
    )
    namespace.db.run("DELETE FROM injections WHERE n <= ?", n - KEPT)


def of_session(namespace: OpenNamespace, session: str) -> list[Injection]:
    """Oldest first."""
    return list(map(_injection, namespace.db.rows(f"{_SELECT} AND session = ? ORDER BY n", namespace.row, session)))


def latest(namespace: OpenNamespace, session: str | None, count: int) -> list[Injection]:
    """All the parts that the last `count` hooks gave, the newest first. The parts of one share its time."""
    select = f"{_SELECT} AND session = coalesce(?, session) AND reasons != '{{}}' ORDER BY n DESC"
    hooks = groupby(
        map(_injection, namespace.db.rows(select, namespace.row, session)), lambda each: (each.session, each.at)
    )
    return [part for _, parts in islice(hooks, min(count, KEPT)) for part in parts]


def drop(namespace: OpenNamespace, session: str) -> None:
    namespace.db.run("DELETE FROM injections WHERE namespace = ? AND session = ?", namespace.row, session)


def blank(namespace: OpenNamespace) -> None:
    """After an erasure. All namespaces, since a brief quotes from `user`."""
    namespace.db.run("DELETE FROM injections WHERE session = ''")
    namespace.db.run("UPDATE injections SET text = ? WHERE text != ?", b"", b"")


def muted(namespace: OpenNamespace) -> set[str]:
    """Twins are muted and unmuted together, by the id of either."""
    past, found = operations.listing(namespace, "mute", "unmute"), set[str]()
    linked = _linked(past)
    for each in past:
        (found.update if each.kind == "mute" else found.difference_update)(linked.get(each.subject, {each.subject}))
    return found


def twins(namespace: OpenNamespace) -> dict[str, set[str]]:
    """For each item that a mute names as another's twin, all the ids that it goes by."""
    return _linked(operations.listing(namespace, "mute"))


def _linked(past: list[Operation]) -> dict[str, set[str]]:
    linked: dict[str, set[str]] = {}
    for each in past:
        if isinstance(twin := each.detail.get("twin"), str):
            both = linked.get(each.subject, {each.subject}) | linked.get(twin, {twin})
            linked |= dict.fromkeys(both, both)
    return linked


def _injection(row: Row) -> Injection:
    host, session, kind, at, turn, reasons, text = row
    return Injection(host, session, kind, from_micros(at), turn, json.loads(reasons), decode(text))
