"""The last hook, capture, error, import and fold of each host, in files because the store may be what failed."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from foldmem.core.text import one_line
from foldmem.machine.settings import state_path

Outcome = Literal["capture", "error", "import", "fold", "run"]  # An import makes up for the errors before it.

MAX_TEXT_BYTES = 600


class Logged(NamedTuple):
    """When an outcome last happened, and one line about it."""

    at: datetime
    text: str


def record(host: str, outcome: Outcome, text: str) -> None:
    """Replace the host's last record of this outcome. A failure to write is ignored."""
    with suppress(OSError):
        path = state_path(f"{host}.{outcome}", create_folder=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(one_line(text, MAX_TEXT_BYTES))


def last(host: str, outcome: Outcome) -> Logged | None:
    """Return the host's last record of this outcome, or None if it has none."""
    try:
        with open(state_path(f"{host}.{outcome}"), encoding="utf-8", errors="replace") as file:
            text = file.read()
            modified = os.fstat(file.fileno()).st_mtime
    except OSError:
        return None
    return Logged(datetime.fromtimestamp(modified, UTC), text or "(not recorded: the disk may have been full)")


def standing_error(host: str) -> Logged | None:
    """Return the host's last error, unless a later capture or import has made up for it."""
    error = last(host, "error")
    if error is None:
        return None
    for success in (last(host, "capture"), last(host, "import")):
        if success and success.at > error.at:
            return None
    return error
