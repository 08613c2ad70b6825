"""Importing files and folders. A file is written only once all of it has been read and found good.

Agents' own transcripts are the exception: they may be huge and still growing, so each is stored as it is read.
A file that cannot be read is reported, and stops no other.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.facts import Fact, Proposal
from foldmem.core.limits import BATCH_COST, FACT_COST, RECORD_COST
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
from foldmem.transfer.inputs import Input, file_input, inputs
from foldmem.transfer.merge_order import MergeOrder, Part
from foldmem.transfer.validation import Checked, checked
from foldmem.transfer.writer import Writer

BATCH_BYTES = BATCH_COST  # Other writers wait while a batch is written.
_KEPT_BATCHES = 8  # Input that makes more batches than this is read twice, and not kept in memory.
_NAMES_SHOWN = 5


class _File(NamedTuple):
    input: Input
    reader: RecordReader


class _Request(NamedTuple):
    """What a person asked to import."""

    paths: Sequence[str]  # Empty if the files were found, and not named.
    session: str | None
    may_erase: bool


class _Checking:
    """The first pass over the files. Their records are kept as long as they are few, or else read again."""

    def __init__(self, good: dict[Writer, list[_File]]) -> None:
        self.good = good
        self.errors: dict[Input, BadInput] = {}
        self.record_count = 0
        self._size = 0
        self._kept: dict[Input, list[tuple[Checked, int]]] = {}
        self._divisions: dict[str, set[str]] = {}  # The parts of other tools' stores, by what the tool calls them.

    def add(self, writer: Writer, file: _File, session: str | None) -> None:
        """Check a file's records, and note it as good, or note what is wrong with it."""
        kept = []
        count = 0
        try:
            for record, message_bytes in self.records_of(file, session):
                count += 1
                self._size += _cost(record) + message_bytes
                if self._size <= BATCH_BYTES * _KEPT_BATCHES:
                    kept.append((record, message_bytes))
        except BadInput as error:
            self.errors[file.input] = error
            return
        self.good[writer].append(file)
        self.record_count += count
        if len(kept) == count:
            self._kept[file.input] = kept

    def records_of(self, file: _File, session: str | None) -> Iterator[tuple[Checked, int]]:
        """Yield the file's checked records, each with the bytes of its message."""
        if file.input in self._kept:
            yield from self._kept[file.input]
            return
        located = file.reader.records(file.input.path, session or file.input.default_session, file.input.shown_as)
        for record, message_bytes in checked(located):
            if isinstance(record, Division):
                kind, _, name = record.what.partition(": ")
                self._divisions.setdefault(kind, set()).add(name)
            else:
                yield record, message_bytes

    def raise_if_nothing_is_good(self) -> None:
        """Fail with the files' errors if there is nothing to import. A folder's stray files are no failure."""
        if any(self.good.values()):
            return
        failures = [
            error for each, error in self.errors.items() if not (each.in_folder and isinstance(error, NotATranscript))
        ]
        if len(failures) == 1:
            raise failures[0]
        if failures:
            raise BadInput("\n".join(map(str, failures)))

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
        return _import(namespace, found, readers, _Request(paths, session, may_erase), progress)


def ingest_history(namespace: OpenNamespace, reader_names: Iterable[str], progress: Progress | None) -> Imported:
    """Import the files that these readers find on this machine, and those that hooks have left unfinished."""
    from foldmem.transfer.host_discovery import discover
    from foldmem.worklog.update import catch_up

    readers, skipped = discover(reader_names)
    found = [file_input(path) for path in readers]
    report = _import(namespace, found, readers, _Request([], None, may_erase=False), progress)
    for name in report.namespaces:
        catch_up(namespace.other(name))
    return report._replace(skipped=skipped + report.skipped)


def _import(
    namespace: OpenNamespace,
    found: list[Input],
    readers: "Mapping[str, registry.Reader]",
    request: _Request,
    progress: Progress | None,
) -> Imported:
    files = []
    agents_files: dict[str, AgentReader | MemoryReader] = {}
    for each in found:
        reader = readers.get(each.path)
        if isinstance(reader, RecordReader):
            files.append(_File(each, reader))
        elif reader:
            agents_files[each.path] = reader

    files_by_writer = _choose_writers(namespace, files, request.may_erase)
    checking = _check(files_by_writer, request.session)
    if request.paths and not agents_files:
        checking.raise_if_nothing_is_good()
    report = _write(checking, request.session, progress)
    if agents_files:
        from foldmem.transfer.host_history import import_history

        named = [each.path for each in found] if request.paths else []
        report = report.plus(import_history(namespace, agents_files, progress, named))

    for writer, written in checking.good.items():
        if writer.report.has_added:
            with writer.namespace.write():
                for path in request.paths or [file.input.path for file in written]:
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


def _check(files_by_writer: dict[Writer, list[_File]], session: str | None) -> _Checking:
    """Read each file to its end, and write nothing."""
    checking = _Checking({writer: [] for writer in files_by_writer})
    for writer, files in files_by_writer.items():
        for file in files:
            checking.add(writer, file, session)
    return checking


def _write(checking: _Checking, session: str | None, progress: Progress | None) -> Imported:
    """Write the files that were found good, in batches of about `BATCH_BYTES`. Return what checking has to report."""
    done = 0
    for writer, files in checking.good.items():
        for parts in _batches(files, checking, session):
            writer.write(parts)
            done += sum(len(part.records) for part in parts)
            if progress:
                progress(done, checking.record_count)
    return Imported.nothing()._replace(skipped=list(map(str, checking.errors.values())), notices=checking.notices())


def _batches(files: list[_File], checking: _Checking, session: str | None) -> Iterator[list[Part]]:
    parts: list[Part] = []
    size = 0
    for file in files:
        order = MergeOrder()
        for record, message_bytes in order.of(checking.records_of(file, session)):
            if not parts or parts[-1].order is not order:
                parts.append(Part([], order, is_export=file.reader.name == registry.EXPORT))
            parts[-1].records.append(record)
            size += _cost(record) + message_bytes
            if size > BATCH_BYTES:
                yield parts
                parts = []
                size = 0
    if parts:
        yield parts


def _cost(record: object) -> int:
    """Return what a record counts for in a batch, beside the bytes of its message."""
    return FACT_COST if isinstance(record, Fact | Proposal) else RECORD_COST
