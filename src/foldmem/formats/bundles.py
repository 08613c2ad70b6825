"""What `sync` exchanges: gzip of JSON Lines, a header and then records as in an export.

gzip ends in the length and a checksum of what it holds, so a bundle that is cut short is refused whole.
"""

import gzip
import zlib
from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.fields import Fields, as_fields, located, parse_json, required
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo
from foldmem.core.text import checked_name, quoted, to_json
from foldmem.core.turns import Turn
from foldmem.formats import archive

VERSION = 1
BUNDLE_BYTES = RECORD_BYTES + 16 * MB  # Unpacked.


class Identity(NamedTuple):
    """By which a namespace is known again in another store."""

    name: str
    id: str
    origin: str  # Of the store that speaks.
    aliases: list[str]  # Its remotes, its first commits, and the names of what was merged into it.


class Block(NamedTuple):
    """A summary. Note numbers are local, so it names its first note, and has a hash of the ids of them all."""

    first: str
    size: int
    notes: str
    text: str


Record = Turn | SessionInfo | Pin | Checkpoint | Operation | Note | Block | Ticket | Fact | Entry


class Bundle(NamedTuple):
    source: Identity
    records: Sequence[Record]
    known_facts: Sequence[str] = ()  # What the facts in it were weighed against.


def write_bundle(bundle: Bundle) -> bytes:
    header = {
        "type": "bundle",
        "version": VERSION,
        "source": bundle.source._asdict(),
        "known_facts": bundle.known_facts,
    }
    lines = "".join(f"{line}\n" for line in (to_json(header), *map(write_record, bundle.records)))
    return gzip.compress(lines.encode(errors="backslashreplace"), 6, mtime=0)


def write_record(record: Record) -> str:
    return to_json({"type": "block", **record._asdict()}) if isinstance(record, Block) else archive.write_record(record)


def read_bundle(data: bytes, most: int = BUNDLE_BYTES) -> Bundle:
    try:
        unpacked = gzip.GzipFile(fileobj=BytesIO(data)).read(most + 1)
        if len(unpacked) > most:
            raise BadInput(f"this bundle unpacks to more than the limit of {most // MB} MB.")
        first, *lines = unpacked.decode().rstrip().split("\n")
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeDecodeError):
        first = ""
    if not first:
        raise BadInput("this bundle is cut short or damaged.")
    header = as_fields(parse_json(first), "a bundle's header")
    if required(header, "version", int) > VERSION:
        raise BadInput("this bundle was written by a newer foldmem. Upgrade foldmem.")
    records = []
    for number, line in enumerate(lines, 2):
        with located(f"line {number}"):
            records.append(_record(as_fields(parse_json(line), "each line")))
    return Bundle(read_identity(header.get("source")), records, _names(header, "known_facts"))


def read_identity(value: object) -> Identity:
    fields = as_fields(value, "a namespace")
    name, aliases = checked_name(required(fields, "name", str), "namespace"), _names(fields, "aliases")
    portable = [alias for alias in aliases if alias.startswith(("remote:", "root:", "name:"))]
    return Identity(name, required(fields, "id", str), required(fields, "origin", str), portable)


def _record(fields: Fields) -> Record:
    if fields.get("type") == "block":
        first, notes, text = (required(fields, key, str) for key in ("first", "notes", "text"))
        return Block(checked_name(first, "note"), required(fields, "size", int), notes, text)
    if not isinstance(record := archive.read_record(fields), Record):
        raise BadInput(f"a bundle holds no {quoted(fields['type'])}.")
    return record


def _names(fields: Fields, key: str) -> list[str]:
    names = required(fields, key, list)
    if not all(isinstance(name, str) and name.isprintable() and len(name) < 1_000 for name in names):
        raise BadInput(f'"{key}" is {quoted(names)}. Use a list of names.')
    return names
