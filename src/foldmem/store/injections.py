"""What hooks have put before a host's model, and which items the user has muted."""

import json
from itertools import groupby, islice

from foldmem.core.records import Injection, Operation
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import operations
from foldmem.store.database import Row
from foldmem.store.open_namespace import Scope

KEPT = 2_000
_SELECT = "SELECT host, session, kind, at, turn, reasons, text FROM injections WHERE namespace = ?"


def add(scope: Scope, injection: Injection) -> None:
    host, session, kind, at, turn, reasons, text = injection
    n = scope.db.insert(
        "INSERT INTO injections (namespace, host, session, kind, at, turn, reasons, text)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(scope.n, host, session, kind, to_micros(at), turn, json.dumps(reasons), encode(text)),
    )
    scope.db.run("DELETE FROM injections WHERE n <= ?", n - KEPT)


def of_session(scope: Scope, session: str) -> list[Injection]:
    """Oldest first."""
    return list(map(_injection, scope.db.rows(f"{_SELECT} AND session = ? ORDER BY n", scope.n, session)))


def latest(scope: Scope, session: str | None, count: int) -> list[Injection]:
    """All the parts that the last `count` hooks gave, the newest first. The parts of one share its time."""
    select = f"{_SELECT} AND session = coalesce(?, session) AND reasons != '{{}}' ORDER BY n DESC"
    hooks = groupby(map(_injection, scope.db.rows(select, scope.n, session)), lambda each: (each.session, each.at))
    return [part for _, parts in islice(hooks, min(count, KEPT)) for part in parts]


def drop(scope: Scope, session: str) -> None:
    scope.db.run("DELETE FROM injections WHERE namespace = ? AND session = ?", scope.n, session)


def blank(scope: Scope) -> None:
    """After an erasure. All namespaces, since a brief quotes from `user`."""
    scope.db.run("DELETE FROM injections WHERE session = ''")
    scope.db.run("UPDATE injections SET text = ? WHERE text != ?", b"", b"")


def muted(scope: Scope) -> set[str]:
    """Twins are muted and unmuted together, by the id of either."""
    past, found = operations.listing(scope, "mute", "unmute"), set[str]()
    linked = _linked(past)
    for each in past:
        (found.update if each.kind == "mute" else found.difference_update)(linked.get(each.subject, {each.subject}))
    return found


def twins(scope: Scope) -> dict[str, set[str]]:
    """For each item that a mute names as another's twin, all the ids that it goes by."""
    return _linked(operations.listing(scope, "mute"))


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
