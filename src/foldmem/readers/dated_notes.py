"""The reader of notes written one a line, each after its date, as OptMem takes them in bulk."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from foldmem.core.errors import BadInput
from foldmem.core.ids import make_id
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.notes import Note
from foldmem.core.text import quoted, utf8_size
from foldmem.core.times import MONTHS, parse_time
from foldmem.formats.text_files import NumberedLine, numbered_lines, open_text
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader

_MONTH = "|".join(rf"{month[:3]}(?:{month[3:]}|t)?\.?" for month in MONTHS)  # Such as Sep, Sept. or September.
_DATE_IN_DIGITS = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:T[\d:.+Z-]*[\dZ])?"
_DATE_IN_WORDS = rf"(?i:\d\d? (?:{_MONTH}),? \d{{4}}|(?:{_MONTH}) \d\d?,? \d{{4}})"
_DATED_NOTE = rf"\s*(?:[-*] )?(?P<date>{_DATE_IN_DIGITS}|{_DATE_IN_WORDS})[:,]?\s+(?P<text>\S.*)"


def claims(opening: Opening) -> bool:
    """Return whether the file's first line is a date and some text. A program's log gives the second too."""
    if opening.first_line.startswith(("{", "[")):  # Most files are JSON, and the pattern is slow to compile.
        return False
    note = re.match(_DATED_NOTE, opening.first_line)
    is_programs_log = opening.path.endswith(".log") and re.match(r"\S+[T ]\d\d:\d\d:\d\d", opening.first_line)
    return bool(note) and not is_programs_log


def read(path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the note on each line that is not blank."""
    with open_text(path) as file:
        yield from read_notes(numbered_lines(file, shown_as), shown_as, NOTE_BYTES)


def read_notes(lines: Iterable[NumberedLine], shown_as: str, max_bytes: int) -> Iterator[LocatedRecord]:
    """Yield a note for each line, or raise BadInput for a line that has no date or is too long.

    An id comes from the date, the text, and how many notes so far had both. So a line may be added anywhere.
    """
    repeats: Counter[str] = Counter()
    parse_date = lru_cache(parse_time)
    for index, (number, line) in enumerate(lines):
        where = f"{shown_as}, line {number}"
        try:
            found = re.match(_DATED_NOTE, line)
            if not found:
                raise BadInput(f"{quoted(line.strip())} is not a dated note. Write it like: 2026-03-01 text")
            at = parse_date(found["date"])
            text = found["text"].strip()
            if utf8_size(text) > max_bytes:
                raise BadInput(f"this note is {utf8_size(text):,} bytes, over the limit of {NOTE_BYTES}. Split it.")
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        content_id = make_id("note", str(at.date()), text)
        repeats[content_id] += 1
        yield where, Note(make_id("note", content_id, str(repeats[content_id])), index, text, at)


READER = RecordReader("dated-notes", claims, read)
