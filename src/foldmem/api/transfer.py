"""The methods of `Memory` that move records in and out: import, export, sync, and merging namespaces."""

import os
from typing import TYPE_CHECKING, Literal, TextIO

from foldmem.api.base import MemoryBase, Path
from foldmem.core.errors import BadInput, FoldmemError, NotFound
from foldmem.core.progress import Progress
from foldmem.core.text import checked_name

if TYPE_CHECKING:
    from foldmem.core.reports import Imported, Synced


class TransferMethods(MemoryBase):
    """Exchanging memory with files, other namespaces and other machines."""

    def ingest(
        self,
        *sources: Path,
        session: str | None = None,
        progress: Progress | None = None,
        apply_erasures: bool = False,
    ) -> "Imported":
        """Import files or folders, and report what was new. This is safe to repeat.

        `session` is for turns that name none. An export is merged by the rules of `sync`, except that text which was
        erased there stays here, and is named in the report, unless you `apply_erasures`.
        """
        from foldmem.transfer.import_files import ingest

        paths = [os.fspath(source) for source in sources]
        report = ingest(self._namespace, paths, session, progress, may_erase=apply_erasures)
        if apply_erasures and not self._namespace.is_confined:  # A server's client may not touch this machine's files.
            from foldmem.sync.erased_copies import after_erasure

            after_erasure(self._namespace)
        self._finish_indexing()
        return report

    def export(
        self, to: Path | TextIO, *, session: str | None = None, format: Literal["jsonl", "markdown"] = "jsonl"
    ) -> None:
        """Write the namespace, or one session, to a path or an open file. Only `jsonl` can be imported again."""
        from foldmem.transfer.export import export

        if isinstance(to, os.PathLike):
            to = os.fspath(to)
        export(self._namespace, to, session, format)

    def merge(self, namespace: str) -> "Imported":
        """Move everything from another namespace into this one. Its name and its folders lead here afterwards."""
        from foldmem.transfer.namespaces import merge

        if self._namespace.is_confined:
            raise BadInput("a user's memory cannot take in another namespace. Open its namespace by name to merge.")
        source = self._namespace.other(checked_name(namespace, "namespace"))
        report = merge(source, self._namespace)
        self._finish_indexing()
        return report

    def sync(
        self,
        peer: Path | None = None,
        *,
        all_namespaces: bool = False,
        token: str | None = None,
        name: str | None = None,
        key: str | None = None,
        again: bool = False,
        progress: Progress | None = None,
    ) -> "list[Synced]":
        """Send what a folder, git repository or server lacks, and take what it has. Return a report for each.

        With no `peer`, sync with each that was used before: one that fails is reported, and the rest go on.
        A server needs a `token`, and may know the namespace by another `name`. A shared `key` encrypts a folder or
        a repository. All three are remembered.
        With `again`, everything is sent, even what was sent before.
        """
        from foldmem.core.reports import Synced
        from foldmem.sync.peers import Peer

        if all_namespaces and (name or peer is None):
            raise BadInput("to sync all namespaces, say with what, and give no other name for them.")
        if peer is None:
            locations = self.peers()
            token = key = None  # Each is for the one peer that it is given with.
        else:
            locations = [os.fspath(peer)]
        if not locations:
            raise NotFound(f"namespace {self.namespace} has not been synced before. Run: foldmem sync FOLDER")

        reports = []
        for location in locations:
            try:
                other = Peer(self._namespace, location, all_namespaces=all_namespaces, again=again, progress=progress)
                reports += other.sync(token, name, key)
            except FoldmemError as error:
                if len(locations) == 1:
                    raise
                reports.append(
                    Synced(
                        self.namespace,
                        location,
                        sent={},
                        received={},
                        branches=[],
                        conflicts=[],
                        notices=[],
                        problems=[str(error)],
                    )
                )
        self._finish_indexing()
        return reports

    def peers(self) -> list[str]:
        """Return the folders, repositories and servers that this namespace has been synced with."""
        from foldmem.store import peers

        with self._namespace.read():
            return peers.locations(self._namespace)

    def drop_peer(self, peer: Path) -> None:
        """Stop syncing with a peer, and forget its token. What it was sent stays there."""
        from foldmem.store import peers
        from foldmem.sync.locations import location_of

        location = location_of(os.fspath(peer))
        with self._namespace.write():
            if not peers.remove(self._namespace, location):
                raise NotFound(f"namespace {self.namespace} is not synced with {location}. See: foldmem sync --list")

    def _finish_indexing(self) -> None:
        """Do what is left of indexing the turns that have come, so that no hook has to."""
        from foldmem.worklog.update import catch_up

        with self._namespace.read():
            names = self._namespace.visible_namespaces().values()
        for name in names:
            catch_up(self._namespace if self._namespace.is_confined else self._namespace.other(name))
