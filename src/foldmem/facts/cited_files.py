"""The files that a fact cites. A fact keeps a stamp of each, its hash and its path, to tell later if it has changed."""

import os
import re
from collections.abc import Iterable, Sequence

from foldmem.core.ids import content_hash
from foldmem.core.limits import SOURCE_FILE_BYTES
from foldmem.machine.repository import current_project, work_tree

HASH_CHARS = 16
MAX_READ_BYTES = 16 * SOURCE_FILE_BYTES

_LINE_NUMBERS = r":\d+(?:-\d+)?$"


def stamps_of(names: Iterable[str], *, absolute: bool) -> tuple[str, ...]:
    """Return a stamp for each name that is a file.

    Unless `absolute`, a path in the work tree is kept relative to it, so that it holds in any clone.
    """
    existing_paths = filter(None, map(_find_file, names))
    stamps = []
    for path in dict.fromkeys(existing_paths):
        if not absolute:
            path = path.removeprefix(os.path.join(_project_root(), ""))
        stamps.append(f"{_hash_of(path)} {path.replace(os.sep, '/')}")
    return tuple(stamps)


def latest_stamps(stamps: Iterable[str]) -> tuple[str, ...]:
    """Return one stamp for each file: the last of those given."""
    by_path = {}
    for stamp in stamps:
        _, _, path = stamp.partition(" ")
        by_path[path] = stamp
    return tuple(by_path.values())


def any_changed(stamps: Iterable[str], folders: Sequence[str] = ()) -> bool:
    """Return whether any of the files differs from its stamp. A missing file counts as empty.

    `folders` are the project's known copies. The files are those of the current folder's project if it is among them,
    or if none of them exists.
    """
    root = _project_root()
    existing = [folder for folder in folders if os.path.isdir(folder)]
    if existing and current_project().path not in existing:
        root = existing[0]
    for stamp in stamps:
        stored_hash, _, path = stamp.partition(" ")
        if _hash_of(os.path.join(root, path)) != stored_hash:
            return True
    return False


def text_of(name: str) -> str:
    """Return the text of the file with this name, or an empty string if there is none."""
    path = _find_file(name)
    if not path:
        return ""
    return _read(path).decode("utf-8-sig", errors="replace")


def _find_file(name: str) -> str | None:
    """Return the real path of the named file, in the current folder or the project's root, or None.

    The name may end in line numbers, as the id of a search hit in code does.
    """
    name = re.sub(_LINE_NUMBERS, "", name.replace("\0", ""))
    name = os.path.expanduser(name)
    for folder in (os.getcwd(), _project_root()):
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            return os.path.realpath(path)
    return None


def _project_root() -> str:
    return work_tree(os.getcwd()) or os.path.realpath(os.getcwd())


def _read(path: str) -> bytes:
    try:
        with open(os.path.join(_project_root(), path), "rb") as file:
            return file.read(MAX_READ_BYTES)
    except OSError:
        return b""


def _hash_of(path: str) -> str:
    """Return a hash of the file that does not depend on its line endings, which differ between clones."""
    content = _read(path).replace(b"\r\n", b"\n")
    return content_hash(content)[:HASH_CHARS]
