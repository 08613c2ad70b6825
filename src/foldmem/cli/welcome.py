"""Telling a person where things stand and what to do next: for a bare `foldmem`, and at the end of `install`."""

import os
import shlex
from collections import Counter

from foldmem.api.base import namespace_of
from foldmem.briefing import project_commands
from foldmem.briefing.history import History
from foldmem.cli.command import Call, command
from foldmem.cli.output import Reply
from foldmem.core.errors import FoldmemError
from foldmem.core.history import TimelineEntry
from foldmem.core.text import counted, one_line
from foldmem.core.times import format_day
from foldmem.hosts import registry
from foldmem.hosts.install import is_wired
from foldmem.hosts.installer import Installer
from foldmem.machine import hook_log, pause, settings
from foldmem.memory import Memory
from foldmem.store import housekeeping, injections

LINE_BYTES = 100
FILES_NAMED = 3
CHECKS = ("test", "lint", "build")


@command("foldmem")
def welcome(call: Call) -> Reply:
    """Say what state things are in, and what to do next. Run `foldmem --help` for the commands."""
    present = registry.chosen(())
    connected = [host.name for host in present if _is_connected(host)]
    others = [host.name for host in present if host.name not in connected]
    lines = [f"Connected to {', '.join(connected)}." if connected else "foldmem is not connected to any agent yet."]
    if others:
        lines[0] += f" Found here, and not connected: {', '.join(others)}."

    url = settings.load().url
    has_store = "://" in (url or "") or os.path.exists(settings.store_path(url))  # Looking must not create one.
    learned, thing_to_try = what_is_known(call.memory) if has_store else ([], "")
    next_step = _urgent_step(connected, others) or thing_to_try or _first_step(connected)
    lines += [*learned, "", f"Next: {next_step}", "All commands: foldmem --help"]
    return Reply({"connected": connected, "not_connected": others, "next": next_step}, lines)


def what_is_known(memory: Memory) -> tuple[list[str], str]:
    """Return lines that say what is known of the current project, and a command to try on it. Either may be empty."""
    entries = memory.timeline()
    namespace = namespace_of(memory)
    with namespace.read():
        counts = housekeeping.namespace_counts(namespace)
        commands = project_commands.lines(History(namespace, None, injections.muted(namespace)), CHECKS)
    kept = [counted(counts[f"{noun}s"], noun) for noun in ("session", "fact", "note", "pin") if counts[f"{noun}s"]]
    if not kept:
        return _other_projects(memory)

    rows = {}
    if entries:
        rows["Latest"] = f"{format_day(entries[0].at, namespace.settings.zone)}, {entries[0].title}"
    for line in commands:
        rows.setdefault(f"To {line.heading.split()[1].rstrip(',')}", line.text)
    files = _most_changed(entries)
    if files:
        rows["Most changed"] = ", ".join(map(os.path.basename, files))
    if counts["waiting_tickets"]:
        rows["To review"] = f"{counted(counts['waiting_tickets'], 'proposal')}, with: foldmem tickets"
    lines = [f"In this project, {memory.namespace}, foldmem has {', '.join(kept)}."]
    lines += [f"  {label:14}{one_line(text, LINE_BYTES)}" for label, text in rows.items()]
    if files:
        return lines, f"see why a file was changed: {shlex.join(['foldmem', 'blame', files[0]])}"
    return lines, "see what a new session is told: foldmem brief"


def _most_changed(entries: list[TimelineEntry]) -> list[str]:
    sessions_by_file = Counter(path for entry in entries for path in entry.files if not path.startswith("-"))
    return [path for path, _ in sessions_by_file.most_common(FILES_NAMED)]


def _other_projects(memory: Memory) -> tuple[list[str], str]:
    others = sorted((each for each in memory.namespaces() if each.sessions), key=lambda each: -each.sessions)
    if not others:
        return [], ""
    line = f"There is nothing yet for this folder, but there is for {counted(len(others), 'other project')}."
    return [line], f"look at the largest: {shlex.join(['foldmem', 'timeline', f'--namespace={others[0].name}'])}"


def _is_connected(host: Installer) -> bool:
    try:
        return is_wired(host)
    except FoldmemError:  # Its settings cannot be read, which `install` explains.
        return False


def _urgent_step(connected: list[str], others: list[str]) -> str:
    if pause.paused_since():
        return "it is paused, so nothing is being kept. To go on: foldmem pause --off"
    for host in connected:
        if hook_log.standing_error(host):
            return f"a hook of {host} has failed. See why: foldmem doctor"
    if others and not connected:
        return "connect them, and import their history: foldmem install"
    return ""


def _first_step(connected: list[str]) -> str:
    if connected:
        return "work with your agent as usual. Each turn is kept from then on."
    return "see it work on a made-up session: foldmem demo. Or connect an agent: foldmem install"
