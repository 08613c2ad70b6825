"""The transcripts that hooks have yet to capture to their ends.

A hook lists a transcript before it opens the store, and strikes it off when it is done. So one that meets a lock, runs
out of time or is killed leaves its work listed, for a later hook or an import. Each entry is a small file.
"""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from foldmem.core.ids import make_id
from foldmem.machine.settings import state_path
from foldmem.store.sources import Source

_FOLDER = "unfinished"


class Entry(NamedTuple):
    """A transcript that is still to be captured."""

    source: Source
    session: str  # The host's name for it.
    folder: str  # Where the host was working.
    ended: bool  # Whether the host had stopped writing it.
    is_due: bool  # False while the host is still at work on a prompt, and a hook after its reply is to be expected.
    at: float = 0  # When it was listed, in seconds since 1970.


def add(entry: Entry) -> Entry:
    """List a transcript as of now, and return its entry. If an earlier one for it is due, so is this."""
    earlier = _read(_path_of(entry.source))
    entry = entry._replace(is_due=entry.is_due or bool(earlier and earlier.is_due), at=time.time())
    put(entry)
    return entry


def put(entry: Entry) -> None:
    """Write an entry as it is. A failure is ignored."""
    path = _path_of(entry.source)
    draft = f"{path}.{os.getpid()}"
    with suppress(OSError):
        os.makedirs(state_path(_FOLDER, create_folder=True), exist_ok=True)
        with open(draft, "w", encoding="ascii") as file:
            json.dump(entry, file)
        os.replace(draft, path)


def remove(entry: Entry) -> None:
    """Strike an entry off, unless another hook has listed its transcript again since."""
    path = _path_of(entry.source)
    if _read(path) == entry:
        with suppress(OSError):
            os.remove(path)


def listing() -> list[Entry]:
    """Return the entries, the oldest first."""
    folder = state_path(_FOLDER)
    try:
        names = [name for name in os.listdir(folder) if name.endswith(".json")]
    except OSError:
        return []
    entries = filter(None, (_read(os.path.join(folder, name)) for name in names))
    return sorted(entries, key=lambda entry: entry.at)


def _path_of(source: Source) -> str:
    return os.path.join(state_path(_FOLDER), f"{make_id('transcript', *source)}.json")


def _read(path: str) -> Entry | None:
    try:
        with open(path, encoding="ascii") as file:
            source, *rest = json.load(file)
        return Entry(Source(*source), *rest)
    except (OSError, ValueError, TypeError):
        return None
