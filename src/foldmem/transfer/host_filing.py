"""Choosing the namespace for what an agent did in a folder, or keeping it out if that folder is excluded."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from foldmem.machine import pause
from foldmem.machine.repository import project_at
from foldmem.machine.worktrees import is_gone
from foldmem.readers.base import SessionDetails
from foldmem.readers.source_ids import is_unique
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source

if TYPE_CHECKING:
    from foldmem.transfer.host_survey import Survey

UNFILED = "unfiled"  # The namespace for sessions whose folder is not known.


class Filing:
    """Files each session under its folder's project, unless `namespace` was asked for by name.

    A hook's folder is there to be looked at. For any other, a `Survey` works out the project, and is slow to load.
    """

    def __init__(self, namespace: OpenNamespace) -> None:
        self.requested_name = namespace.owner if isinstance(namespace.owner, str) else ""
        self.for_here: set[str] = set()  # The paths of the files that go to `namespace` if they name no folder.
        self._namespace = namespace
        self._by_folder: dict[str, OpenNamespace] = {}
        self._survey: Survey | None = None

    def look_over(self, transcripts: Iterable[Source]) -> None:
        """Read these transcripts for clues first, so that what one shows of its project helps to file the others."""
        if not self.requested_name or self._namespace.settings.exclude:
            self._surveyed().add_transcripts(transcripts)

    def namespace_of(self, source: Source, details: SessionDetails, stored_in: str | None) -> OpenNamespace | None:
        """Return the namespace for a transcript, or None if it is excluded. `stored_in` is the one that it has had."""
        if self.is_excluded(source, details):
            return None
        if self.requested_name:
            return self._namespace
        if not stored_in and (not details.folder or is_gone(details.folder)):
            stored_in = self._earlier_namespace(details)
        if stored_in:
            return self._namespace.other(stored_in)
        folder = self._folder_of(source, details)
        if not folder:
            return self._namespace if source.path in self.for_here else self._namespace.other(UNFILED)
        if is_gone(folder):
            return self._surveyed().namespace_of(source, details._replace(folder=folder))
        if folder not in self._by_folder:
            self._by_folder[folder] = self._namespace.other(project_at(folder))
        return self._by_folder[folder]

    def is_excluded(self, source: Source, details: SessionDetails) -> bool:
        """Return whether a transcript is of an excluded folder, or of a worktree or a clone of one."""
        patterns = self._namespace.settings.exclude
        if not patterns:
            return False
        folder = self._folder_of(source, details)
        if not folder:
            return pause.is_slug_excluded(details.folder_slug or "", patterns)
        if pause.is_excluded(folder, patterns):
            return True
        return is_gone(folder) and self._surveyed().is_excluded(source, details._replace(folder=folder))

    def _folder_of(self, source: Source, details: SessionDetails) -> str | None:
        if not details.folder and (details.folder_hash or details.folder_slug):
            return self._surveyed().folder_of(source, details)
        return details.folder

    def _earlier_namespace(self, details: SessionDetails) -> str | None:
        """Return the namespace that has the session, or its parent, from a file that has been moved or compressed."""
        from foldmem.store.whereabouts import namespaces_with_session

        db = self._namespace.db
        for session in filter(is_unique, (details.session, details.parent or "")):
            with db.read():
                for namespace_id, name, is_project in namespaces_with_session(db, details.host, session):
                    if is_project or name == UNFILED:
                        return namespace_id
        return None

    def _surveyed(self) -> "Survey":
        from foldmem.transfer.host_survey import Survey

        if not self._survey:
            self._survey = Survey(self._namespace)
        return self._survey
