"""Namespaces, and the aliases by which a repository is known again after a move, a rename or a new clone."""

import os
from itertools import count
from typing import TYPE_CHECKING

from foldmem.core.ids import make_id
from foldmem.core.text import well_formed
from foldmem.machine.repository import Project
from foldmem.store.database import Database

if TYPE_CHECKING:
    from foldmem.core.reports import Namespace


USER = "user"
_FORMER = "former-"


def find(db: Database, owner: str | Project) -> tuple[int, bool]:
    """The owner's namespace or 0, and whether it has all of the owner's aliases already."""
    if isinstance(owner, str):
        return db.value("SELECT coalesce(merged_into, n) FROM namespaces WHERE ? IN (name, id)", owner) or 0, True

    at_path = _known_as(db, _path_alias(owner))[0]
    if not (at_path or os.path.exists(owner.path)):  # As an old transcript may name it.
        at_path = _known_as(db, _FORMER + _path_alias(owner))[0]
    at_remote = _known_as(db, f"remote:{owner.remote}")[0]
    if at_path and (at_path == at_remote or not owner.remote):
        return at_path, _has(db, at_path, "root") or not owner.root_commit()
    if at_remote:
        return at_remote, False
    related = _known_as(db, f"root:{owner.root_commit()}")
    if at_path and (at_path in related or not (_has(db, at_path, "remote") or _has(db, at_path, "root"))):
        return at_path, False
    # Projects grown from one template share a first commit. Different remotes tell them apart.
    return next(n for n in related if not (n and owner.remote and _has(db, n, "remote"))), False


def ensure(db: Database, owner: str | Project) -> int:
    """Find or make the owner's namespace, and record the aliases that it goes by now."""
    db.exclude_writers(0)
    n, _ = find(db, owner)
    aliases = [] if isinstance(owner, str) else _aliases(owner)
    if not n:
        name = free_name(db, owner)
        new_id = make_id("ns", aliases[0] if aliases else f"name:{name}")
        if db.row("SELECT 1 FROM namespaces WHERE id = ?", new_id):
            new_id = make_id("ns", os.urandom(16).hex())
        n = db.insert("INSERT INTO namespaces (id, name, origin) VALUES (?, ?, ?)", new_id, name, os.urandom(8).hex())
    db.run_many("DELETE FROM aliases WHERE alias = ?", [(alias,) for alias in aliases if alias.startswith("path:")])
    if aliases and db.path:  # On a shared server, most paths are other machines'.
        _give_up_paths(db, n)
    add_aliases(db, n, aliases)
    return n


def identity(db: Database, n: int) -> tuple[str, str, list[str]]:
    """Its id, its origin here, and the aliases that hold on any machine."""
    namespace_id, origin = db.row("SELECT id, origin FROM namespaces WHERE n = ?", n) or ("", "")
    aliases = db.column("SELECT alias FROM aliases WHERE namespace = ? ORDER BY alias", n)
    return namespace_id, origin, [alias for alias in aliases if not alias.startswith(("path:", _FORMER))]


def add_aliases(db: Database, n: int, aliases: list[str]) -> None:
    db.run_many("INSERT INTO aliases VALUES (?, ?) ON CONFLICT DO NOTHING", [(alias, n) for alias in aliases])


def name_of(db: Database, n: int) -> str | None:
    name: str | None = db.value("SELECT name FROM namespaces WHERE n = ? AND merged_into IS NULL", n)
    return name


def names(db: Database) -> dict[int, str]:
    return dict(db.rows("SELECT n, name FROM namespaces WHERE merged_into IS NULL"))


def free_name(db: Database, owner: str | Project) -> str:
    if isinstance(owner, str):
        return owner
    names = (owner.name if number == 1 else f"{owner.name}-{number}" for number in count(1))
    return next(name for name in names if name != USER and not find(db, name)[0])


def listing(db: Database) -> "list[Namespace]":
    from foldmem.core.reports import Namespace

    return [
        Namespace(
            namespace_id,
            name,
            db.column("SELECT alias FROM aliases WHERE namespace = ? ORDER BY alias", n),
            db.value("SELECT count(*) FROM sessions WHERE namespace = ? AND state != 'erased'", n),
            db.value("SELECT count(*) FROM turns WHERE namespace = ?", n),
        )
        for n, namespace_id, name in db.rows("SELECT n, id, name FROM namespaces WHERE merged_into IS NULL ORDER BY 3")
    ]


def dissolve(db: Database, n: int, into: int) -> None:
    """Empty a namespace whose records have been copied into another, and let its name and aliases lead there."""
    for table in ("attachments", "bodies", "unfolded"):
        db.run(f"DELETE FROM {table} WHERE turn IN (SELECT n FROM turns WHERE namespace = ?)", n)
    db.run("DELETE FROM layouts WHERE session IN (SELECT n FROM sessions WHERE namespace = ?)", n)
    db.run("DELETE FROM code_chunks WHERE file IN (SELECT n FROM code_files WHERE namespace = ?)", n)
    db.run("DELETE FROM code_files WHERE namespace = ?", n)
    db.run("INSERT INTO aliases SELECT alias, ? FROM aliases WHERE namespace = ? ON CONFLICT DO NOTHING", into, n)
    if not (_has(db, n, "remote") or _has(db, n, "root")):  # Other stores know it by its name.
        add_aliases(db, into, [f"name:{name_of(db, n)}"])
    db.run("INSERT INTO copies SELECT ?, path FROM copies WHERE namespace = ? ON CONFLICT DO NOTHING", into, n)
    # The bundles that were written under the old name are still ours to clear.
    kept = "SELECT ?, location, name, size FROM bundles WHERE namespace = ?"
    db.run(f"INSERT INTO bundles {kept} ON CONFLICT DO NOTHING", into, n)
    owned = "turns", "sessions", "pins", "checkpoints", "operations", "notes", "summaries", "records", "changes"
    for table in (*owned, "peers", "bundles", "aliases", "copies", "term_totals", "sources", "injections"):
        db.run(f"DELETE FROM {table} WHERE namespace = ?", n)
    db.run("UPDATE namespaces SET merged_into = ? WHERE ? IN (n, merged_into)", into, n)


def _give_up_paths(db: Database, n: int) -> None:
    """Those that it has left, so that a new project there does not inherit its memory."""
    for alias in db.column("SELECT alias FROM aliases WHERE namespace = ? AND alias LIKE ?", n, "path:%"):
        if not os.path.exists(alias.removeprefix("path:")):
            db.run("DELETE FROM aliases WHERE alias IN (?, ?)", alias, _FORMER + alias)
            add_aliases(db, n, [_FORMER + alias])


def _aliases(project: Project) -> list[str]:
    """The most portable first: it seeds the id, so two machines agree on that without talking."""
    keys = {"remote": project.remote, "root": project.root_commit()}
    return [*(f"{kind}:{key}" for kind, key in keys.items() if key), _path_alias(project)]


def _path_alias(project: Project) -> str:
    return f"path:{well_formed(project.path)}"


def _known_as(db: Database, alias: str) -> list[int]:
    """The namespaces with this alias, and then 0."""
    return [*db.column("SELECT namespace FROM aliases WHERE alias = ? ORDER BY namespace", alias), 0]


def _has(db: Database, n: int, kind: str) -> bool:
    return bool(db.row("SELECT 1 FROM aliases WHERE namespace = ? AND alias LIKE ?", n, f"{kind}:%"))
