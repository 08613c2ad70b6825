"""From what the user named to the peer that it is, and the namespaces to sync with it."""

import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.reports import Synced
from foldmem.core.text import quoted
from foldmem.machine.repository import work_tree
from foldmem.machine.settings import Settings
from foldmem.store import peers
from foldmem.store.scope import Scope
from foldmem.sync import folders, git
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import counterpart
from foldmem.sync.servers import Server


class Peer:
    def __init__(
        self, scope: Scope, named: str, settings: Settings, progress: Callable[[int, int], None] | None
    ) -> None:
        self.scope, self.settings, self.progress = scope, settings, progress
        self.location = location_of(named)

    def sync(self, *, everything: bool, again: bool, token: str | None, name: str | None) -> list[Synced]:
        peer = self._server(token) if _is_server(self.location) else self._folder()
        scopes = self._all(peer) if everything else [self.scope]
        exchanges = [Exchange(scope, self.location, self.settings, self.progress) for scope in scopes]
        for exchange in exchanges:
            if again:
                exchange.keep(ours={}, theirs={})
            if isinstance(peer, Server):
                peer.sync(exchange, name)
            else:
                folders.sync(exchange, peer)
        if exchanges and git.is_repository(self.location):
            git.push(self.location)
        elif exchanges and isinstance(peer, Path) and work_tree(self.location):
            exchanges[-1].notices.append("This folder is in a git work tree: commit and push it yourself.")
        return [exchange.report() for exchange in exchanges]

    def _all(self, peer: Server | Path) -> list[Scope]:
        """Every namespace of the peer's, and every one of ours that it would take."""
        theirs = peer.namespaces if isinstance(peer, Server) else dict(folders.namespaces_in(peer, [])).values()
        found = {scope.n: scope for scope in (counterpart(self.scope, other) for other in theirs)}
        if isinstance(peer, Path) or peer.is_open:
            with self.scope.read():
                found = {n: Scope(self.scope.db, name) for n, name in self.scope.visible().items()} | found
        return list(found.values())

    def _server(self, token: str | None) -> Server:
        with self.scope.read():
            token = token or peers.state(self.scope, self.location).get("token")
        if not token:
            raise BadInput(f"{self.location} needs a token. Ask its owner for one, and set FOLDMEM_TOKEN to it.")
        return Server(self.location, token.strip())

    def _folder(self) -> Path:
        if git.is_repository(self.location):
            return git.fetch(self.location)
        folder = Path(self.location)
        with self.scope.read():
            is_known = self.location in peers.locations(self.scope)
        if not folder.is_dir() and (is_known or not folder.parent.is_dir()):
            raise NotFound(f"there is no folder {folder}. Mount its drive, or make the folder.")
        folder.mkdir(exist_ok=True)
        return folder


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


def after_erasure(scope: Scope, settings: Settings, dry_run: bool) -> list[str]:
    """Clear our own bundles where they are within reach. Returns the places that may hold the text still."""
    with scope.read():
        locations = peers.locations(scope)
    places = []
    for location in locations:
        is_repository = git.is_repository(location)
        folder = git.checkout_of(location) if is_repository else Path(location)
        cleared = (
            "what other machines have or wrote in" if not _is_server(location) else "the server and its clients at"
        )
        if not (dry_run or _is_server(location)):
            try:
                folders.clear(Exchange(scope, location, settings), folder)
            except (BadInput, OSError):
                cleared = "every bundle in"
        places.append(f"{cleared} {location}, until you and they run: foldmem sync")
        places += [f"the git history of {location}, and of {folder}"] * is_repository
    return places


def _is_server(location: str) -> bool:
    return location.startswith(("http://", "https://")) and not git.is_repository(location)
