"""Following a transcript of JSON Lines as it grows, with a cursor that says how far it has been read."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple
from zlib import crc32

from foldmem.core.fields import Fields
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.readers import base
from foldmem.readers.base import Batch, Rewinds
from foldmem.readers.lenient import parse_object
from foldmem.readers.row_parser import RowParser

_FINGERPRINT_BYTES = 4096
_TOO_LONG = b"too long\n"  # Stands for a line that is over the limit.


class _Progress(NamedTuple):
    """What a cursor holds. It holds no text, so a reply that was buffered is rebuilt by parsing its rows again."""

    read_to: int  # The offset after the last line that was read.
    resume_at: int  # The offset of the last point at which no reply was buffered.
    state: Fields  # The parser's state at that point.
    knows_rewinds: bool = True  # Whether every rewind up to `read_to` has been reported.


def read_lines(parser_class: type[RowParser], path: str, cursor: str | None, ended: bool) -> Iterator[Batch]:
    """Yield the turns after `cursor`, or all of them if the file has been rewritten since.

    `ended` says that the agent has stopped writing, so an unfinished reply is yielded too.
    """
    with _opened(path) as file:
        inode = os.stat(path).st_ino
        earlier = _read_cursor(file, inode, cursor)
        old_cursor = _write_cursor(file, inode, earlier)
        parser = parser_class(path, dict(earlier.state))
        resume_at = earlier.resume_at
        state = earlier.state
        batch_start = earlier.read_to
        position = file.seek(resume_at)
        while line := _next_line(file):
            if not _feed(parser, line, ended):
                break
            if position < earlier.read_to:
                parser.drop_output()
            position = file.tell()
            if parser.can_resume:
                resume_at = position
                state = dict(parser.state)
            if position - batch_start + parser.bytes_beside >= base.BATCH_BYTES:
                knows_rewinds = earlier.knows_rewinds and not parser.trail.is_rewound
                new_cursor = _write_cursor(file, inode, _Progress(position, resume_at, state, knows_rewinds))
                yield from parser.batches(old_cursor, new_cursor)
                old_cursor = new_cursor
                parser.bytes_beside = 0
                batch_start = file.seek(position)  # Writing the cursor moved the file's position.
        if ended:
            parser.finish_replies()
            resume_at = position
            state = parser.state
        # A cursor from before rewinds were marked catches up once, when no prompt is waiting for it.
        is_due = parser.trail.is_rewound or (ended and not earlier.knows_rewinds)
        rewinds = _rewinds(parser, file, earlier.resume_at, position) if is_due else None
        progress = _Progress(position, resume_at, state, knows_rewinds=earlier.knows_rewinds or is_due)
        yield from parser.batches(old_cursor, _write_cursor(file, inode, progress), rewinds)


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if path.endswith(".zst"):
        from foldmem.readers.compressed import unpacked  # A transcript that a hook reads is never compressed.

        return unpacked(path)
    return open(path, "rb")


def _rewinds(parser: RowParser, file: BinaryIO, start: int, end: int) -> Rewinds | None:
    """Return what the file shows of rewinds, up to `end`. One can go back to any row, so all must have been parsed."""
    if start:
        parser = type(parser)(parser.path, {})
        file.seek(0)
        while file.tell() < end and (line := _next_line(file)):
            _feed(parser, line, ended=False)
            parser.drop_output()
    rewinds = parser.trail.rewinds()
    return rewinds if rewinds.rewound or rewinds.standing else None


def _next_line(file: BinaryIO) -> bytes:
    """Return the next line, or nothing at the end. A line over the limit is skipped, and gives _TOO_LONG once whole."""
    line = file.readline(RECORD_BYTES)
    if len(line) < RECORD_BYTES or line.endswith(b"\n"):
        return line
    while rest := file.readline(MB):
        if rest.endswith(b"\n"):
            return _TOO_LONG
    return b""


def _feed(parser: RowParser, line: bytes, ended: bool) -> bool:
    """Give the parser a line's row, or count the line as unreadable. Return False if it is still being written."""
    text = line.decode("utf-8", "replace")
    row = parse_object(text)
    if row is not None:
        parser.feed(row)
        if "\ufffd" in text and text.encode() != line:
            parser.count_unknown("line that is not UTF-8")
    elif line is _TOO_LONG:
        parser.count_unknown(f"line over {RECORD_BYTES // MB} MB")
    elif line.endswith((b"\n", b"\0")):
        _feed_damaged(parser, text)
    else:
        if ended:  # The host may yet be resumed and finish the line, so it is read again next time.
            _feed_damaged(parser, text)
        return False
    return True


def _feed_damaged(parser: RowParser, line: str) -> None:
    from foldmem.readers.damaged_lines import rows_in

    rows, is_all_read = rows_in(line)
    for row in rows:
        parser.feed_recovered(row)
    if not is_all_read:
        parser.count_unknown("unparsable line")


def _read_cursor(file: BinaryIO, inode: int, cursor: str | None) -> _Progress:
    """Return the progress that a cursor holds, or the start of the file if the cursor does not fit the file."""
    match parse_object(cursor or ""):
        case {"seen": int(read_to), "settled": int(resume_at), "state": dict(state), "file": fingerprint, **rest}:
            file_size = file.seek(0, os.SEEK_END)
            if 0 <= resume_at <= read_to <= file_size and fingerprint == _fingerprint(file, inode, read_to):
                return _Progress(read_to, resume_at, state, knows_rewinds=bool(rest.get("rewinds")))
    return _Progress(0, 0, {})


def _write_cursor(file: BinaryIO, inode: int, progress: _Progress) -> str:
    fields = {
        "seen": progress.read_to,
        "settled": progress.resume_at,
        "state": progress.state,
        "rewinds": progress.knows_rewinds,
        "file": _fingerprint(file, inode, progress.read_to),
    }
    return json.dumps(fields, separators=(",", ":"))


def _fingerprint(file: BinaryIO, inode: int, end: int) -> int:
    """Return a checksum of the file's inode and the two ends of what was read. An edit between them shifts the last."""
    checksum = crc32(b"%d" % inode)
    length = min(end, _FINGERPRINT_BYTES)
    for start in (0, end - length):
        file.seek(start)
        checksum = crc32(file.read(length), checksum)
    return checksum
