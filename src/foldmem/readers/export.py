"""The reader of foldmem's own exports."""

from collections.abc import Iterator

from foldmem.core.fields import as_fields, errors_located_at, parse_json
from foldmem.formats import archive
from foldmem.formats.text_files import numbered_lines, open_text
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader


def claims(opening: Opening) -> bool:
    """Return whether the file starts with an export's header, of any version."""
    return opening.first_object.get("type") == "foldmem"


def read(path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the record on each line. The file may be several exports joined together, each with its header."""
    with open_text(path) as file:
        for number, line in numbered_lines(file, shown_as):
            where = f"{shown_as}, line {number}"
            with errors_located_at(where):
                fields = as_fields(parse_json(line), "each line")
                if not archive.is_header(fields):
                    yield where, archive.read_record(fields)


READER = RecordReader("export", claims, read)
