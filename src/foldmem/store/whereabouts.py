"""Where the store's projects are, or were. These queries look across namespaces."""

from typing import NamedTuple

from foldmem.store.database import Database


class Whereabouts(NamedTuple):
    """A namespace that belongs to a project, with what its aliases say."""

    id: str
    name: str
    paths: list[str]  # Present and former.
    remotes: list[str]
    has_root_commit: bool
    turns: int


def listing(db: Database) -> list[Whereabouts]:
    """Return every namespace that has a path or a remote."""
    found = []
    for row, namespace_id, name in db.rows("SELECT n, id, name FROM namespaces WHERE merged_into IS NULL ORDER BY n"):
        by_kind: dict[str, list[str]] = {"path": [], "remote": []}
        for alias in db.column("SELECT alias FROM aliases WHERE namespace = ? ORDER BY alias DESC", row):
            kind, _, value = alias.partition(":")
            by_kind.setdefault(kind.removeprefix("former-"), []).append(value)
        if by_kind["path"] or by_kind["remote"]:
            turns = db.value("SELECT count(*) FROM turns WHERE namespace = ?", row)
            found.append(Whereabouts(namespace_id, name, by_kind["path"], by_kind["remote"], "root" in by_kind, turns))
    return found


def namespaces_with_session(db: Database, host: str, session: str) -> list[tuple[str, str, bool]]:
    """Return the id and name of each namespace that has a host's session, and whether it belongs to a project."""
    select = """
        SELECT n.id, n.name, EXISTS (SELECT 1 FROM aliases WHERE namespace = n.n) FROM namespaces n
        WHERE EXISTS (SELECT 1 FROM sessions WHERE namespace = n.n AND name = ? AND host = ?)
        ORDER BY n.n
    """
    return [(namespace_id, name, bool(is_project)) for namespace_id, name, is_project in db.rows(select, session, host)]
