"""Each host's last capture and last error. They are kept outside the store, which may be what failed."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from foldmem.core.text import one_line
from foldmem.machine.settings import state_path

Outcome = Literal["capture", "error", "import"]  # An import makes up for the errors before it.


class Logged(NamedTuple):
    at: datetime
    text: str


def record(host: str, outcome: Outcome, text: str) -> None:
    with suppress(OSError), open(state_path(f"{host}.{outcome}", make=True), "w", encoding="utf-8") as file:
        file.write(one_line(text, 600))


def last(host: str, outcome: Outcome) -> Logged | None:
    with suppress(OSError), open(state_path(f"{host}.{outcome}"), encoding="utf-8", errors="replace") as file:
        text = file.read() or "(not recorded: the disk may have been full)"
        return Logged(datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC), text)
    return None
