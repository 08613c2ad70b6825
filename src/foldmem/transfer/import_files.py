"""Importing files and folders. Nothing is written until all of the input has been read and found good.

Agents' own transcripts are the exception: they may be huge and still growing, so each is stored as it is read.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldmem.core.limits import MB
from foldmem.core.progress import Progress
from foldmem.core.reports import Imported
from foldmem.core.text import quoted
from foldmem.formats.text_files import NotATranscript
from foldmem.readers import registry
from foldmem.readers.base import AgentReader
from foldmem.readers.foreign import Division
from foldmem.readers.records import MemoryReader, RecordReader
from foldmem.store import known_copies, namespaces
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.inputs import Input, inputs
from foldmem.transfer.merge_order import MergeOrder, Part
from foldmem.transfer.validation import Checked, checked
from foldmem.transfer.writer import Writer

BATCH_BYTES = 8 * MB  # Other writers wait while a batch is written, which takes a fraction of a second.
_RECORD_BYTES = 500  # What a record counts for in a batch, beside the bytes of its message.
_NAMES_SHOWN = 5


class _File(NamedTuple):
    input: Input
    reader: RecordReader


class _Batch(NamedTuple):
    """The records for one transaction, and the writer of the namespace that they go to."""

    writer: Writer
    parts: list[Part]

    @property
    def record_count(self) -> int:
        """How many records the batch holds."""
        return sum(len(part.records) for part in self.parts)


def ingest(
    namespace: OpenNamespace,
    paths: Sequence[str],
    session: str | None,
    progress: Progress | None = None,
    *,
    may_erase: bool = False,
) -> Imported:
    """Import the files at these paths, and report what was new.

    Turns that name no session go to `session`, or else to one named after their file. An export's erasures apply
    to text that is here only if `may_erase`.
    """
    with inputs(paths) as found:
        readers = registry.assign(each.path for each in found)
        files = []
        agents_files: dict[str, AgentReader | MemoryReader] = {}
        for each in found:
            reader = readers.get(each.path)
            if isinstance(reader, RecordReader):
                files.append(_File(each, reader))
            elif reader:
                agents_files[each.path] = reader

        files_by_writer = _choose_writers(namespace, files, may_erase)
        report = _check_then_write(files_by_writer, session, progress)
        if agents_files:
            from foldmem.transfer.host_history import import_history

            report = report.plus(import_history(namespace, agents_files, progress))

    for writer in files_by_writer:
        if writer.report.has_added:
            with writer.namespace.write():
                for path in paths:
                    known_copies.add(writer.namespace, path)
        # An agent's folder holds stray files too, which are no reason to name a namespace that they added nothing to.
        if writer.report.has_added or not agents_files:
            report = report.plus(writer.report.result())
    return report


def _choose_writers(namespace: OpenNamespace, files: Sequence[_File], may_erase: bool) -> dict[Writer, list[_File]]:
    """Group the files by their namespace. A tool's memory of a whole machine goes to `user`, unless one was named."""
    was_named = isinstance(namespace.owner, str)
    for_user = [file for file in files if file.reader.is_machine_wide and not was_named]
    for_here = [file for file in files if was_named or not file.reader.is_machine_wide]
    files_by_writer = {}
    if for_here:
        files_by_writer[Writer(namespace, may_erase=may_erase)] = for_here
    if for_user:
        files_by_writer[Writer(namespace.other(namespaces.USER), may_erase=may_erase)] = for_user
    return files_by_writer


def _check_then_write(files: dict[Writer, list[_File]], session: str | None, progress: Progress | None) -> Imported:
    """Read all the files, then write them. Return what the reading itself has to report.

    Input that fits in one batch is kept in memory. Larger input is read twice.
    """
    reading = _Reading(session)
    only_batch: list[_Batch] = []
    total = 0
    for index, batch in enumerate(reading.batches(files)):
        only_batch = [batch] if index == 0 else []
        total += batch.record_count

    done = 0
    for batch in only_batch or _Reading(session).batches(files):
        batch.writer.write(batch.parts)
        done += batch.record_count
        if progress:
            progress(done, total)
    return Imported.nothing()._replace(skipped=reading.skipped, notices=reading.notices())


class _Reading:
    """One pass over the files, which checks their records and gathers them into batches."""

    def __init__(self, session: str | None) -> None:
        self.skipped: list[str] = []  # Why each file of a folder was passed over.
        self._session = session
        self._divisions: dict[str, set[str]] = {}  # The parts of other tools' stores, by what the tool calls them.

    def batches(self, files_by_writer: dict[Writer, list[_File]]) -> Iterator[_Batch]:
        """Yield batches of about `BATCH_BYTES`. Raise `BadInput` at the first record that is bad."""
        for writer, files in files_by_writer.items():
            parts: list[Part] = []
            size = 0
            for file in files:
                order = MergeOrder()
                for record, message_bytes in order.of(self._records(file)):
                    if not parts or parts[-1].order is not order:
                        parts.append(Part([], order, is_export=file.reader.name == registry.EXPORT))
                    parts[-1].records.append(record)
                    size += _RECORD_BYTES + message_bytes
                    if size > BATCH_BYTES:
                        yield _Batch(writer, parts)
                        parts = []
                        size = 0
            if parts:
                yield _Batch(writer, parts)

    def notices(self) -> list[str]:
        """Say where several projects of another tool's store have gone into one namespace."""
        notices = []
        for kind, names in self._divisions.items():
            if len(names) > 1:
                listed = ", ".join(map(quoted, sorted(names)[:_NAMES_SHOWN]))
                if len(names) > _NAMES_SHOWN:
                    listed += ", …"
                notices.append(f"Pooled {len(names):,} of {kind} in one namespace: {listed}")
        return notices

    def _records(self, file: _File) -> Iterator[tuple[Checked, int]]:
        """Yield the file's checked records, each with the bytes of its message."""
        session = self._session or file.input.default_session
        try:
            for record, message_bytes in checked(file.reader.records(file.input.path, session, file.input.shown_as)):
                if isinstance(record, Division):
                    kind, _, name = record.what.partition(": ")
                    self._divisions.setdefault(kind, set()).add(name)
                else:
                    yield record, message_bytes
        except NotATranscript as error:
            if not file.input.in_folder:
                raise
            self.skipped.append(str(error))
