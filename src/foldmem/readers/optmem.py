"""The reader of OptMem's folder: LOG.txt holds its notes and TREE their summaries, in records of a fixed size."""

import os
import re
from collections.abc import Iterator

from foldmem.core.errors import BadInput
from foldmem.core.notes import Summary
from foldmem.readers.dated_notes import read_notes
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader

_NOTE_RECORD_BYTES = 320
_SUMMARY_RECORD_BYTES = 288
_SUMMARY_FOLDER = "TREE"


def claims(opening: Opening) -> bool:
    """Return whether the file starts as OptMem's log does, with note number 0 and its date."""
    return bool(re.match(rb"#0 \d{4}-\d\d-\d\d ", opening.start))


def read(log_path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the notes in the log, and then the summaries in the folder beside it."""
    lines = []
    for index, record in enumerate(_records(log_path, _NOTE_RECORD_BYTES)):
        prefix = f"#{index} "
        if not record.startswith(prefix):
            raise BadInput(
                f"{shown_as}, line {index + 1}: not OptMem's record #{index}. Was the file edited or converted?"
            )
        lines.append((index + 1, record.removeprefix(prefix)))
    yield from read_notes(lines, shown_as, max_bytes=_NOTE_RECORD_BYTES)
    yield from _summaries(os.path.join(os.path.dirname(log_path), _SUMMARY_FOLDER), len(lines))


def _summaries(folder: str, note_count: int) -> Iterator[LocatedRecord]:
    """Yield the summaries in the folder. Its file "2" has one for each two notes, "4" for each four, and so on."""
    span = 2
    while span <= note_count:
        path = os.path.join(folder, str(span))
        if os.path.isfile(path):
            for index, text in enumerate(_records(path, _SUMMARY_RECORD_BYTES)):
                if text:
                    first = index * span
                    yield path, Summary(first, first + span - 1, text)
        span *= 2


def _records(path: str, length: int) -> Iterator[str]:
    """Yield the text of each record. A short last one is what a crash left, and is skipped."""
    with open(path, "rb") as file:
        while record := file.read(length):
            if len(record) == length:
                yield record.decode(errors="replace").strip(" \r\n\0")


READER = RecordReader("optmem", claims, read, side_folder=_SUMMARY_FOLDER, is_machine_wide=True)
