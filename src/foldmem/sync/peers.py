"""Syncing one namespace, or all of them, with one peer: a folder, a git repository or a server."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.progress import Progress
from foldmem.core.reports import Synced
from foldmem.core.text import quoted
from foldmem.formats.bundles import Identity
from foldmem.machine.repository import work_tree
from foldmem.store import operations, peers
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync import encryption, folders, git
from foldmem.sync.erased_copies import after_erasure
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import counterpart, identity, is_same
from foldmem.sync.locations import is_server, location_of

_NAMES_SHOWN = 5


class Peer:
    """The peer that the user named, and how to sync with it.

    With `all_namespaces`, every namespace of either side is synced. With `again`, all is sent anew.
    """

    def __init__(
        self, namespace: OpenNamespace, named: str, *, all_namespaces: bool, again: bool, progress: Progress | None
    ) -> None:
        self.namespace = namespace
        self.location = location_of(named)
        self.all_namespaces = all_namespaces
        self.again = again
        self.progress = progress

    def sync(self, token: str | None, name: str | None, key: str | None = None) -> list[Synced]:
        """Sync, and return a report for each namespace.

        A server needs a `token`, and may know ours by a `name`. A `key` encrypts a folder or a repository.
        """
        if is_server(self.location):
            if key is not None:
                raise BadInput("a server reads what it is sent, so a key cannot encrypt it. Leave out the key.")
            exchanges = self._sync_with_server(token, name)
        elif name:
            raise BadInput("only a server is told a namespace's name. Leave out --as.")
        else:
            exchanges = self._sync_through_folder(key)
        return [exchange.report() for exchange in exchanges]

    def _sync_with_server(self, token: str | None, name: str | None) -> list[Exchange]:
        from foldmem.sync.http_client import Client  # The HTTP library is slow to load, and folders do not need it.
        from foldmem.sync.server import Server

        with self.namespace.read():
            token = token or peers.state(self.namespace, self.location).get("token")
        if not token:
            raise BadInput(f"{self.location} needs a token. Ask its owner for one, and set FOLDMEM_TOKEN to it.")
        token = token.strip()
        with closing(Client(self.location, token)) as client:
            server = Server(client, token)
            namespaces = [self.namespace]
            if self.all_namespaces:
                namespaces = self._every_namespace(server.namespaces, include_ours=server.allows_any_namespace)
            return [self._run(namespace, lambda exchange: server.sync(exchange, name)) for namespace in namespaces]

    def _sync_through_folder(self, given_key: str | None) -> list[Exchange]:
        with self.namespace.read():
            key = peers.key(self.namespace, self.location) if given_key is None else encryption.checked_key(given_key)
        is_repository = git.is_repository(self.location)
        is_first_sync = not self._is_known()
        folder = git.fetch(self.location) if is_repository else self._plain_folder()
        folders.check_key(folder, self.location, key)

        def move_bundles(exchange: Exchange) -> None:
            if key:
                exchange.save(key=key)
            folders.sync(exchange, folder)

        namespaces = [self.namespace]
        if self.all_namespaces:
            namespaces = self._every_namespace(_identities_in(folder, key), include_ours=True)
        exchanges = [self._run(namespace, move_bundles) for namespace in namespaces]
        if not exchanges:
            return []
        if is_first_sync and not self.all_namespaces:
            self._tell_of_other_namespaces(exchanges[0], folder, key)
        if key and given_key and is_first_sync:
            exchanges[0].notices.append("It is encrypted. The key is remembered; give it once on each other machine.")
        if is_repository:
            git.push(self.location)
        elif work_tree(self.location):
            exchanges[-1].notices.append("This folder is in a git work tree: commit and push it yourself.")
        return exchanges

    def _run(self, namespace: OpenNamespace, move_bundles: Callable[[Exchange], None]) -> Exchange:
        """Sync one namespace. Of many, one that fails is reported and does not stop the rest."""
        exchange = Exchange(namespace, self.location, self.progress)
        with namespace.write():  # In a new clone this creates the namespace, with the aliases that identify it.
            erasures_before = operations.count(namespace, "erase", "unpin")
            if self.again:
                exchange.save(ours={}, theirs={})
        try:
            move_bundles(exchange)
        except BadInput as error:
            if not self.all_namespaces:
                raise
            exchange.problems.append(str(error))
        with namespace.read():
            has_erased = operations.count(namespace, "erase", "unpin") != erasures_before
        if has_erased:  # We may have written that text to other peers too.
            after_erasure(namespace)
        return exchange

    def _every_namespace(self, theirs: Iterable[Identity], *, include_ours: bool) -> list[OpenNamespace]:
        """Return a namespace here for each of the peer's and, if it would take them, all of our own."""
        counterparts = {}
        # One that others were merged into goes first, so that their old names lead to it.
        for other in sorted(theirs, key=lambda other: -len(other.aliases)):
            found = counterpart(self.namespace, other)
            counterparts[found.row] = found
        ours = {}
        if include_ours:
            with self.namespace.read():
                ours = {row: self.namespace.other(name) for row, name in self.namespace.visible_namespaces().items()}
        return list((ours | counterparts).values())

    def _plain_folder(self) -> Path:
        """Return the folder, and create it on a first sync. One that has vanished is likely an unmounted drive."""
        folder = Path(self.location)
        if folder.is_dir():
            return folder
        if folder.is_file():
            raise BadInput(f"{folder} is a file. Give a folder, a git repository or a server.")
        if folder.suffix == ".git":
            raise NotFound(f"there is no git repository {folder}. Check the path, or run: git init --bare {folder}")
        if self._is_known() or not folder.parent.is_dir():
            raise NotFound(f"there is no folder {folder}. Mount its drive, or make the folder.")
        folder.mkdir(exist_ok=True)
        return folder

    def _is_known(self) -> bool:
        with self.namespace.read():
            return self.location in peers.locations(self.namespace)

    def _tell_of_other_namespaces(self, exchange: Exchange, folder: Path, key: str | None) -> None:
        """Say so if the folder has only other projects. That would otherwise look like a sync with nothing new."""
        own = identity(self.namespace)
        others = [other for other in _identities_in(folder, key) if other.origin != own.origin]
        if not others or any(is_same(own, other) for other in others):
            return
        names = sorted({quoted(other.name) for other in others})
        listed = ", ".join(names[:_NAMES_SHOWN])
        if len(names) > _NAMES_SHOWN:
            listed += ", …"
        exchange.notices.append(f"This namespace is new there, beside {listed}. To get those too, add: --all")


def _identities_in(folder: Path, key: str | None) -> list[Identity]:
    return [found for _, found in folders.namespaces_in(folder, key, problems=[])]
