"""Whether hosts may be captured: pauses, sessions that were switched off, and excluded folders.

These are files beside the store, so that they hold even when it is locked or damaged.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from foldmem.core.ids import make_id
from foldmem.core.times import from_micros, now, to_micros
from foldmem.machine.repository import project_at
from foldmem.machine.settings import state_path

FOREVER = 1 << 62
PROMPT_LEAD = timedelta(seconds=5)  # A prompt is dated a little before its hook runs.


def is_disabled() -> bool:
    return os.environ.get("FOLDMEM_DISABLE", "").strip().lower() not in ("", "0", "false", "no", "off")


def paused_since() -> datetime | None:
    marks = _marks("pauses")
    return from_micros(marks[-1]) if len(marks) % 2 else None


def set_paused(paused: bool) -> None:
    if paused != bool(paused_since()):
        _append("pauses", to_micros(now()))


def switch_off(session: str) -> None:
    """Whatever of the session has not been captured never will be, until it is switched on again."""
    # A mark that is not positive is the time of a hook that was off.
    _append(make_id("off", session), -to_micros(now()))


def switch_on(session: str, at_prompt: bool) -> None:
    if (marks := _marks(name := make_id("off", session))) and marks[-1] <= 0:
        _append(name, max(to_micros(now() - PROMPT_LEAD * at_prompt), -marks[-1]))


def silences(sessions: Sequence[str]) -> list[range]:
    """The spans, in microseconds, in which nothing that was said in these sessions may be captured."""
    marks = _marks("pauses")
    spans = [range(start, stop) for start, stop in zip(marks[::2], [*marks[1::2], FOREVER], strict=False)]
    offs = (_marks(make_id("off", session)) for session in sessions)
    return spans + [range(-FOREVER, each[-1] if each[-1] > 0 else FOREVER) for each in offs if each]


def is_excluded(folder: str, patterns: Sequence[str]) -> bool:
    if not patterns:
        return False
    from fnmatch import fnmatch

    # A worktree may be kept anywhere.
    places = {os.path.join(each, "") for each in (os.path.realpath(folder), project_at(folder).path)}
    full = [os.path.join(each if each.startswith("*") else _from_home(each), "") for each in patterns]
    return any(place.startswith(each) or fnmatch(place, f"{each}*") for place in places for each in full)


def _from_home(path: str) -> str:
    return os.path.realpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(path)))


def _marks(name: str) -> list[int]:
    with suppress(FileNotFoundError, NotADirectoryError), open(state_path(name), encoding="ascii") as file:
        return list(map(int, file.read().split()))
    return []


def _append(name: str, mark: int) -> None:
    with open(state_path(name, make=True), "a", encoding="ascii") as file:
        file.write(f"{mark}\n")
