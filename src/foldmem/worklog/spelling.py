"""Storing the paths of a namespace's files, and spelling them again when its roots turn out to be others."""

import os
from collections.abc import Collection, Iterable

from foldmem.machine.repository import work_tree
from foldmem.store import work_files, work_index, working_folders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_call_entries import CallEntry
from foldmem.worklog import paths


def add_paths(namespace: OpenNamespace, calls: Iterable[CallEntry], folder: str) -> set[str]:
    """Store the paths of calls that were made in a folder, and return those, as given, that are in the repository."""
    given = sorted({path for call in calls for path in call.files})
    roots = set(paths.roots_of(namespace, None if namespace.is_confined else folder))
    spellings = [_spelled(path, roots) for path in given]
    if work_files.add_paths(namespace, spellings) and not _is_known_root(namespace, folder):
        work_index.mark_incomplete(namespace)  # The new paths may show that some root is wrong, or missing.
    return {spelling.given for spelling in spellings if spelling.is_inside}


def settle_roots(namespace: OpenNamespace) -> None:
    """Work out the repository's roots from all that is indexed, and spell every path by them."""
    work_files.drop_unused_paths(namespace)
    spellings = work_files.spellings(namespace)
    roots: set[str] = set()
    if spellings:
        from foldmem.worklog.roots import find_roots

        folders = {paths.normalised(folder) for folder in working_folders.listing(namespace)}
        certain = {_work_tree(namespace, folder) for folder in folders} - {""}
        roots = find_roots(certain, folders, [spelling.given for spelling in spellings])
    respelled = {_spelled(spelling.given, roots) for spelling in spellings}
    work_files.save_roots(namespace, sorted(roots), respelled.difference(spellings))


def _spelled(given: str, roots: Collection[str]) -> work_files.Spelling:
    path = paths.relative(given, roots)
    return work_files.Spelling(given, path, paths.is_inside(path))


def _is_known_root(namespace: OpenNamespace, folder: str) -> bool:
    """Return whether git says that the folder is in a copy of the repository that the index knows."""
    return _work_tree(namespace, folder) in work_files.roots(namespace)


def _work_tree(namespace: OpenNamespace, folder: str) -> str:
    """Return the top of the git work tree that a folder is in, or "" if it is in none or cannot be looked at."""
    if namespace.is_confined or not os.path.isdir(folder):
        return ""
    tree = work_tree(folder)
    return paths.normalised(tree) if tree else ""
