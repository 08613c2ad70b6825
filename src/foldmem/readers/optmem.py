"""OptMem's folder of fixed-size records, and its bulk format of dated lines."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from foldmem.core.errors import BadInput
from foldmem.core.ids import make_id
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.notes import Note, Summary
from foldmem.core.text import quoted, size
from foldmem.core.times import MONTHS, parse_time

NOTE_RECORD, SUMMARY_RECORD = 320, 288
LOG_START = rb"#0 \d{4}-\d\d-\d\d "
_MONTH = "|".join(rf"{month[:3]}(?:{month[3:]}|t)?\.?" for month in MONTHS)
_DATE = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:T[\d:.+Z-]*[\dZ])?"
    rf"|(?i:\d\d? (?:{_MONTH}),? \d{{4}}|(?:{_MONTH}) \d\d?,? \d{{4}})"
)
DATED = rf"\s*(?:[-*] )?({_DATE})[:,]?\s+(\S.*)"

Located = tuple[str, Note | Summary]


def read_folder(log: str, name: str) -> Iterator[Located]:
    """`log` is the path of LOG.txt. The summaries are beside it."""
    lines = []
    for number, record in enumerate(_records(log, NOTE_RECORD)):
        if not record.startswith(f"#{number} "):
            raise BadInput(
                f"{name}, line {number + 1}: not OptMem's record #{number}. Was the file edited or converted?"
            )
        lines.append((number + 1, record.partition(" ")[2]))
    yield from read_dated(lines, name, NOTE_RECORD)
    for length in (1 << bit for bit in range(1, len(lines).bit_length())):
        if os.path.isfile(path := os.path.join(os.path.dirname(log), "TREE", str(length))):
            texts = enumerate(_records(path, SUMMARY_RECORD))
            yield from ((path, Summary(k * length, (k + 1) * length - 1, text)) for k, text in texts if text)


def read_dated(lines: Iterable[tuple[int, str]], name: str, most: int = NOTE_BYTES) -> Iterator[Located]:
    """A note's id comes from its date, its text and how often it has had both, so a line may be added anywhere."""
    seen, date_of = Counter[str](), lru_cache(parse_time)
    for index, (number, line) in enumerate(lines):
        where = f"{name}, line {number}"
        try:
            if not (found := re.match(DATED, line)):
                raise BadInput(f"{quoted(line.strip())} is not a dated note. Write it like: 2026-03-01 text")
            at, text = date_of(found[1]), found[2].strip()
            if size(text) > most:
                raise BadInput(f"this note is {size(text):,} bytes, over the limit of {NOTE_BYTES}. Split it.")
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        base = make_id("note", str(at.date()), text)
        seen[base] += 1
        yield where, Note(make_id("note", base, str(seen[base])), index, text, at)


def _records(path: str, length: int) -> Iterator[str]:
    """A short last record is what a crash left."""
    with open(path, "rb") as file:
        for record in iter(partial(file.read, length), b""):
            if len(record) == length:
                yield record.decode(errors="replace").strip(" \r\n\0")
