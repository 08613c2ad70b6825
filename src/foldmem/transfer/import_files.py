"""Importing files. Nothing is written until all of the input has been read and found good."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from foldmem.core.limits import MB
from foldmem.core.progress import Progress
from foldmem.core.reports import Imported
from foldmem.core.text import quoted
from foldmem.formats.text_files import NotATranscript
from foldmem.merge.mutes import mute_twins
from foldmem.readers.detect import is_optmem_log, read_file
from foldmem.readers.foreign import Division
from foldmem.readers.registry import host_of
from foldmem.store import known_copies, namespaces
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.inputs import Input, inputs
from foldmem.transfer.mismatches import Differences
from foldmem.transfer.transcript_writer import Arrival, Arrivals
from foldmem.transfer.validation import Sized, checked

BATCH_BYTES = 8 * MB  # Others wait for the lock while a batch is written, which takes a fraction of a second.
CLAUDE_MEMORY = r"projects[/\\][^/\\]+[/\\]memory[/\\][^/\\]+\.md$"


def ingest(
    namespace: OpenNamespace, paths: Sequence[str], session: str | None, progress: Progress | None = None
) -> Imported:
    """OptMem keeps one memory for a machine, so its notes go to `user` unless a namespace was named."""
    with inputs(paths) as found:
        logs = {os.path.dirname(file.path): file for file in found if is_optmem_log(file.path)}
        files = [
            file
            for file in found
            if logs.get(os.path.dirname(file.path)) != file and not _belongs_to_another(file.path, logs)
        ]
        transcripts = [(host, file.path) for file in files if (host := host_of(file.path))]
        memories = [file.path for file in files if re.search(CLAUDE_MEMORY, file.path)]
        hosts_own = {path for _, path in transcripts}.union(memories)
        files = [file for file in files if file.path not in hosts_own]
        home = namespace if isinstance(namespace.owner, str) else namespace.other(namespaces.USER)
        writers = Arrivals(namespace), Arrivals(home)
        report = _take(files, list(logs.values()), writers, session, progress)
        if hosts_own:
            from foldmem.transfer import host_history

            report = report.plus(host_history.take(namespace, transcripts, memories, progress))
    for writer, was_used in zip(writers, (files and not hosts_own, logs), strict=True):
        if is_new := writer.added or writer.lasting.added.total():
            with writer.namespace.write():
                for path in paths:
                    known_copies.add(writer.namespace, path)
                mute_twins(writer.namespace)
        report = report.plus(writer.report()) if is_new or was_used else report
    return report


def _take(
    files: list[Input], logs: list[Input], writers: Sequence[Arrivals], session: str | None, progress: Progress | None
) -> Imported:
    """Small input is read once and written in one transaction. Large input is read twice: to check, then to write."""

    def batches(report: Imported) -> Iterator[tuple[Arrivals, list[Arrival]]]:
        for writer, some in zip(writers, (files, logs), strict=True):
            yield from ((writer, batch) for batch in _batches(_arriving(some, session, report)) if batch)

    checking, done = batches(report := Imported.nothing()), 0
    kept = list(islice(checking, 1))
    rest = sum(len(batch) for _, batch in checking)
    total = rest + sum(len(batch) for _, batch in kept)
    if rest:
        kept.clear()
    differences = Differences(writers[0].namespace)  # The other writer has only notes.
    for writer, batch in batches(Imported.nothing()) if rest else kept:
        writer.write(batch)
        differences.see(batch, writer.new)
        done += len(batch)
        if progress:
            progress(done, total)
    return differences.added_to(report)


def _belongs_to_another(path: str, optmem_folders: Collection[str]) -> bool:
    """A database's journal, a sub-agent's description, or a level of OptMem's tree."""
    return path.endswith(("-wal", "-shm", ".meta.json")) or os.path.dirname(path) in (
        os.path.join(f, "TREE") for f in optmem_folders
    )


def _batches(arriving: Iterable[Sized]) -> Iterator[list[Arrival]]:
    batch, length = [], 0
    for arrival, size in arriving:
        batch.append(arrival)
        length += 500 + size
        if length > BATCH_BYTES:
            yield batch
            batch, length = [], 0
    yield batch


def _arriving(files: Sequence[Input], session: str | None, report: Imported) -> Iterator[Sized]:
    """Turns that name no session go to `session`, or else to one named after their file."""
    divisions: dict[str, set[str]] = {}
    for file in files:
        try:
            for (record, loose), size in checked(read_file(file.path, session or file.stem, file.shown_as)):
                if isinstance(record, Division):
                    kind, _, name = record.what.partition(": ")
                    divisions.setdefault(kind, set()).add(name)
                else:
                    yield (record, loose), size
        except NotATranscript as error:
            if not file.in_folder:
                raise
            report.skipped.append(str(error))
    for kind, names in divisions.items():
        if len(names) > 1:
            listed = ", ".join(map(quoted, sorted(names)[:5])) + ", …" * (len(names) > 5)
            report.notices.append(f"Pooled {len(names):,} of {kind} in one namespace: {listed}")
