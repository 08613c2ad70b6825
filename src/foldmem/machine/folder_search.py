"""Finding folders on this machine, for a host that records only a slug or a hash of the path at which it ran."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from hashlib import sha256

MAX_DEPTH = 4
MAX_FOLDERS = 20_000

_NOT_PROJECTS = ("node_modules", "Library", "AppData", "__pycache__", "venv")
_WORKTREE_SLUG = r"(?:claude-)?worktrees-(.+)"


def slug_of(path: str) -> str:
    """Return a path with a dash for each run of other characters than letters and digits, in which hosts differ."""
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def hash_of(path: str) -> str:
    """Return the SHA-256 of a path."""
    return sha256(os.fsencode(path)).hexdigest()


def folder_with_slug(slug: str) -> str | None:
    """Return the folder that has this slug, or else the deleted worktree that had it, or None."""
    top = os.path.abspath(os.sep)
    wanted = slug_of(slug).removeprefix(f"{slug_of(top)}-")
    ways = list(_ways_down(top, wanted))
    whole = [folder for folder, rest in ways if not rest]
    if whole:
        # Several paths can have one slug. Claude Code has a dash for every character, which tells most of them apart.
        return max(whole, key=lambda folder: len(folder) == len(slug))
    for folder, rest in ways:
        if worktree := re.fullmatch(_WORKTREE_SLUG, rest):
            return os.path.join(folder, ".worktrees", worktree[1])
    return None


def folders_under(tops: Iterable[str]) -> Iterator[str]:
    """Yield these folders and those a few levels below them, the nearest first, without hidden ones and packages."""
    waiting = deque((top, 0) for top in tops)
    for _ in range(MAX_FOLDERS):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        yield folder
        if depth < MAX_DEPTH:
            for entry in _subfolders(folder):
                if not (entry.name.startswith(".") or entry.name in _NOT_PROJECTS or entry.is_symlink()):
                    waiting.append((entry.path, depth + 1))


def _ways_down(folder: str, rest: str) -> Iterator[tuple[str, str]]:
    """Yield each folder under this one whose path matches the start of a slug, with what is left of the slug."""
    for entry in _subfolders(folder):
        step = slug_of(entry.name)
        if not step and entry.is_symlink():
            continue  # It uses up none of the slug, so it could lead in a circle.
        if not step or f"{rest}-".startswith(f"{step}-"):
            left = rest[len(step) :].lstrip("-")
            yield entry.path, left
            yield from _ways_down(entry.path, left)


def _subfolders(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry in entries if os.path.isdir(entry)), key=lambda entry: entry.name)
    except OSError:
        return []
