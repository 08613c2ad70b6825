"""The reader of agres's database."""

from collections.abc import Iterator

from foldmem.readers import databases
from foldmem.readers.agres import version0, version1
from foldmem.readers.foreign import checked
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader


def claims(opening: Opening) -> bool:
    """Return whether the file is a database with the tables of either version."""
    return opening.has_columns({"turns": "seq"}) or opening.has_columns({"items": "superseded_by", "turns": "text"})


def read(path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the records of every table."""
    with databases.opened(path, shown_as) as tables:
        records = version0.records if "seq" in tables.columns["turns"] else version1.records
        yield from checked(records(tables), shown_as)


READER = RecordReader("agres", claims, read, side_suffixes=databases.JOURNAL_SUFFIXES)
