"""The files that a fact cites, and whether they have changed since."""

import os
import re
from collections.abc import Iterable

from foldmem.core.ids import content_hash
from foldmem.core.limits import SOURCE_BYTES
from foldmem.machine.repository import work_tree


def stamps(names: Iterable[str], *, absolute: bool) -> tuple[str, ...]:
    """Of those names that are files. A path is kept relative to the work tree, so that it holds in any clone."""
    paths = dict.fromkeys(filter(None, map(_path, names)))
    kept = (path if absolute else path.removeprefix(os.path.join(_top(), "")) for path in paths)
    return tuple(f"{_hash(path)} {path.replace(os.sep, '/')}" for path in kept)


def changed(stamps: Iterable[str]) -> bool:
    return any(_hash(path) != digest for digest, _, path in (stamp.partition(" ") for stamp in stamps))


def text_of(name: str) -> str:
    return _content(path).decode("utf-8-sig", errors="replace") if (path := _path(name)) else ""


def _path(name: str) -> str | None:
    """A name may end in line numbers, as the ids of code hits do."""
    bare = os.path.expanduser(re.sub(r":\d+(?:-\d+)?$", "", name.replace("\0", "")))
    places = (os.path.join(folder, bare) for folder in (os.getcwd(), _top()))
    return next((os.path.realpath(path) for path in places if os.path.isfile(path)), None)


def _top() -> str:
    return work_tree(os.getcwd()) or os.path.realpath(os.getcwd())


def _content(path: str) -> bytes:
    try:
        with open(os.path.join(_top(), path), "rb") as file:
            return file.read(16 * SOURCE_BYTES)
    except OSError:
        return b""


def _hash(path: str) -> str:
    return content_hash(_content(path).replace(b"\r\n", b"\n"))[:16]
