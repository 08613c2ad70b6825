"""Importing agents' own files, each into its project's namespace: their transcripts, and then their memories."""

import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.progress import Progress
from foldmem.core.reports import Imported
from foldmem.core.text import counted
from foldmem.facts.rule_review import search_log
from foldmem.machine import hook_log
from foldmem.readers.base import AgentReader, SessionDetails
from foldmem.readers.records import MemoryReader
from foldmem.skills.learn import learn_after_import
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer import host_backlog
from foldmem.transfer.host_capture import Capture, Unrecognised
from foldmem.transfer.host_memories import import_memory
from foldmem.transfer.read_ahead import Job, reading_ahead

IDLE_SECONDS = 3_600  # A session that has been quiet for this long is taken to have ended.

AgentsFiles = Mapping[str, AgentReader | MemoryReader]  # The reader of each path.


class Transcript(NamedTuple):
    """One session in an agent's files."""

    source: Source
    changed: float  # In seconds since 1970.
    is_subagent: bool


def import_history(
    namespace: OpenNamespace, files: AgentsFiles, progress: Progress | None, named: Collection[str] = ()
) -> Imported:
    """Import each path with its reader. A file that cannot be read is reported, and does not stop the rest.

    `named` are the paths that a person gave, and that were not just found on this machine.
    """
    capture = Capture(namespace, finds_rules=False)
    skipped: list[str] = []
    transcripts: list[Transcript] = []
    for path, reader in files.items():
        if isinstance(reader, AgentReader):
            with _reported(path, skipped):
                transcripts += transcripts_in(capture, reader, path)
            if path in named and reader.rarely_names_folder:
                capture.filing.for_here.add(os.path.realpath(path))
    is_one_named = len(named) == len(transcripts) == 1
    _import_transcripts(capture, transcripts, progress, skipped, namespace.settings.redact, is_one_named=is_one_named)
    tickets = _import_memories(capture, files, skipped)

    for visited in capture.visited:
        tickets += search_log(visited) + len(learn_after_import(visited, capture.sessions))
    # An import makes up for what a failed hook missed, which `doctor` needs to know.
    for host in {reader.name for reader in files.values()}:
        if hook_log.last(host, "error"):
            hook_log.record(host, "import", "done")

    for reason, count in capture.skipped.items():
        skipped.append(f"{reason}: {count:,}{_in_files(list(capture.files_by_reason.get(reason, ())))}")
    notices = []
    if capture.corrected_turns:
        corrected = counted(capture.corrected_turns, "stored turn")
        notices.append(f"Corrected the token counts, or completed the text, of {corrected}.")
    others = {"ticket": tickets} if tickets else {}
    sessions = list(capture.sessions)
    return Imported(capture.new_turns, capture.known_turns, sessions, skipped, others, capture.namespaces, notices)


def transcripts_in(capture: Capture, reader: AgentReader, path: str) -> Iterator[Transcript]:
    """Yield each session of a file that holds many, or else the file itself."""
    if not os.path.exists(path):
        return
    sessions = reader.list_sessions(path) if reader.list_sessions else None
    if sessions is None:
        sessions = {"": os.path.getmtime(path)}
    for session, changed in sessions.items():
        source = capture.source(reader.name, path, session)
        is_subagent = reader.is_subagent is not None and reader.is_subagent(source.path)
        yield Transcript(source, changed, is_subagent)


def _import_transcripts(
    capture: Capture,
    transcripts: list[Transcript],
    progress: Progress | None,
    skipped: list[str],
    redact: bool,
    *,
    is_one_named: bool,
) -> None:
    """Import the transcripts, the newest first, and add to `skipped` each that could not be read."""
    # Sub-agents come last, since their transcripts may start with a copy of their parent's turns.
    transcripts.sort(key=lambda transcript: (transcript.is_subagent, -transcript.changed))
    capture.filing.look_over(transcript.source for transcript in transcripts)
    unfinished = {entry.source: entry for entry in host_backlog.listing() if entry.is_due}
    jobs = []
    for source, changed, _ in transcripts:
        has_ended = time.time() - changed > IDLE_SECONDS or (source in unfinished and unfinished[source].ended)
        jobs.append(Job(source, has_ended))
    unread = [job for job in dict.fromkeys(jobs) if capture.is_unread(job.source)]

    with reading_ahead(unread, redact) as ahead:
        for done, job in enumerate(jobs, 1):
            with _reported(job.source.path, skipped, is_all_there_is=is_one_named):
                capture.store(job.source, ended=job.ended, from_start=ahead.batches(job))
            if job.source in unfinished:
                host_backlog.remove(unfinished[job.source])
            if progress:
                progress(done, len(jobs))


def _import_memories(capture: Capture, files: AgentsFiles, skipped: list[str]) -> int:
    """Import the memory files, and return how many tickets were new."""
    added = 0
    for path, reader in files.items():
        if not isinstance(reader, MemoryReader):
            continue
        with _reported(path, skipped):
            source = capture.source(reader.name, path)
            slug = reader.project_slug(path) if reader.project_slug else None
            details = SessionDetails(reader.name, "", folder=reader.project_folder(path), folder_slug=slug)
            namespace = capture.filing.namespace_of(source, details, stored_in=None)
            if not namespace:
                capture.skipped["memory files of excluded folders"] += 1
                continue
            outcome = import_memory(namespace, reader, source)
            added += outcome.added
            if outcome.held_back:
                skipped.append(f"{path}: {counted(outcome.held_back, 'statement')} that may repeat an erased fact.")
    return added


def _in_files(paths: list[str]) -> str:
    if len(paths) > 1:
        return f", in {paths[0]} and {counted(len(paths) - 1, 'other file')}"
    return f", in {paths[0]}" if paths else ""


@contextmanager
def _reported(path: str, skipped: list[str], *, is_all_there_is: bool = False) -> Iterator[None]:
    """Add to `skipped` why a file could not be read, and go on. A failure of the store still stops the import."""
    try:
        yield
    except BadInput as error:
        if is_all_there_is and isinstance(error, Unrecognised):
            raise
        skipped.append(str(error) if os.path.basename(path) in str(error) else f"{path}: {error}")
    except OSError as error:
        skipped.append(f"{path}: {error.strerror}.")
