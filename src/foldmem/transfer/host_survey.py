"""Working out the projects of transcripts whose folders are gone, or are recorded only as a hash or a slug."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from foldmem.core.errors import BadInput
from foldmem.machine import folder_search, pause
from foldmem.machine.folder_search import hash_of, slug_of
from foldmem.machine.repository import Project
from foldmem.machine.worktrees import is_gone
from foldmem.readers.base import Batch, SessionDetails
from foldmem.readers.registry import agent_reader
from foldmem.store import namespaces, sources, whereabouts
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer import known_places
from foldmem.transfer.place_clues import Clues
from foldmem.transfer.places import Group, is_subfolder, remotes_of
from foldmem.worklog.paths import folders_above

_Key = tuple[str, str | None]  # A folder, and the remote that its host recorded. One path can hold projects in turn.

_ABSOLUTE_PATH = r"(?<![\w/.])/[^\s'\"`:,()]+"


class Survey:
    """The folders that some transcripts name, and which of those are one project."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self._namespace = namespace
        self._clues: dict[_Key, Clues] = {}
        self._folders_here = set(known_places.current_folder())
        self._folder_by_mark: dict[str, str | None] = {}  # By its hash or slug.
        self._groups: dict[_Key, Group] = {}
        self._filed: dict[_Key, OpenNamespace] = {}

    def add_transcripts(self, transcripts: Iterable[Source]) -> None:
        """Gather clues from those of these transcripts that are not filed yet."""
        unnamed = []
        for source in transcripts:
            with self._namespace.db.read():
                saved = sources.read_position(self._namespace.db, source)
            if saved.cursor and not self._namespace.settings.exclude:
                continue
            for batch in _batches(source, saved.cursor):
                if not batch.details.folder:
                    unnamed.append((source, batch.details))
                    break
                if not self._add_batch(batch):
                    break
        for source, details in unnamed:  # These come last, since the others may name their folders.
            folder = self.folder_of(source, details)
            if folder:
                self._add_whole(source, details._replace(folder=folder))

    def folder_of(self, source: Source, details: SessionDetails) -> str | None:
        """Return the folder that has the transcript's hash or slug, or None if it cannot be found."""
        mark = details.folder_hash or details.folder_slug or ""
        if details.folder_hash and not self._folder_by_mark.get(mark):
            folders = self._candidates(source)
            self._folder_by_mark[mark] = next((folder for folder in folders if hash_of(folder) == mark), None)
        elif details.folder_slug and mark not in self._folder_by_mark:
            named = (folder for folder in self._named_folders() if slug_of(folder) == slug_of(mark))
            self._folder_by_mark[mark] = folder_search.folder_with_slug(mark) or next(named, None)
        return self._folder_by_mark.get(mark)

    def is_excluded(self, source: Source, details: SessionDetails) -> bool:
        """Return whether a folder that is gone belonged to an excluded project, or may have."""
        patterns = self._namespace.settings.exclude
        group = self._group_of(source, details)
        clones = [place for place in group if place.is_root_known and os.path.isabs(place.root)]
        for clone in clones:
            top = clone.project.path if clone.project else clone.root
            if not is_subfolder(clone, clones) and pause.is_excluded(top, patterns):
                return True
        if clones or remotes_of(group):
            return False
        return any(os.path.basename(folder) == group[0].name for folder in self._excluded_projects)

    def namespace_of(self, source: Source, details: SessionDetails) -> OpenNamespace:
        """Return the namespace for a folder that is gone, and record there that it was one of the project's."""
        group = self._group_of(source, details)
        key = _key(details)
        if key in self._filed:
            return self._filed[key]
        best = group[0]
        orphan = Project(os.path.realpath(best.root), min(remotes_of(group), default=None))
        namespace = self._namespace.other(best.namespace or best.project or orphan)
        is_new_orphan = not (namespace.row or best.project)
        with namespace.write():
            if is_new_orphan:
                namespaces.mark_orphan(namespace.db, namespace.row)
            namespaces.add_former_path(namespace.db, namespace.row, os.path.realpath(key[0]))
        self._filed[key] = namespace
        return namespace

    def _group_of(self, source: Source, details: SessionDetails) -> Group:
        key = _key(details)
        if key not in self._clues:
            self._clues[key] = Clues(key[0])
            self._clues[key].add_details(details)
            self._add_whole(source, details)
        if key not in self._groups:
            gone = {each: clues.place() for each, clues in self._clues.items()}
            here = [*self._folders_here, *filter(os.path.isdir, self._excluded_projects)]
            groups = known_places.grouped(self._namespace, list(gone.values()), here)
            group_by_place = {id(place): group for group in groups for place in group}
            self._groups = {each: group_by_place[id(place)] for each, place in gone.items()}
        return self._groups[key]

    def _add_whole(self, source: Source, details: SessionDetails) -> None:
        for batch in _batches(source, None):
            if not self._add_batch(batch._replace(details=batch.details._replace(folder=details.folder))):
                return

    def _add_batch(self, batch: Batch) -> bool:
        """Take in a batch's clues, and return whether its folder needs any."""
        key = _key(batch.details)
        folder = key[0]
        if not is_gone(folder):
            self._folders_here.add(folder)
            return False
        clues = self._clues.setdefault(key, Clues(folder))
        clues.add_details(batch.details)
        clues.add_messages(incoming.message for incoming in batch.messages)
        return True

    def _named_folders(self) -> list[str]:
        """Return the folders that transcripts, the store and the settings name."""
        with self._namespace.db.read():
            stored = whereabouts.listing(self._namespace.db)
        folders = [*self._folders_here, *(folder for folder, _ in self._clues)]
        for each in stored:
            folders += each.paths
        return folders + pause.excluded_folders(self._namespace.settings.exclude)

    def _candidates(self, source: Source) -> Iterator[str]:
        """Yield the folders that a transcript's hash may be of, those that are quickest to find first."""
        for folder in self._named_folders():
            yield folder
            yield from folders_above(folder)
        for batch in _batches(source, None):
            texts = (text for incoming in batch.messages for text in incoming.message.texts())
            for path in set(re.findall(_ABSOLUTE_PATH, "\n".join(texts))):
                yield path
                yield from folders_above(path)
        yield from self._folders_nearby

    @cached_property
    def _folders_nearby(self) -> list[str]:
        excluded = pause.excluded_folders(self._namespace.settings.exclude)
        tops = [*self._named_folders(), os.path.expanduser("~")]
        return [*folder_search.folders_under(excluded), *folder_search.folders_under(tops)]

    @cached_property
    def _excluded_projects(self) -> list[str]:
        """The excluded folders, and the repositories in them."""
        tops = pause.excluded_folders(self._namespace.settings.exclude)
        below = folder_search.folders_under(tops)
        return tops + [folder for folder in below if os.path.exists(os.path.join(folder, ".git"))]


def _key(details: SessionDetails) -> _Key:
    return details.folder or "", details.remote


def _batches(source: Source, cursor: str | None) -> Iterator[Batch]:
    """Yield a transcript's batches, as far as it can be read. Storing it reports what is wrong with it."""
    with suppress(BadInput):
        yield from agent_reader(source.host).batches(source.path, cursor, source.part or None, ended=True)
