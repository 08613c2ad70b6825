"""Recognising that a namespace in another store is the same project as one here."""

from collections.abc import Iterable
from itertools import combinations

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.formats.bundles import Identity
from foldmem.machine.repository import Project
from foldmem.store import namespaces
from foldmem.store.open_namespace import OpenNamespace

# The kinds of alias that tell a project, the surest first: a git remote, a first commit, and a mere name.
_ALIAS_KINDS = ("remote", "root", "name")


def identity(namespace: OpenNamespace) -> Identity:
    """Return what another store needs to recognise this namespace."""
    with namespace.read():
        return Identity(namespace.name, *namespaces.identity(namespace.db, namespace.row))


def is_same(one: Identity, other: Identity) -> bool:
    """Return whether two namespaces are one project, judged by the surest kind of alias that both have."""
    if namespaces.USER in (one.name, other.name):
        return one.name == other.name
    kind = next(kind for kind in _ALIAS_KINDS if _aliases(one, kind) and _aliases(other, kind))
    return not _aliases(one, kind).isdisjoint(_aliases(other, kind))


def matching(own: Identity, others: Iterable[Identity]) -> list[Identity]:
    """Return those of the others that are our project.

    A name or a first commit may fit two repositories, which must not be mixed. That raises `BadInput`.
    """
    found = [other for other in others if is_same(own, other)]
    own_rank = _ALIAS_KINDS.index(_surest_kind(own))
    better_known = [other for other in found if _ALIAS_KINDS.index(_surest_kind(other)) < own_rank]
    if all(is_same(one, other) for one, other in combinations(better_known, 2)):
        return found
    candidates = {quoted(min(_aliases(other, _surest_kind(other)))) for other in better_known}
    listed = ", ".join(sorted(candidates))
    raise BadInput(f"{quoted(own.name)} could be any of {listed}. Sync from a clone that has its remote.")


def adopt(namespace: OpenNamespace, source: Identity) -> None:
    """Give a namespace that is known only by its name the source's aliases, so that a later clone finds it."""
    if isinstance(namespace.owner, Project) or namespace.name == namespaces.USER:
        return
    if _surest_kind(identity(namespace)) == "name":
        aliases = [alias for alias in source.aliases if alias != f"name:{namespace.name}"]
        namespaces.add_aliases(namespace.db, namespace.row, aliases)


def counterpart(namespace: OpenNamespace, theirs: Identity) -> OpenNamespace:
    """Return the namespace of this store that is the same project as a peer's. Create it if there is none."""
    with namespace.db.write():
        for name in namespace.visible_namespaces().values():
            candidate = namespace.other(name)
            if is_same(identity(candidate), theirs):
                return candidate
        name = theirs.name
        row_with_that_name, _ = namespaces.find(namespace.db, name)
        if row_with_that_name and _surest_kind(theirs) != "name":  # Another repository has the name here.
            name = namespaces.free_name(namespace.db, Project(name))
        created = namespace.other(name)
        with created.write():
            adopt(created, theirs)
        return created


def _aliases(namespace: Identity, kind: str) -> set[str]:
    """Return the namespace's aliases of one kind, without their prefix. Its own name counts as an alias."""
    prefix = f"{kind}:"
    aliases = [f"name:{namespace.name}", *namespace.aliases]
    return {alias.removeprefix(prefix) for alias in aliases if alias.startswith(prefix)}


def _surest_kind(namespace: Identity) -> str:
    return next(kind for kind in _ALIAS_KINDS if _aliases(namespace, kind))
