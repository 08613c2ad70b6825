"""After an erasure: removing the text from the bundles that this store wrote, and naming the copies out of reach."""

from pathlib import Path

from foldmem.facts.queries import with_user
from foldmem.store import peers
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync import folders, git
from foldmem.sync.locations import is_server


def after_erasure(namespace: OpenNamespace, dry_run: bool = False, remedy: str = "foldmem sync") -> list[str]:
    """Scrub our own bundles where they are within reach, and return the places that may still hold the text.

    `remedy` is the command that clears the text from another machine.
    """
    with namespace.read():
        synced = []
        for each in _affected(namespace):
            locations = {*peers.locations(each), *peers.written_to(each)}
            synced += [(each, location) for location in sorted(locations)]
    places = []
    for each, location in synced:
        command = remedy
        if each.row != namespace.row:
            command += f" --namespace {each.name}"
        places += _scrub(each, location, command, dry_run)
    return list(dict.fromkeys(places))


def _affected(namespace: OpenNamespace) -> list[OpenNamespace]:
    """Return the namespaces that an erasure here can change. A fact about the user has its ticket in a project."""
    if namespace.name == USER:
        return [namespace.other(name) for name in namespace.visible_namespaces().values()]
    return list(with_user(namespace))


def _scrub(namespace: OpenNamespace, location: str, command: str, dry_run: bool) -> list[str]:
    """Scrub our bundles at one peer, and describe what may hold the text there until `command` is run."""
    if is_server(location):
        return [f"the server and its clients at {location}, until you (with the scope review) and they run: {command}"]
    is_repository = git.is_repository(location)
    folder = git.checkout_of(location) if is_repository else Path(location)
    try:
        is_scrubbed = dry_run or folders.scrub_own_bundles(namespace, location, folder)
    except OSError:
        is_scrubbed = False
    what = "what other machines have or wrote in" if is_scrubbed else "every bundle in"
    places = [f"{what} {location}, until you and they run: {command}"]
    if is_repository:
        places.append(f"the git history of {location}, and of {folder}")
    return places
