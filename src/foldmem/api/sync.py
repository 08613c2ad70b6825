"""Exchanging memory with other machines."""

import os
from typing import TYPE_CHECKING

from foldmem.api.base import Opened, Path
from foldmem.core.errors import BadInput, FoldmemError, NotFound
from foldmem.core.progress import Progress

if TYPE_CHECKING:
    from foldmem.core.reports import Synced


class Syncing(Opened):
    def sync(
        self,
        peer: Path | None = None,
        *,
        all_namespaces: bool = False,
        token: str | None = None,
        name: str | None = None,
        again: bool = False,
        progress: Progress | None = None,
    ) -> "list[Synced]":
        """Send what a folder, git repository or server lacks, and take what it has. By default, each used before.

        `token` and `name`, the namespace's name there, are for a server, and are remembered.
        With `again`, nothing counts as sent. Of several peers, one that fails is reported, and the rest go on.
        """
        from foldmem.core.reports import Synced
        from foldmem.sync.peers import Peer

        if all_namespaces and (name or peer is None):
            raise BadInput("to sync all namespaces, say with what, and give no other name for them.")
        if not (named := self.peers() if peer is None else [os.fspath(peer)]):
            raise NotFound(f"namespace {self.namespace} has not been synced before. Run: foldmem sync FOLDER")
        if peer is None:
            token = None  # It is for the one server that it is given with.
        reports = []
        for location in named:
            try:
                other = Peer(self._namespace, location, progress)
                reports += other.sync(everything=all_namespaces, again=again, token=token, name=name)
            except FoldmemError as error:
                if len(named) == 1:
                    raise
                reports.append(Synced(self.namespace, location, {}, {}, [], [], [], [str(error)]))
        return reports

    def peers(self) -> list[str]:
        """What this namespace has been synced with."""
        from foldmem.store import peers

        with self._namespace.read():
            return peers.locations(self._namespace)

    def drop_peer(self, peer: Path) -> None:
        """Forget one, and its token. What it was sent stays there."""
        from foldmem.store import peers
        from foldmem.sync.peers import location_of

        with self._namespace.write():
            if not peers.remove(self._namespace, location := location_of(os.fspath(peer))):
                raise NotFound(f"namespace {self.namespace} is not synced with {location}. See: foldmem sync --list")
