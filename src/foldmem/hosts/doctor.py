"""What is wired, what last happened, what is wrong, and the fix."""

from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from foldmem.core.errors import FoldmemError
from foldmem.core.times import minute
from foldmem.hosts import install as changes
from foldmem.hosts.config_edits import Host, Wish
from foldmem.machine import extras, hook_log, pause, settings
from foldmem.machine.hook_log import Logged
from foldmem.memory import Memory
from foldmem.store.connect import connect

SILENCE = timedelta(days=1)


class Checked(NamedTuple):
    host: str
    present: bool
    wired: list[str]  # The files that have our entries.
    last_capture: Logged | None
    last_error: Logged | None
    problems: list[str]


def check_host(host: Host) -> Checked:
    capture, error = hook_log.last(host.name, "capture"), hook_log.last(host.name, "error")
    install, problems, wired, is_hooked = f"Run: foldmem install {host.name}", [], [], False
    try:
        wired = [str(change.path) for change in changes.for_host(host, Wish(wired=False))]
        is_hooked = bool(changes.planned(host.edits(Wish(wired=False))))  # The skill alone is a choice, not a fault.
        missing = [change.path.name for change in changes.for_host(host, Wish(wired=True))]
        if not wired and host.is_present:
            problems.append(f"foldmem is not installed in it. {install}")
        elif is_hooked and missing and not extras.is_in_a_cache():  # From there, they should start another.
            problems.append(f"Entries in {', '.join(missing)} are missing, or start another foldmem. {install}")
    except FoldmemError as failure:
        problems.append(str(failure))
    if is_hooked and (step := host.left_to_do()):
        problems.append(step)
    if error and not any(mended and mended.at > error.at for mended in (capture, hook_log.last(host.name, "import"))):
        fix = (
            "To bring in what it missed, run: foldmem import"
            if any(host.history())
            else "It left no history to import."
        )
        problems.append(f"A hook failed at {minute(error.at)}, with the last error above. {fix}")
    newest = max((path.stat().st_mtime for path in host.history()), default=0) if is_hooked and capture else 0
    if capture and newest > (capture.at + SILENCE).timestamp():
        problems.append(f"It has been used since the last capture, so its hooks may not be running. {install}")
    return Checked(host.name, host.is_present, wired, capture, error, problems)


def check_store() -> tuple[list[str], bool]:
    """Its problems, and whether it can be used."""
    problems = ["FOLDMEM_DISABLE is set, so hooks do nothing here. Unset it."] * pause.is_disabled()
    if since := pause.paused_since():
        problems.append(f"Hooks have been paused since {minute(since)}. Run: foldmem pause --off")
    try:
        if (chosen := settings.load()).read_only:
            problems.append("read_only is set, so hooks capture nothing. Run: foldmem config set read_only false")
        else:
            with closing(connect(chosen.url, wait=1)) as db, db.migrating(db.version()):
                pass  # That is a write which changes nothing.
        with Memory() as memory:
            problems += memory.status().warnings
    except (FoldmemError, OSError) as error:
        return [*problems, f"The store cannot be used: {error}"], False
    return problems, True
