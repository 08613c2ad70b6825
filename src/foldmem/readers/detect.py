"""Telling from a file's content which format it is in, and reading it as that."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

from foldmem.core.errors import BadInput
from foldmem.core.facts import Proposal
from foldmem.core.fields import Fields, IncomingMessage, as_fields, located, parse_json
from foldmem.core.records import Skipped
from foldmem.core.turns import Turn
from foldmem.formats import archive
from foldmem.formats.archive import Record
from foldmem.formats.text_files import Line, NotATranscript, numbered_lines, whole_text
from foldmem.readers import databases, optmem, transcripts
from foldmem.readers.transcripts import Placed


def read_file(path: str, session: str, name: str) -> Iterator[Placed]:
    """The file's records. Turns that name no session go to `session`. `name` is for messages."""
    try:
        start = _opening(path)
        if start.startswith(databases.MAGIC):
            yield from _carried(name, _database(path, name))
        elif re.match(optmem.LOG_START, start):
            yield from optmem.read_folder(path, name)
        else:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                yield from _text(file, name, session)
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}. Give a transcript, or a folder of them.") from None


def is_optmem_log(path: str) -> bool:
    try:
        return bool(re.match(optmem.LOG_START, _opening(path)))
    except OSError:
        return False  # Reading it will say why.


def _opening(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(32)


def _text(file: TextIO, name: str, session: str) -> Iterator[Placed]:
    lines = numbered_lines(file, name)
    if not (head := list(islice(lines, 2))):
        return
    lines, (number, first) = chain(head, lines), head[0]
    fields = _fields(first := first.strip())
    if re.match(optmem.DATED, first):
        yield from optmem.read_dated(lines, name)
    elif not first.startswith(("{", "[")):
        raise NotATranscript(
            f"{name}, line {number}: not JSON, nor a dated note. "
            "Give JSON Lines of turns, an array of messages, or only lines like: 2026-03-01 text"
        )
    elif any(fields.get("type") == kind and key in fields for kind, key in (("node", "node"), ("head", "leaf"))):
        from foldmem.readers import indusagi

        yield from _carried(name, indusagi.read(_objects(lines), session.rpartition("/")[2]))
    elif {"sessionid", "messages"} <= fields.keys():
        from foldmem.readers import orager

        yield from _carried(name, chain.from_iterable(map(orager.read_snapshot, deque(_objects(lines), 1))))
    elif first.startswith("{") and head[1:] and (first.endswith("}") or head[1][1].startswith("{")):
        yield from transcripts.read_lines(lines, name, session)
    else:
        yield from _document(whole_text(file, name).rstrip(), name, session)


def _document(text: str, name: str, session: str) -> Iterator[Placed]:
    try:
        value = parse_json(text)
    except BadInput as error:
        raise BadInput(f"{name}, line {getattr(error.__cause__, 'lineno', 1)}: {error}") from None
    fields = as_fields(value, "a document") if isinstance(value, dict) else {}
    if "memorykey" in fields and not {"role", "messages"} & fields.keys():
        from foldmem.readers import orager

        return _carried(name, orager.read_memories(fields))
    return transcripts.read_document(text, value, name, session)


def _database(path: str, name: str) -> Iterator[IncomingMessage | Record]:
    from foldmem.readers import agres, orager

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


def _objects(lines: Iterable[Line]) -> Iterator[Fields]:
    """Less a last line that was only half written."""
    for number, line in lines:
        if line.endswith("\n") or _fields(line):
            with located(f"line {number}"):
                fields = as_fields(parse_json(line), "each line")
            yield fields


def _carried(name: str, records: Iterable[IncomingMessage | Record]) -> Iterator[Placed]:
    """Another tool's records, whose readers take its fields on trust."""
    try:
        for record in records:
            if not isinstance(record, IncomingMessage | Turn | Skipped):
                archive.check(record.ticket if isinstance(record, Proposal) else record)
            yield name, record
    except BadInput as error:
        raise error if str(error).startswith(name) else BadInput(f"{name}, {error}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        what = f"has no field {error}" if isinstance(error, KeyError) else f"has a value of the wrong kind ({error})"
        raise BadInput(f"{name}: a record {what}. This version of the format cannot be imported.") from None
