"""Telling from a file's content which format it is in, and reading it as that."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from foldmem.core.errors import BadInput
from foldmem.core.limits import RECORD_BYTES
from foldmem.formats import optmem, transcripts
from foldmem.formats.archive import Record
from foldmem.formats.fields import Fields, Said, as_fields, located, parse_json
from foldmem.formats.transcripts import Line, NotATranscript, Placed


def read_file(path: str, session: str, name: str) -> Iterator[Placed]:
    """The file's records. Turns that name no session go to `session`. `name` is for messages."""
    try:
        start = opening(path)
        if start.startswith(b"SQLite format 3\0"):
            yield from _placed(name, _database(path, name))
        elif re.match(optmem.LOG_START, start):
            yield from optmem.read_folder(path, name)
        else:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                yield from _text(transcripts.numbered_lines(file, name), name, session)
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}. Give a transcript, or a folder of them.") from None


def is_optmem_log(path: str) -> bool:
    try:
        return bool(re.match(optmem.LOG_START, opening(path)))
    except OSError:
        return False  # Reading it will say why.


def opening(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(32)


def _text(lines: Iterator[Line], name: str, session: str) -> Iterator[Placed]:
    if not (first := next(lines, None)):
        return
    lines, text = chain([first], lines), first[1].strip()
    fields = document = _fields(text)
    if text.startswith("{") and not fields:  # A document laid out over many lines.
        head = _first_lines(lines)
        lines, document = chain(head, lines), _fields("".join(line for _, line in head))
        text = "".join(line for _, line in head[:4])
    if re.match(optmem.DATED, text):
        yield from optmem.read_dated(lines, name)
    elif any(fields.get("type") == kind and key in fields for kind, key in (("node", "node"), ("head", "leaf"))):
        from foldmem.formats import indusagi

        yield from _placed(name, indusagi.read(_objects(lines), session.rpartition("/")[2]))
    elif {"memorykey", "entries"} <= document.keys() or re.search(r'^\{[^{\[]*"memoryKey"\s*:', text):
        from foldmem.formats import orager

        with located(name):
            document = as_fields(parse_json("".join(line for _, line in lines)), "the file")
        yield from _placed(name, orager.read_memories(document))
    elif {"sessionid", "messages"} <= fields.keys():
        from foldmem.formats import orager

        yield from _placed(
            name, (record for last in deque(_objects(lines), 1) for record in orager.read_snapshot(last))
        )
    else:
        yield from transcripts.read_lines(lines, name, session)


def _database(path: str, name: str) -> Iterator[Said | Record]:
    from foldmem.formats import agres, databases, orager

    with databases.opened(path, name) as (tables, rows):
        if "seq" in tables.get("turns", ()):
            yield from agres.read(rows)
        elif (
            "memory_entries" in tables
            or "data" in tables.get("sessions", ())
            or "use_count" in tables.get("skills", ())
        ):
            yield from orager.read_tables(rows)
        else:
            raise NotATranscript(f"{name}: a database of no tool that foldmem knows. From foldmem's own, export first.")


def _fields(text: str) -> Fields:
    try:
        return as_fields(parse_json(text), "it")
    except BadInput:
        return {}


def _first_lines(lines: Iterator[Line]) -> list[Line]:
    """As many as one document may have."""
    head, length = [], 0
    while length <= RECORD_BYTES and (line := next(lines, None)):
        head.append(line)
        length += len(line[1])
    return head


def _objects(lines: Iterable[Line]) -> Iterator[Fields]:
    """Less a last line that was only half written."""
    for number, line in lines:
        if line.endswith("\n") or _fields(line):
            with located(f"line {number}"):
                fields = as_fields(parse_json(line), "each line")
            yield fields


def _placed(name: str, records: Iterable[Said | Record]) -> Iterator[Placed]:
    with _explained(name):
        yield from ((name, record) for record in records)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise error if str(error).startswith(name) else BadInput(f"{name}, {error}") from None
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        what = f"has no field {error}" if isinstance(error, KeyError) else f"has a value of the wrong kind ({error})"
        raise BadInput(f"{name}: a record {what}. This version of the format cannot be imported.") from None
