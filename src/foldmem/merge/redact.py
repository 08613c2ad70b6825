"""Redacting records from another store, which pass the same redaction as what is said here."""

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note, as_note_line
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import well_formed
from foldmem.facts import curator
from foldmem.formats.bundles import Block, Record
from foldmem.store.open_namespace import OpenNamespace


def redacted(namespace: OpenNamespace, record: Record) -> Record:
    """Return the record without its secrets. Turns are not handled here, and operations hold no text."""
    redact = namespace.redacted
    match record:
        case SessionInfo():
            return record._replace(goal=redact(record.goal))
        case Checkpoint():
            return record._replace(reason=redact(record.reason))
        case Note() | Block():
            return record._replace(text=as_note_line(redact(record.text)))
        case Pin() if record.active:
            return record._replace(text=well_formed(redact(record.text)))
        case Pin():
            return record._replace(text="")
        case Entry():
            return record._replace(text=well_formed(redact(record.text)))
        case Fact():
            text = well_formed(redact(record.text))
            why = well_formed(redact(record.why))
            return record._replace(text=text, why=why, files=_printable(record.files))
        case Ticket():
            return curator.clean_ticket(namespace, record)._replace(files=_printable(record.files))
    return record


def _printable(files: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(file for file in files if file.isprintable())
