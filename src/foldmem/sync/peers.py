"""From what the user named to the peer that it is, and the namespaces to sync with it."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.progress import Progress
from foldmem.core.reports import Synced
from foldmem.core.text import quoted
from foldmem.facts.queries import with_user
from foldmem.machine.repository import work_tree
from foldmem.store import operations, peers
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync import folders, git
from foldmem.sync.exchange import Exchange
from foldmem.sync.http_client import Server
from foldmem.sync.identity import counterpart, identity, is_same


class Peer:
    def __init__(self, namespace: OpenNamespace, named: str, progress: Progress | None) -> None:
        self.namespace, self.settings, self.progress = namespace, namespace.settings, progress
        self.location = location_of(named)

    def sync(self, *, everything: bool, again: bool, token: str | None, name: str | None) -> list[Synced]:
        if name and not _is_server(self.location):
            raise BadInput("only a server is told a namespace's name. Leave out --as.")
        peer = self._server(token) if _is_server(self.location) else self._folder()
        scopes = self._all(peer) if everything else [self.namespace]
        exchanges = [Exchange(namespace, self.location, self.progress) for namespace in scopes]
        is_first = not self._is_known()
        for exchange in exchanges:
            try:
                _exchange(exchange, peer, again, name)
            except BadInput as error:
                if not everything:
                    raise
                exchange.problems.append(str(error))
        if is_first and not everything and isinstance(peer, Path):
            exchanges[0].notices += self._strangers(peer)
        if exchanges and git.is_repository(self.location):
            git.push(self.location)
        elif exchanges and isinstance(peer, Path) and work_tree(self.location):
            exchanges[-1].notices.append("This folder is in a git work tree: commit and push it yourself.")
        return [exchange.report() for exchange in exchanges]

    def _all(self, peer: Server | Path) -> list[OpenNamespace]:
        """Every namespace of the peer's, and every one of ours that it would take."""
        theirs = peer.namespaces if isinstance(peer, Server) else dict(folders.namespaces_in(peer, [])).values()
        merged_first = sorted(theirs, key=lambda other: -len(other.aliases))
        found = {
            namespace.row: namespace for namespace in (counterpart(self.namespace, other) for other in merged_first)
        }
        if isinstance(peer, Path) or peer.is_open:
            with self.namespace.read():
                found = {n: self.namespace.other(name) for n, name in self.namespace.visible().items()} | found
        return list(found.values())

    def _server(self, token: str | None) -> Server:
        with self.namespace.read():
            token = token or peers.state(self.namespace, self.location).get("token")
        if not token:
            raise BadInput(f"{self.location} needs a token. Ask its owner for one, and set FOLDMEM_TOKEN to it.")
        return Server(self.location, token.strip())

    def _folder(self) -> Path:
        if git.is_repository(self.location):
            return git.fetch(self.location)
        folder = Path(self.location)
        if folder.suffix == ".git" and not folder.exists():
            raise NotFound(f"there is no git repository {folder}. Check the path, or run: git init --bare {folder}")
        if folder.is_file():
            raise BadInput(f"{folder} is a file. Give a folder, a git repository or a server.")
        if not folder.is_dir() and (self._is_known() or not folder.parent.is_dir()):
            raise NotFound(f"there is no folder {folder}. Mount its drive, or make the folder.")
        folder.mkdir(exist_ok=True)
        return folder

    def _is_known(self) -> bool:
        with self.namespace.read():
            return self.location in peers.locations(self.namespace)

    def _strangers(self, folder: Path) -> list[str]:
        """A namespace that is not recognised would otherwise look like one with nothing new."""
        own = identity(self.namespace)
        others = [other for _, other in folders.namespaces_in(folder, []) if other.origin != own.origin]
        if not others or any(is_same(own, other) for other in others):
            return []
        names = sorted({quoted(other.name) for other in others})
        listed = ", ".join(names[:5]) + ", …" * (len(names) > 5)
        return [f"This namespace is new there, beside {listed}. To get those too, add: --all"]


def location_of(named: str) -> str:
    """One spelling for each peer."""
    if not named.strip() or not named.isprintable() or named.startswith("-"):
        raise BadInput(f"{quoted(named)} is not a folder, a git repository or a server.")
    if "://" not in named:
        is_remote = git.is_repository(named) and not os.path.exists(named)
        return named if is_remote else os.path.realpath(os.path.expanduser(named))
    if not (named.startswith(("http://", "https://")) or git.is_repository(named)):
        raise BadInput(f"cannot sync with a {named.partition(':')[0]}:// URL. Give a folder, a repository or a server.")
    try:
        has_password = urlsplit(named).password
    except ValueError:
        raise BadInput(f"{quoted(named)} is not a valid URL.") from None
    if has_password:
        raise BadInput("the URL holds a password, which would be stored. Use a git credential helper, or a token.")
    return named.rstrip("/")


def after_erasure(namespace: OpenNamespace, dry_run: bool = False) -> list[str]:
    """Clear our own bundles where they are within reach. Returns the places that may hold the text still."""
    with namespace.read():  # A fact about the user is erased from wherever it is seen.
        touched = (
            [namespace.other(name) for name in namespace.visible().values()]
            if namespace.name == USER
            else with_user(namespace)
        )
        used = [(each, at) for each in touched for at in sorted({*peers.locations(each), *peers.written_to(each)})]
    places = []
    for each, location in used:
        is_repository = git.is_repository(location)
        folder = git.checkout_of(location) if is_repository else Path(location)
        what = "the server and its clients at" if _is_server(location) else "what other machines have or wrote in"
        if not (dry_run or _is_server(location) or _cleared(each, location, folder)):
            what = "every bundle in"
        option = f" --namespace {each.name}" * (each.row != namespace.row)
        you = "you (with the scope review)" if _is_server(location) else "you"
        places.append(f"{what} {location}, until {you} and they run: foldmem sync{option}")
        places += [f"the git history of {location}, and of {folder}"] * is_repository
    return list(dict.fromkeys(places))


def _cleared(namespace: OpenNamespace, location: str, folder: Path) -> bool:
    with suppress(OSError):
        return folders.clear(namespace, location, folder)
    return False


def _exchange(exchange: Exchange, peer: Server | Path, again: bool, name: str | None) -> None:
    namespace = exchange.namespace
    with namespace.write():  # In a new clone this makes the namespace, which has no aliases to be known by until then.
        before = operations.count(namespace, "erase", "unpin")
        if again:
            exchange.keep(ours={}, theirs={})
    peer.sync(exchange, name) if isinstance(peer, Server) else folders.sync(exchange, peer)
    with namespace.read():
        has_erased = operations.count(namespace, "erase", "unpin") != before
    if has_erased:  # We may have written that text to other peers too.
        after_erasure(namespace)


def _is_server(location: str) -> bool:
    return location.startswith(("http://", "https://")) and not git.is_repository(location)
