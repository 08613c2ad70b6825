"""Importing files. Nothing is written until all of the input has been read and found good."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from foldmem.core.errors import BadInput
from foldmem.core.ids import id_from_content, id_from_source
from foldmem.core.limits import MB
from foldmem.core.records import SessionInfo
from foldmem.core.reports import Imported
from foldmem.core.text import checked_name, quoted
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.formats.archive import Record
from foldmem.formats.carried import Division, Followed
from foldmem.formats.fields import Said
from foldmem.formats.hosts.reading import host_of
from foldmem.formats.recognition import is_optmem_log, read_file
from foldmem.formats.transcripts import NotATranscript, Placed
from foldmem.log import intake
from foldmem.log.arrivals import Arrival, Arrivals
from foldmem.machine.inputs import Input, inputs
from foldmem.machine.settings import Settings
from foldmem.store import copies, namespaces
from foldmem.store.scope import Scope

BATCH_BYTES = 8 * MB  # Others wait for the lock while a batch is written, which takes a fraction of a second.
CLAUDE_MEMORY = r"projects[/\\][^/\\]+[/\\]memory[/\\][^/\\]+\.md$"

Sized = tuple[Arrival, int]
Progress = Callable[[int, int], None]  # Records written so far, and in all.


def ingest(
    scope: Scope, paths: Sequence[str], session: str | None, settings: Settings, progress: Progress | None = None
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
        home = scope if isinstance(scope.owner, str) else Scope(scope.db, namespaces.USER)
        writers = Arrivals(scope, settings), Arrivals(home, settings)
        report = Imported(0, 0, [], _take(files, list(logs.values()), writers, session, progress), {}, [])
        if hosts_own:
            from foldmem.log import history

            report = report.plus(history.take(scope, transcripts, memories, settings, progress))
    for writer, was_used in zip(writers, (files and not hosts_own, logs), strict=True):
        if is_new := writer.added or writer.lasting.added.total():
            with writer.scope.write():
                for path in paths:
                    copies.add(writer.scope, path)
        report = report.plus(writer.report()) if is_new or was_used else report
    return report


def _take(
    files: list[Input], logs: list[Input], writers: Sequence[Arrivals], session: str | None, progress: Progress | None
) -> list[str]:
    """Small input is read once and written in one transaction. Large input is read twice: to check, then to write."""

    def batches(skipped: list[str]) -> Iterator[tuple[Arrivals, list[Arrival]]]:
        for writer, some in zip(writers, (files, logs), strict=True):
            yield from ((writer, batch) for batch in _batches(_arriving(some, session, skipped)) if batch)

    skipped: list[str] = []
    checking, done = batches(skipped), 0
    kept = list(islice(checking, 1))
    rest = sum(len(batch) for _, batch in checking)
    total = rest + sum(len(batch) for _, batch in kept)
    if rest:
        kept.clear()
    for writer, batch in batches([]) if rest else kept:
        writer.write(batch)
        done += len(batch)
        if progress:
            progress(done, total)
    return skipped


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


def _arriving(files: Sequence[Input], session: str | None, skipped: list[str]) -> Iterator[Sized]:
    """Turns that name no session go to `session`, or else to one named after their file."""
    divisions: dict[str, set[str]] = {}
    for file in files:
        try:
            for arrival, size in _Source().arrivals(read_file(file.path, session or file.stem, file.shown_as)):
                if isinstance(arrival.record, Division):
                    kind, _, name = arrival.record.what.partition(": ")
                    divisions.setdefault(kind, set()).add(name)
                else:
                    yield arrival, size
        except NotATranscript as error:
            if not file.in_folder:
                raise
            skipped.append(str(error))
    for kind, names in divisions.items():
        if len(names) > 1:
            listed = ", ".join(map(quoted, sorted(names)[:5])) + ", …" * (len(names) > 5)
            skipped.append(f"the division between {kind} ({listed}): all {len(names):,} are pooled in one namespace")


class _Source:
    """One file, as it is read: it gives turns their ids, and checks that records agree with each other."""

    def __init__(self) -> None:
        self.last: dict[str, tuple[str, datetime]] = {}  # By session: the id and time of its latest turn.
        self.named: dict[str, int] = {}  # The turns that have an id of their own, and a hash of the text.
        self.heads: dict[str, str | None] = {}  # The sessions that an export declares.

    def arrivals(self, entries: Iterator[Placed]) -> Iterator[Sized]:
        where = ""
        for where, record in entries:
            try:
                size = intake.check(record.message, record.priority) if isinstance(record, Said | Turn) else 0
                kept = self._turn(record) if isinstance(record, Said) else self._kept(record)
                yield Arrival(kept, isinstance(record, Said | Followed)), size
            except BadInput as error:
                raise BadInput(f"{where}: {error}") from None
        if missing := [name for name, head in self.heads.items() if head and head not in self.named]:
            raise BadInput(f"{where}: this export stops before the end of session {missing[0]}. Export it again.")

    def _turn(self, said: Said) -> Turn:
        previous, at = self.last.get(said.session) or (checked_name(said.session, "session"), now())
        if said.source_id is None:
            turn_id = id_from_content(previous, said.message, said.at)
        else:
            turn_id = id_from_source(said.session, said.source_id)
            if self.named.setdefault(turn_id, hash(said.message[:2])) != hash(said.message[:2]):
                raise BadInput(f'the "id" {quoted(said.source_id)} belongs to an earlier turn. Give each its own.')
        self.last[said.session] = turn_id, said.at or at
        return Turn(turn_id, said.session, said.at or at, said.message, priority=said.priority)

    def _kept(self, record: Record) -> Record:
        if isinstance(record, SessionInfo):
            self.heads[checked_name(record.name, "session")] = record.head
        elif isinstance(record, Turn):
            if record.session not in self.heads or (record.parent and record.parent not in self.named):
                raise BadInput("this turn's session or parent is not earlier in the export. Export it again.")
            self.named[record.id] = 0
        return record
