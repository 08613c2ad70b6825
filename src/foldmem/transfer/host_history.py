"""Importing hosts' files: transcripts, the newest first, and then Claude Code's own memory."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.progress import Progress
from foldmem.core.reports import Imported
from foldmem.machine import hook_log, pause
from foldmem.readers.claude_code import memory
from foldmem.readers.opencode import sessions
from foldmem.readers.registry import read
from foldmem.store import known_copies
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer.foreign_records import Settling
from foldmem.transfer.host_capture import Capture

IDLE_SECONDS = 3_600  # A session that has been quiet for so long is taken to have ended.


def take(
    namespace: OpenNamespace,
    transcripts: Sequence[tuple[str, str]],
    memories: Sequence[str],
    progress: Progress | None,
) -> Imported:
    """`transcripts` are hosts and paths. One that cannot be read is reported, and does not stop the rest."""
    capture, skipped, tickets = Capture(namespace), list[str](), Counter[str]()
    dated = [each for host, path in transcripts for each in _sources(capture, host, path)]
    # Sub-agents come last, since theirs may start with a copy of their parent's turns.
    dated.sort(key=lambda each: ("subagents" in each[1].path or "agent-" in os.path.basename(each[1].path), -each[0]))
    for done, (changed, source) in enumerate(dated, 1):
        try:
            capture.take(source, ended=time.time() - changed > IDLE_SECONDS)
        except BadInput as error:
            skipped.append(str(error))
        if progress:
            progress(done, len(dated))
    for host in {host for host, _ in transcripts}:
        if hook_log.last(host, "error"):
            hook_log.record(host, "import", "done")
    for path in map(Path, memories):
        if not pause.is_excluded((folder := _folder_of(path.parent.parent)) or "/", namespace.settings.exclude):
            settling = Settling(home := capture.scope_of(folder))
            with home.write():
                for proposal in memory.read(path):
                    settling.add(proposal)
                settling.finish()
                known_copies.add(home, str(path))
            tickets += settling.added
    skipped += [f"{what}: {count:,}" for what, count in capture.passed.items()]
    return Imported(
        capture.turns, capture.known, list(capture.sessions), skipped, dict(tickets), list(capture.namespaces), []
    )


def _sources(capture: Capture, host: str, path: str) -> Iterator[tuple[float, Source]]:
    if host == "opencode" and sessions.is_database(path):
        yield from ((updated / 1_000, capture.source(host, path, own)) for own, updated in sessions.sessions(path))
    elif os.path.exists(path):
        yield os.path.getmtime(path), capture.source(host, path)


def _folder_of(project: Path) -> str | None:
    """The name of a project's folder under ~/.claude cannot be turned back into a path, but its transcripts have it."""
    readings = (reading for path in sorted(project.glob("*.jsonl")) for reading in read("claude-code", str(path)))
    return next((reading.details.folder for reading in readings if reading.details.folder), None)
