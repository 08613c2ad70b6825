"""The ways in which a user keeps conversations from being captured: pauses, `FOLDMEM_DISABLE` and excluded folders.

The state is in small files beside the store, so that it holds even when the store is locked or damaged. Each file
is a list of times in microseconds, one on a line, and only grows:

- The file of pauses has the start of a pause, then its end, then the next start, and so on.
- A session that was ever switched off has a file of its own, in which the last line counts. A negative time means
  that the session is off, and a hook last found it so at that time. A positive time is when it came back on.
"""

import os
import sys
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import zip_longest

from foldmem.core.ids import make_id
from foldmem.core.times import from_micros, now, to_micros
from foldmem.machine.repository import project_at
from foldmem.machine.settings import state_path

PAUSES_FILE = "pauses"
FOREVER = 1 << 62  # In microseconds.
PROMPT_LEAD = timedelta(seconds=5)  # A host dates a prompt a little before it runs the prompt's hook.


def is_disabled() -> bool:
    """Return whether `FOLDMEM_DISABLE` switches foldmem off for this process."""
    value = os.environ.get("FOLDMEM_DISABLE", "").strip().lower()
    return value not in ("", "0", "false", "no", "off")


def paused_since() -> datetime | None:
    """Return when the current pause began, or None if foldmem is not paused."""
    times = _read_times(PAUSES_FILE)
    if len(times) % 2 == 0:
        return None
    return from_micros(times[-1])


def set_paused(paused: bool) -> None:
    """Start or end a pause. This is idempotent."""
    is_paused = paused_since() is not None
    if paused != is_paused:
        _append_time(PAUSES_FILE, to_micros(now()))


def switch_off(session: str) -> None:
    """Stop capturing a session. Nothing that is uncaptured by the time it is switched on again will be captured."""
    _append_time(_session_file(session), -to_micros(now()))


def switch_on(session: str, at_prompt: bool) -> None:
    """Capture a session from now on, if it was switched off. With `at_prompt`, include the prompt just typed."""
    times = _read_times(_session_file(session))
    if not times or times[-1] > 0:
        return
    start = now()
    if at_prompt:
        start -= PROMPT_LEAD
    last_seen_off = -times[-1]
    _append_time(_session_file(session), max(to_micros(start), last_seen_off))


def was_switched_off(session: str) -> bool:
    """Return whether a hook has ever found foldmem off for this session."""
    return os.path.exists(state_path(_session_file(session)))


def was_ever_off() -> bool:
    """Return whether there has been a pause, or a session that was switched off."""
    try:
        return any(name == PAUSES_FILE or name.startswith("off_") for name in os.listdir(state_path("")))
    except OSError:
        return False


def uncaptured_ranges(sessions: Sequence[str]) -> list[range]:
    """Return the ranges of time, in microseconds, in which nothing said in these sessions may be captured."""
    pause_times = _read_times(PAUSES_FILE)
    pauses = zip_longest(pause_times[::2], pause_times[1::2], fillvalue=FOREVER)
    ranges = [range(start, stop) for start, stop in pauses]
    for session in sessions:
        times = _read_times(_session_file(session))
        if times:
            back_on = times[-1] if times[-1] > 0 else FOREVER
            ranges.append(range(-FOREVER, back_on))
    return ranges


def is_excluded(folder: str, patterns: Sequence[str]) -> bool:
    """Return whether a folder, or its repository's main work tree, is in or under one of these paths or globs."""
    if not patterns:
        return False
    from fnmatch import fnmatch

    # A linked work tree may be kept anywhere, so the main one counts too.
    paths = {_as_prefix(os.path.realpath(folder)), _as_prefix(project_at(folder).path)}
    for pattern in patterns:
        prefix = _as_prefix(_absolute(pattern))
        if any(path.startswith(prefix) or fnmatch(path, f"{prefix}*") for path in paths):
            return True
    return False


def is_slug_excluded(slug: str, patterns: Sequence[str]) -> bool:
    """Return whether a folder that is known only by its path's slug may be in or under one of these paths or globs."""
    from fnmatch import fnmatch

    from foldmem.machine.folder_search import slug_of

    for pattern in patterns:
        pieces = map(slug_of, _absolute(pattern).replace("?", "*").split("*"))
        if slug and fnmatch(_in_one_case(f"{slug_of(slug)}-"), _in_one_case(f"{'*'.join(pieces)}-*")):
            return True
    return False


def excluded_folders(patterns: Sequence[str]) -> list[str]:
    """Return the folders that these paths and globs name. One that may match anywhere is looked for near the home."""
    from glob import glob

    from foldmem.machine.folder_search import folders_under

    folders = []
    for pattern in map(_absolute, patterns):
        if pattern.startswith("*"):
            folders += [each for each in folders_under([os.path.expanduser("~")]) if is_excluded(each, [pattern])]
        else:
            folders += glob(pattern) or [pattern]
    return folders


def _absolute(pattern: str) -> str:
    """Resolve a pattern from the user's home. One that starts with `*` may match anywhere, and is left alone."""
    if pattern.startswith("*"):
        return pattern
    return os.path.realpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(pattern)))


def _as_prefix(path: str) -> str:
    """End a path with a separator, so that `/a/b` is no prefix of `/a/bc`."""
    return _in_one_case(os.path.join(path, ""))


def _in_one_case(path: str) -> str:
    """Return the path as it is compared. On macOS and Windows, `Private` and `private` are usually one folder."""
    return path.casefold() if sys.platform in ("darwin", "win32") else path


def _session_file(session: str) -> str:
    return make_id("off", session)


def _read_times(name: str) -> list[int]:
    try:
        with open(state_path(name), encoding="ascii") as file:
            return [int(line) for line in file.read().split()]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _append_time(name: str, micros: int) -> None:
    with open(state_path(name, create_folder=True), "a", encoding="ascii") as file:
        file.write(f"{micros}\n")
