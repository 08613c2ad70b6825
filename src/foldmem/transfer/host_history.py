"""Importing agents' own files, each into its project's namespace: their transcripts, and then their memories."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.progress import Progress
from foldmem.core.reports import Imported
from foldmem.machine import hook_log, pause
from foldmem.readers.base import AgentReader
from foldmem.readers.records import MemoryReader
from foldmem.store import known_copies
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer.foreign_records import submit_once
from foldmem.transfer.host_capture import Capture

_IDLE_SECONDS = 3_600  # A session that has been quiet for this long is taken to have ended.


class _Transcript(NamedTuple):
    source: Source
    changed: float  # In seconds since 1970.
    is_subagent: bool


def import_history(
    namespace: OpenNamespace, files: Mapping[str, AgentReader | MemoryReader], progress: Progress | None
) -> Imported:
    """Import each path with its reader. A transcript that cannot be read is reported, and does not stop the rest."""
    capture = Capture(namespace)
    transcripts = {path: reader for path, reader in files.items() if isinstance(reader, AgentReader)}
    skipped = _import_transcripts(capture, transcripts, progress)
    tickets: Counter[str] = Counter()
    for path, reader in files.items():
        if isinstance(reader, MemoryReader):
            folder = reader.project_folder(path)
            if not pause.is_excluded(folder or "/", namespace.settings.exclude):
                tickets += _import_memory(capture.namespace_for(folder), reader, path)
    for reason, count in capture.skipped.items():
        skipped.append(f"{reason}: {count:,}")
    sessions = list(capture.sessions)
    namespaces = list(capture.namespaces)
    return Imported(capture.new_turns, capture.known_turns, sessions, skipped, dict(tickets), namespaces, [])


def _import_transcripts(capture: Capture, files: Mapping[str, AgentReader], progress: Progress | None) -> list[str]:
    """Import the transcripts, the newest first, and return the error of each that could not be read."""
    transcripts: list[_Transcript] = []
    for path, reader in files.items():
        transcripts += _transcripts_in(capture, reader, path)
    # Sub-agents come last, since their transcripts may start with a copy of their parent's turns.
    transcripts.sort(key=lambda transcript: (transcript.is_subagent, -transcript.changed))
    errors = []
    for done, transcript in enumerate(transcripts, 1):
        try:
            capture.store(transcript.source, ended=time.time() - transcript.changed > _IDLE_SECONDS)
        except BadInput as error:
            errors.append(str(error))
        if progress:
            progress(done, len(transcripts))
    # An import makes up for what a failed hook missed, which `doctor` needs to know.
    for host in {reader.name for reader in files.values()}:
        if hook_log.last(host, "error"):
            hook_log.record(host, "import", "done")
    return errors


def _transcripts_in(capture: Capture, reader: AgentReader, path: str) -> Iterator[_Transcript]:
    """Yield each session of a file that holds many, or else the file itself."""
    if not os.path.exists(path):
        return
    sessions = reader.list_sessions(path) if reader.list_sessions else None
    if sessions is None:
        sessions = {"": os.path.getmtime(path)}
    for session, changed in sessions.items():
        source = capture.source(reader.name, path, session)
        is_subagent = reader.is_subagent is not None and reader.is_subagent(source.path)
        yield _Transcript(source, changed, is_subagent)


def _import_memory(namespace: OpenNamespace, reader: MemoryReader, path: str) -> Counter[str]:
    """Give the curator the facts in a memory file, and return how many records of each kind were new."""
    added = Counter[str]()
    with namespace.write():
        for proposal in reader.read(path):
            if submit_once(namespace, proposal.ticket):
                added["ticket"] += 1
        known_copies.add(namespace, path)
    return added
