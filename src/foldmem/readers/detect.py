"""Shortcuts from a path to its records, over the registry of readers."""

from collections.abc import Iterator

from foldmem.readers import optmem, registry
from foldmem.readers.opening import Opening
from foldmem.readers.records import Placed, RecordReader


def read_file(path: str, session: str, shown_as: str) -> Iterator[Placed]:
    """Yield the records of a file that is not an agent's own."""
    reader = registry.reader_of(path)
    assert isinstance(reader, RecordReader)
    return reader.records(path, session, shown_as)


def is_optmem_log(path: str) -> bool:
    """Return whether the file is OptMem's log of notes."""
    return optmem.READER.claims(Opening(path))
