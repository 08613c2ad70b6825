"""Storing namespaces, and recognising a project again after a move, a rename or a new clone.

A namespace's *owner* is a name or a project. A project is recognised by its aliases, which are of these kinds:

    remote:URL        its git remote
    root:COMMIT       its first commit
    path:PATH         where it is on this machine
    former-path:PATH  where it used to be
    name:NAME         the name of a namespace that was merged into it, if that one had no remote or first commit
    orphan:           it was made for a folder that was gone, so it gives its name up to a project that is here
"""

import os
from typing import TYPE_CHECKING

from foldmem.core.ids import make_id
from foldmem.core.text import well_formed
from foldmem.machine.repository import Project
from foldmem.store.database import BLOBS, NAMESPACE_LIST, Database

if TYPE_CHECKING:
    from foldmem.core.reports import Namespace

USER = "user"  # The name of the namespace that spans projects.
END_USERS = "users"  # In the name of an end user's namespace, this comes before the user.

_FORMER = "former-"
_ORPHAN = "orphan:"

# The tables that `merge_into` empties by their `turn` column, and by their `namespace` column.
_TABLES_BY_TURN = ("attachments", "bodies", "unfolded")
_TABLES_BY_NAMESPACE = (
    "code_files", "turns", "sessions", "pins", "checkpoints", "operations", "notes", "summaries", "records", "changes",
    "peers", "bundles", "aliases", "copies", "term_totals", "sources", "injections", "working_folders",
    "work_namespaces", "work_sessions", "work_requests", "work_calls", "work_paths", "work_commands", "work_commits",
    "host_folds", "record_terms", "record_terms_progress",
)  # fmt: skip


def find(db: Database, owner: str | Project) -> tuple[int, bool]:
    """Return the row id of the owner's namespace, or 0, and whether it has all of the owner's aliases already.

    An owner that is text may be a name or an id. If its namespace was merged into another, that one is returned.
    """
    if isinstance(owner, str):
        return _row_named(db, owner), True
    return _find_project(db, owner)


def ensure(db: Database, owner: str | Project) -> int:
    """Return the row id of the owner's namespace, creating it if need be, and record the aliases that it has now."""
    # A writer that holds another namespace may create `user`, so that comes later in the order of locks.
    db.exclude_writers(BLOBS if owner == USER else NAMESPACE_LIST)
    row, _ = find(db, owner)
    if isinstance(owner, str):
        return row or _create(db, owner, id_seed=f"name:{owner}")

    aliases = _aliases_of(owner)
    if not row:
        if _may_displace_orphan(db, owner):
            db.run("UPDATE namespaces SET name = ? WHERE name = ?", _unused_name(db, owner.name), owner.name)
        # The id comes from the most portable alias, so that two machines agree on it without talking.
        row = _create(db, free_name(db, owner), id_seed=aliases[0])
    db.run("DELETE FROM aliases WHERE alias = ?", _path_alias(owner))  # A path leads to only one namespace.
    if db.path:  # On a shared server, most paths are other machines', and only seem to be missing.
        _retire_missing_paths(db, row)
    add_aliases(db, row, aliases)
    if os.path.exists(owner.path):
        db.run("DELETE FROM aliases WHERE alias = ? AND namespace = ?", _ORPHAN, row)
    return row


def mark_orphan(db: Database, row: int) -> None:
    """Record that a namespace was made for a folder that is gone."""
    add_aliases(db, row, [_ORPHAN])


def add_former_path(db: Database, row: int, path: str) -> None:
    """Record that a namespace's project, or a copy of it, used to be at this path."""
    alias = _path_alias(Project(path))
    if alias not in _stored_aliases(db, row):
        add_aliases(db, row, [_FORMER + alias])


def identity(db: Database, row: int) -> tuple[str, str, list[str]]:
    """Return what other stores know a namespace by: its id, its origin, and those aliases that hold on any machine.

    The origin is the random name under which this store makes operations in the namespace.
    """
    namespace_id, origin = db.row("SELECT id, origin FROM namespaces WHERE n = ?", row) or ("", "")
    portable = [alias for alias in _stored_aliases(db, row) if not alias.startswith(("path:", _FORMER, _ORPHAN))]
    return namespace_id, origin, portable


