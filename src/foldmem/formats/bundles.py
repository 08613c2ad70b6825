"""The bundle format, which `sync` exchanges: gzip of JSON Lines, with a header and then records as in an export.

gzip ends in the length and a checksum of what it holds, so a bundle that is cut short is refused whole.
"""

import gzip
import zlib
from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.fields import Fields, as_fields, errors_located_at, parse_json, required
from foldmem.core.ids import make_id
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo
from foldmem.core.text import checked_name, quoted, to_json
from foldmem.core.turns import Turn
from foldmem.formats import archive

BUNDLE_BYTES = RECORD_BYTES + 16 * MB  # The limit on a bundle once it is unpacked.

_COMPRESSION_LEVEL = 6
_NAME_CHARS = 1_000
_PORTABLE_ALIASES = ("remote:", "root:", "name:")  # Other aliases are paths, which mean nothing on another machine.


class Identity(NamedTuple):
    """What another store needs to recognise a namespace as one of its own."""

    name: str
    id: str
    origin: str  # The id of the store that this comes from.
    aliases: list[str]  # Its remotes, its first commits, and the names of the namespaces that were merged into it.


class Block(NamedTuple):
    """A summary of a block of notes. Note numbers differ between stores, so the notes are named by their ids."""

    first: str  # The id of the first note.
    size: int
    notes: str  # A hash of the ids of all the notes.
    text: str


Record = Turn | SessionInfo | Pin | Checkpoint | Operation | Note | Block | Ticket | Fact | Entry


class Bundle(NamedTuple):
    """Some records of one namespace, on their way to another store."""

    source: Identity
    records: Sequence[Record]
    known_facts: Sequence[str] = ()  # The ids of all the sender's facts, which those in the bundle were judged against.


def block_of(note_ids: Sequence[str], text: str) -> Block:
    """Return the record for a summary of these notes."""
    return Block(note_ids[0], len(note_ids), make_id("notes", *note_ids), text)


def write_bundle(bundle: Bundle) -> bytes:
    """Return the bundle's bytes. The same bundle always gives the same bytes."""
    header = {
        "type": "bundle",
        "version": archive.version_for(bundle.records),
        "source": bundle.source._asdict(),
        "known_facts": bundle.known_facts,
    }
    lines = [to_json(header), *map(write_record, bundle.records)]
    text = "\n".join(lines) + "\n"
    return gzip.compress(text.encode(errors="backslashreplace"), _COMPRESSION_LEVEL, mtime=0)


def write_record(record: Record) -> str:
    """Return the record as one line of JSON."""
    if isinstance(record, Block):
        return to_json({"type": "block", **record._asdict()})
    return archive.write_record(record)


def read_bundle(data: bytes, limit: int = BUNDLE_BYTES) -> Bundle:
    """Parse a bundle. Raise `BadInput` if it is damaged, or unpacks to more than `limit` bytes."""
    first_line, *lines = _unpack(data, limit).split("\n")
    header = as_fields(parse_json(first_line), "a bundle's header")
    if required(header, "version", int) > archive.VERSION:
        raise BadInput("this bundle was written by a newer foldmem. Upgrade foldmem.")
    records = []
    for number, line in enumerate(lines, 2):
        with errors_located_at(f"line {number}"):
            records.append(_read_record(as_fields(parse_json(line), "each line")))
    return Bundle(read_identity(header.get("source")), records, _names(header, "known_facts"))


def read_identity(value: object) -> Identity:
    """Parse a namespace's identity from JSON that another store wrote."""
    fields = as_fields(value, "a namespace")
    name = checked_name(required(fields, "name", str), "namespace")
    aliases = [alias for alias in _names(fields, "aliases") if alias.startswith(_PORTABLE_ALIASES)]
    return Identity(name, required(fields, "id", str), required(fields, "origin", str), aliases)


def _unpack(data: bytes, limit: int) -> str:
    try:
        unpacked = gzip.GzipFile(fileobj=BytesIO(data)).read(limit + 1)
        if len(unpacked) > limit:
            raise BadInput(f"this bundle unpacks to more than the limit of {limit // MB} MB.")
        text = unpacked.decode().rstrip()
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeDecodeError):
        text = ""
    if not text:
        raise BadInput("this bundle is cut short or damaged.")
    return text


def _read_record(fields: Fields) -> Record:
    if fields.get("type") == "block":
        first = checked_name(required(fields, "first", str), "note")
        return Block(
            first, required(fields, "size", int), required(fields, "notes", str), required(fields, "text", str)
        )
    record = archive.read_record(fields)
    if not isinstance(record, Record):
        raise BadInput(f"a bundle holds no {quoted(fields['type'])}.")
    return record


def _names(fields: Fields, key: str) -> list[str]:
    names = required(fields, key, list)
    for name in names:
        if not (isinstance(name, str) and name.isprintable() and len(name) < _NAME_CHARS):
            raise BadInput(f'"{key}" is {quoted(names)}. Use a list of names.')
    return names
