"""Spelling a file's path relative to its repository, whichever worktree, clone or machine it was in.

A *root* is the top folder of one copy of the repository. All paths here have `/` between their parts.
"""

import os
import posixpath
from collections.abc import Collection, Iterator

from foldmem.machine.repository import work_tree
from foldmem.store import work_files
from foldmem.store.open_namespace import OpenNamespace


def normalised(path: str, folder: str = "") -> str:
    """Return the path with `/` between its parts and no `.` or `..`. A relative one is taken to be in `folder`."""
    path = path.replace("\\", "/")
    if _has_drive(path):
        path = path[0].upper() + path[1:]
    if folder and not is_absolute(path):
        path = f"{normalised(folder)}/{path}"
    return posixpath.normpath(path)


def is_absolute(path: str) -> bool:
    """Return whether a normalised path means the same from any folder of its machine."""
    return path.startswith(("/", "~")) or _has_drive(path)


def is_inside(path: str) -> bool:
    """Return whether a path that `relative` gave is in the repository."""
    return not is_absolute(path) and not path.startswith("..")


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold a normalised path, the innermost first, without the top of the file system."""
    while path := path.rpartition("/")[0]:
        yield path


def root_of(path: str, roots: Collection[str]) -> str:
    """Return the innermost of these roots that is, or holds, a normalised path. Return "" if none does."""
    if path in roots:
        return path
    for folder in folders_above(path):
        if folder in roots:
            return folder
    return ""


def relative(path: str, roots: Collection[str]) -> str:
    """Return the path as the index spells it: from the root that holds it, or whole if none does."""
    path = normalised(path)
    root = root_of(path, roots)
    if not root:
        return path
    return path[len(root) + 1 :] or "."


def roots_of(namespace: OpenNamespace, folder: str | None = None) -> list[str]:
    """Return the roots that the index knows and, if a `folder` of this machine is given, the root of that."""
    roots = work_files.roots(namespace)
    if not folder:
        return roots
    tree = work_tree(folder) if os.path.isdir(folder) else None
    if tree:
        return [*roots, normalised(tree)]
    if root_of(normalised(folder), roots):
        return roots
    return [*roots, normalised(folder)]


def _has_drive(path: str) -> bool:
    return path[1:3] == ":/"