def folders(db: Database, row: int) -> list[str]:
    """Return the folders of this machine that lead to a namespace."""
    return [alias.removeprefix("path:") for alias in _stored_aliases(db, row) if alias.startswith("path:")]


def is_of_end_user(name: str) -> bool:
    """Return whether this is the name of an end user's namespace, such as `shop/users/alice`."""
    return name.split("/")[-2:-1] == [END_USERS]


def add_aliases(db: Database, row: int, aliases: list[str]) -> None:
    """Give a namespace these aliases, beside those that it has."""
    insert = "INSERT INTO aliases (alias, namespace) VALUES (?, ?) ON CONFLICT DO NOTHING"
    db.run_many(insert, [(alias, row) for alias in aliases])


def name_of(db: Database, row: int) -> str | None:
    """Return a namespace's name, or None if it does not exist or has been merged into another."""
    name: str | None = db.value("SELECT name FROM namespaces WHERE n = ? AND merged_into IS NULL", row)
    return name


def names(db: Database) -> dict[int, str]:
    """Return the name of every namespace that has not been merged into another, by row id."""
    return dict(db.rows("SELECT n, name FROM namespaces WHERE merged_into IS NULL"))


def free_name(db: Database, owner: str | Project) -> str:
    """Return the name for a new namespace of this owner. If a project's is taken, it gets a number, as in `shop-2`."""
    if isinstance(owner, str):
        return owner
    return owner.name if _may_displace_orphan(db, owner) else _unused_name(db, owner.name)


def listing(db: Database) -> "list[Namespace]":
    """Return every namespace that has not been merged into another, with its aliases and counts, sorted by name."""
    from foldmem.core.reports import Namespace  # Every command loads this module, and few need that one.

    select = "SELECT n, id, name FROM namespaces WHERE merged_into IS NULL ORDER BY name"
    listed = []
    for row, namespace_id, name in db.rows(select):
        sessions = db.value("SELECT count(*) FROM sessions WHERE namespace = ? AND state != 'erased'", row)
        turns = db.value("SELECT count(*) FROM turns WHERE namespace = ?", row)
        listed.append(Namespace(namespace_id, name, _stored_aliases(db, row), sessions, turns))
    return listed


def merge_into(db: Database, row: int, into: int) -> None:
    """Empty a namespace whose records have been copied into another, and make its name and aliases lead to that one."""
    add_aliases(db, into, [alias for alias in _stored_aliases(db, row) if alias != _ORPHAN])
    if not _is_repository(db, row):  # Then other stores know it only by its name.
        add_aliases(db, into, [f"name:{name_of(db, row)}"])

    # An erasure must still list the old namespace's copies, and clear the bundles that it wrote.
    inherit_copies = """
        INSERT INTO copies (namespace, path)
        SELECT ?, path FROM copies WHERE namespace = ?
        ON CONFLICT DO NOTHING
    """
    inherit_bundles = """
        INSERT INTO bundles (namespace, location, name, size)
        SELECT ?, location, name, size FROM bundles WHERE namespace = ?
        ON CONFLICT DO NOTHING
    """
    inherit_working_folders = """
        INSERT INTO working_folders
        SELECT new.n, new.namespace, f.path FROM working_folders f
        JOIN sessions old ON old.n = f.session
        JOIN sessions new ON new.namespace = ? AND new.name = old.name
        WHERE f.namespace = ?
        ON CONFLICT DO NOTHING
    """
    db.run(inherit_working_folders, into, row)
    db.run(inherit_copies, into, row)
    db.run(inherit_bundles, into, row)

    _delete_contents(db, row)
    db.run("UPDATE namespaces SET merged_into = ? WHERE ? IN (n, merged_into)", into, row)


def _unused_name(db: Database, wanted: str) -> str:
    name = wanted
    number = 1
    while name == USER or _row_named(db, name):
        number += 1
        name = f"{wanted}-{number}"
    return name


def _may_displace_orphan(db: Database, project: Project) -> bool:
    """Return whether the project is on this machine, and an orphan has its name."""
    row = db.value("SELECT n FROM namespaces WHERE name = ? AND merged_into IS NULL", project.name)
    return bool(row) and _ORPHAN in _stored_aliases(db, row) and os.path.isdir(project.path)


def _row_named(db: Database, name_or_id: str) -> int:
    return db.value("SELECT coalesce(merged_into, n) FROM namespaces WHERE ? IN (name, id)", name_or_id) or 0


