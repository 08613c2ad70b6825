"""Telling that a namespace in another store is this one."""

from collections.abc import Iterable
from itertools import combinations

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.formats.bundles import Identity
from foldmem.machine.repository import Project
from foldmem.store import namespaces
from foldmem.store.open_namespace import OpenNamespace

_KINDS = "remote", "root", "name"  # The surest first.


def identity(namespace: OpenNamespace) -> Identity:
    with namespace.read():
        return Identity(namespace.name, *namespaces.identity(namespace.db, namespace.row))


def is_same(one: Identity, other: Identity) -> bool:
    """Repositories go by their remotes, or failing that their first commits. Anything else goes by its name."""
    if namespaces.USER in (one.name, other.name):
        return one.name == other.name
    kind = next(kind for kind in _KINDS if _keys(one, kind) and _keys(other, kind))
    return bool(_keys(one, kind) & _keys(other, kind))


def matching(own: Identity, others: Iterable[Identity]) -> list[Identity]:
    """Those that are this namespace. A name or a first commit may fit two repositories, which must not be mixed."""
    found = [other for other in others if is_same(own, other)]
    better_known = [other for other in found if _KINDS.index(_known_by(other)) < _KINDS.index(_known_by(own))]
    if not all(is_same(one, other) for one, other in combinations(better_known, 2)):
        listed = ", ".join(sorted({quoted(min(_keys(other, _known_by(other)))) for other in better_known}))
        raise BadInput(f"{quoted(own.name)} could be any of {listed}. Sync from a clone that has its remote.")
    return found


def adopt(namespace: OpenNamespace, source: Identity) -> None:
    """A namespace that came by sync alone learns its repository, so that a clone made later finds it."""
    if (
        not isinstance(namespace.owner, Project)
        and _known_by(identity(namespace)) == "name"
        and namespace.name != namespaces.USER
    ):
        namespaces.add_aliases(
            namespace.db, namespace.row, [each for each in source.aliases if each != f"name:{namespace.name}"]
        )


def counterpart(namespace: OpenNamespace, other: Identity) -> OpenNamespace:
    """The namespace here for one that a peer has, which is made if there is none."""
    with namespace.db.write():
        known = (namespace.other(name) for name in namespace.visible().values())
        if found := next((each for each in known if is_same(identity(each), other)), None):
            return found
        is_free = _known_by(other) == "name" or not namespaces.find(namespace.db, other.name)[0]
        made = namespace.other(other.name if is_free else namespaces.free_name(namespace.db, Project(other.name)))
        with made.write():
            adopt(made, other)
        return made


def _keys(namespace: Identity, kind: str) -> set[str]:
    aliases = (alias.partition(":") for alias in (f"name:{namespace.name}", *namespace.aliases))
    return {key for each, _, key in aliases if each == kind}


def _known_by(namespace: Identity) -> str:
    return next(kind for kind in _KINDS if _keys(namespace, kind))
