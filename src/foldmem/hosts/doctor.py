"""The checks behind `foldmem doctor`: what is installed in each host, what is wrong, and how to fix it."""

import os
import shlex
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from foldmem.api.base import namespace_of
from foldmem.core.errors import FoldmemError
from foldmem.core.hosts import HOSTS
from foldmem.core.times import format_minute
from foldmem.hosts import install
from foldmem.hosts.capture_report import CaptureReport, check_capture
from foldmem.hosts.hook import local_store
from foldmem.hosts.installer import Installer, InstallOptions
from foldmem.machine import extras, hook_log, pause, settings
from foldmem.machine.hook_log import Logged
from foldmem.machine.repository import current_project
from foldmem.memory import Memory
from foldmem.store.connect import connect
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.known_places import merges_to_run

MAX_CAPTURE_LAG = timedelta(days=1)  # How much newer than its last capture a host's history may be.
LOCK_SECONDS = 1


class HostReport(NamedTuple):
    """The state of foldmem in one host."""

    host: str
    present: bool
    wired: list[str]  # The files that have our entries.
    last_capture: Logged | None
    last_error: Logged | None
    problems: list[str]  # Each says how to fix it.
    notes: list[str]  # What is worth knowing, and needs nothing done.


def check_host(host: Installer) -> HostReport:
    """Return what is installed in a host, what its hooks last did, and its problems."""
    capture = hook_log.last(host.name, "capture")
    error = hook_log.last(host.name, "error")
    our_files = []
    has_hooks = False  # A host may have only the skill, which is a choice and not a fault.
    problems: list[str | None] = []
    try:
        # Our entries are wherever uninstalling would change something.
        our_files = [str(change.path) for change in install.for_host(host, InstallOptions(installed=False))]
        has_hooks = install.is_wired(host)
        problems.append(_installation_problem(host, our_files, has_hooks))
    except FoldmemError as failure:
        problems.append(str(failure))
    if has_hooks:
        problems.append(host.left_to_do())
    problems.append(_error_problem(host))
    if has_hooks and capture:
        problems.append(_lag_problem(host, capture))
    notes: list[str] = []
    if host.name in HOSTS and (has_hooks or capture or error):
        report = _check_capture(host.name)
        notes += report.notes
        if has_hooks and not (capture or error or hook_log.last(host.name, "run")):
            _report_silence(report, our_files, problems, notes)
        problems += report.problems
    found = [problem for problem in problems if problem]
    return HostReport(host.name, host.is_present, our_files, capture, error, found, notes)


def check_store() -> tuple[list[str], bool]:
    """Return the problems that affect all hosts, and whether the store can be used."""
    problems = []
    if pause.is_disabled():
        problems.append("FOLDMEM_DISABLE is set, so hooks do nothing here. Unset it.")
    paused_since = pause.paused_since()
    if paused_since:
        problems.append(f"Hooks have been paused since {format_minute(paused_since)}. Run: foldmem pause --off")
    try:
        current = settings.load()
        if current.read_only:
            problems.append("read_only is set, so hooks capture nothing. Run: foldmem config set read_only false")
        else:
            _try_a_write(current.url)
        with Memory() as memory:
            problems += memory.status().warnings
            problems += _split_projects(namespace_of(memory))
    except (FoldmemError, OSError) as error:
        return [*problems, f"The store cannot be used: {error}"], False
    return problems, True


def store_notes() -> list[str]:
    """Return what is worth knowing about the store, and needs nothing done now."""
    from foldmem.store.sqlite.versions import wal_fault_notice

    notice = wal_fault_notice()  # Hooks always write to SQLite.
    return [notice] if notice else []


def _check_capture(host: str) -> CaptureReport:
    """Check the store that hooks write to, which is never a server's. `check_store` reports one that is unusable."""
    try:
        current = settings.load()
        with closing(connect(local_store(current), LOCK_SECONDS, read_only=True)) as db:
            return check_capture(OpenNamespace(db, current.namespace or current_project(), current), host)
    except (FoldmemError, OSError):
        return CaptureReport([], [])


def _report_silence(report: CaptureReport, our_files: list[str], problems: list[str | None], notes: list[str]) -> None:
    """Report a host none of whose hooks has ever run. That is a problem once the host has been used."""
    installed = min(map(os.path.getmtime, our_files))
    if report.is_behind or report.last_used > installed:
        problems.append("It has been used, but its hooks have never run. Restart it, and check that it allows hooks.")
    else:
        notes.append("its hooks have never run, and it has not been used since they were installed")


def _split_projects(namespace: OpenNamespace) -> list[str]:
    """Return the command for each namespace that is a part of another's project."""
    return [
        f"{part} seems to be a part of {whole}. Run: foldmem namespaces merge {shlex.join([part, whole])}"
        for part, whole in merges_to_run(namespace)
    ]


def _installation_problem(host: Installer, our_files: list[str], has_hooks: bool) -> str | None:
    outdated = [change.path.name for change in install.for_host(host, InstallOptions(installed=True))]
    if not our_files and host.is_present:
        return f"foldmem is not installed in it. {_install_advice(host)}"
    # If this foldmem runs from a cache, the entries are right to start another.
    if has_hooks and outdated and not extras.is_in_a_cache():
        return f"Entries in {', '.join(outdated)} are missing, or start another foldmem. {_install_advice(host)}"
    return None


def _error_problem(host: Installer) -> str | None:
    """Describe a hook's last error, unless a later capture or import has made up for it."""
    error = hook_log.standing_error(host.name)
    if error is None:
        return None
    problem = f"A hook failed at {format_minute(error.at)}, with the last error above."
    if any(host.history()):
        return f"{problem} To bring in what it missed, run: foldmem import"
    return f"{problem} It left no history to import."


def _lag_problem(host: Installer, capture: Logged) -> str | None:
    last_used = max((path.stat().st_mtime for path in host.history()), default=0)
    if last_used > (capture.at + MAX_CAPTURE_LAG).timestamp():
        return f"It has been used since the last capture, so its hooks may not be running. {_install_advice(host)}"
    return None


def _install_advice(host: Installer) -> str:
    return f"Run: foldmem install {host.name}"


def _try_a_write(url: str | None) -> None:
    """Raise StoreError if the store cannot be written. Migrating to its own version is a write that changes nothing."""
    with closing(connect(url, wait=LOCK_SECONDS)) as db, db.migrating(db.version()):
        pass