def _find_project(db: Database, project: Project) -> tuple[int, bool]:
    """Do what `find` does, for a project. The first commit is asked for last, since reading it is slow."""
    by_path = _first_with_alias(db, _path_alias(project))
    if not by_path and not os.path.exists(project.path):  # An old transcript may name a folder that has since moved.
        by_path = _first_with_alias(db, _FORMER + _path_alias(project))
    by_remote = _first_with_alias(db, f"remote:{project.remote}")

    if by_path and (by_path == by_remote or not project.remote):
        has_all_aliases = _has_alias_of_kind(db, by_path, "root") or not project.root_commit()
        return by_path, has_all_aliases
    if by_remote:
        return by_remote, False

    by_root = _rows_with_alias(db, f"root:{project.root_commit()}")
    # The project here has a new remote. It is the same one if its first commit is, or if it was a plain folder before.
    if by_path and (by_path in by_root or not _is_repository(db, by_path)):
        return by_path, False
    for row in by_root:
        # Projects that grew from one template share a first commit. Different remotes tell them apart.
        if not project.remote or not _has_alias_of_kind(db, row, "remote"):
            return row, False
    return 0, False


def _create(db: Database, name: str, id_seed: str) -> int:
    """Add a namespace, and return its row id. Its id is a hash of `id_seed`, or is random if that id is taken."""
    namespace_id = make_id("ns", id_seed)
    if db.row("SELECT 1 FROM namespaces WHERE id = ?", namespace_id):
        namespace_id = make_id("ns", os.urandom(16).hex())
    origin = os.urandom(8).hex()
    return db.insert("INSERT INTO namespaces (id, name, origin) VALUES (?, ?, ?)", namespace_id, name, origin)


def _delete_contents(db: Database, row: int) -> None:
    for table in _TABLES_BY_TURN:
        db.run(f"DELETE FROM {table} WHERE turn IN (SELECT n FROM turns WHERE namespace = ?)", row)
    db.run("DELETE FROM layouts WHERE session IN (SELECT n FROM sessions WHERE namespace = ?)", row)
    db.run("DELETE FROM code_chunks WHERE file IN (SELECT n FROM code_files WHERE namespace = ?)", row)
    db.run("DELETE FROM work_files WHERE call IN (SELECT n FROM work_calls WHERE namespace = ?)", row)
    for table in _TABLES_BY_NAMESPACE:
        db.run(f"DELETE FROM {table} WHERE namespace = ?", row)


def _retire_missing_paths(db: Database, row: int) -> None:
    """Mark the paths that a namespace's project has left as former, so that a new project there starts afresh."""
    for alias in db.column("SELECT alias FROM aliases WHERE namespace = ? AND alias LIKE ?", row, "path:%"):
        if not os.path.exists(alias.removeprefix("path:")):
            db.run("DELETE FROM aliases WHERE alias IN (?, ?)", alias, _FORMER + alias)
            add_aliases(db, row, [_FORMER + alias])


def _aliases_of(project: Project) -> list[str]:
    """Return the aliases that a project has now, the most portable first."""
    aliases = []
    if project.remote:
        aliases.append(f"remote:{project.remote}")
    root_commit = project.root_commit()
    if root_commit:
        aliases.append(f"root:{root_commit}")
    aliases.append(_path_alias(project))
    return aliases


def _path_alias(project: Project) -> str:
    return f"path:{well_formed(project.path)}"


def _stored_aliases(db: Database, row: int) -> list[str]:
    return db.column("SELECT alias FROM aliases WHERE namespace = ? ORDER BY alias", row)


def _rows_with_alias(db: Database, alias: str) -> list[int]:
    return db.column("SELECT namespace FROM aliases WHERE alias = ? ORDER BY namespace", alias)


def _first_with_alias(db: Database, alias: str) -> int:
    """Return the row id of the oldest namespace with this alias, or 0."""
    return min(_rows_with_alias(db, alias), default=0)


def _has_alias_of_kind(db: Database, row: int, kind: str) -> bool:
    return db.row("SELECT 1 FROM aliases WHERE namespace = ? AND alias LIKE ?", row, f"{kind}:%") is not None


def _is_repository(db: Database, row: int) -> bool:
    return _has_alias_of_kind(db, row, "remote") or _has_alias_of_kind(db, row, "root")
