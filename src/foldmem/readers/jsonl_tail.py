"""Following a file of JSON Lines as it grows."""

import json
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from zlib import crc32

from foldmem.core.fields import Fields
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.readers import base
from foldmem.readers.base import Batch
from foldmem.readers.lenient import parsed
from foldmem.readers.row_parser import Parser

_SAMPLE_BYTES = 4096
_TOO_LONG = b"too long\n"


class Mark(NamedTuple):
    """A reply that was held back is rebuilt by parsing again from `settled`, so that no text is in the cursor."""

    seen: int
    settled: int
    state: Fields  # The parser's, at `settled`.


def read_lines(kind: type[Parser], path: str, cursor: str | None, ended: bool) -> Iterator[Batch]:
    with open(path, "rb") as file:
        seen, settled, state = _mark(file, cursor)
        parser, before = kind(path, dict(state)), _cursor(file, Mark(seen, settled, state))
        position = given = file.seek(settled)
        while line := _next_line(file):
            text = line.decode("utf-8", "replace")
            if (row := parsed(text)) is not None:
                parser.feed(row)
                if "\ufffd" in text and text.encode() != line:
                    parser.count("line that is not UTF-8")
            elif not line.endswith(b"\n"):
                break
            elif text.strip("\ufeff \t\r\n"):
                parser.count(f"line over {RECORD_BYTES // MB} MB" if line is _TOO_LONG else "unparsable line")
            if position < seen:
                parser.discard()
            position = file.tell()
            if parser.is_settled:
                settled, state = position, dict(parser.state)
            if position - max(given, seen) >= base.BATCH_BYTES:
                after = _cursor(file, Mark(position, settled, state))
                yield from parser.readings(before, after)
                before, given = after, file.seek(position)
        if ended:
            parser.close()
            settled, state = position, parser.state
        yield from parser.readings(before, _cursor(file, Mark(position, settled, state)))


def _next_line(file: BinaryIO) -> bytes:
    """One past the limit is read to its end, and not kept."""
    line = file.readline(RECORD_BYTES)
    if len(line) < RECORD_BYTES or line.endswith(b"\n"):
        return line
    while (line := file.readline(MB)) and not line.endswith(b"\n"):
        pass
    return _TOO_LONG if line else b""


def _mark(file: BinaryIO, cursor: str | None) -> Mark:
    match parsed(cursor or ""):
        case {"seen": int(seen), "settled": int(settled), "state": dict(state), "file": check}:
            if 0 <= settled <= seen <= file.seek(0, os.SEEK_END) and check == _fingerprint(file, seen):
                return Mark(seen, settled, state)
    return Mark(0, 0, {})


def _cursor(file: BinaryIO, mark: Mark) -> str:
    return json.dumps(mark._asdict() | {"file": _fingerprint(file, mark.seen)}, separators=(",", ":"))


def _fingerprint(file: BinaryIO, end: int) -> int:
    """Of the file's identity and the two ends of what was read. An edit between them shifts the later one."""
    check, length = crc32(b"%d" % os.fstat(file.fileno()).st_ino), min(end, _SAMPLE_BYTES)
    for start in (0, end - length):
        file.seek(start)
        check = crc32(file.read(length), check)
    return check
