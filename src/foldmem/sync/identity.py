"""Telling that a namespace in another store is this one."""

from foldmem.formats.bundles import Identity
from foldmem.machine.repository import Project
from foldmem.store import namespaces
from foldmem.store.scope import Scope


def identity(scope: Scope) -> Identity:
    with scope.read():
        return Identity(scope.name, *namespaces.identity(scope.db, scope.n))


def is_same(one: Identity, other: Identity) -> bool:
    """Repositories go by their remotes, or failing that their first commits. Anything else goes by its name."""
    if namespaces.USER in (one.name, other.name) or not (one.aliases and other.aliases):
        return one.name == other.name
    have_remotes = all(any(alias.startswith("remote:") for alias in each.aliases) for each in (one, other))
    return any(alias in other.aliases for alias in one.aliases if alias.startswith("remote:") or not have_remotes)


def adopt(scope: Scope, source: Identity) -> None:
    """A namespace that came by sync alone learns its repository, so that a clone made later finds it."""
    if not (isinstance(scope.owner, Project) or identity(scope).aliases or scope.name == namespaces.USER):
        namespaces.add_aliases(scope.db, scope.n, source.aliases)


def counterpart(scope: Scope, other: Identity) -> Scope:
    """The namespace here for one that a peer has, which is made if there is none."""
    with scope.db.write():
        known = (Scope(scope.db, name) for name in scope.visible().values())
        if found := next((each for each in known if is_same(identity(each), other)), None):
            return found
        is_free = not namespaces.find(scope.db, other.name)[0]
        made = Scope(scope.db, other.name if is_free else namespaces.free_name(scope.db, Project(other.name)))
        with made.write():
            adopt(made, other)
        return made
