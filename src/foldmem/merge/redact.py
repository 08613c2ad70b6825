"""What comes from another store passes the same redaction as what is written here.

Only turns are held to a size. Redaction may have lengthened another text past its limit, and it must still travel.
"""

from foldmem.conversation import validation
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note, as_line
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import checked_name, well_formed
from foldmem.core.turns import Turn
from foldmem.facts import curator
from foldmem.formats.bundles import Block, Record
from foldmem.store.open_namespace import OpenNamespace


def cleaned(record: Record, namespace: OpenNamespace) -> Record:
    def clean(text: str) -> str:
        return namespace.redacted(text)

    match record:
        case Turn():
            validation.check(record.message, record.priority)
            checked_name(record.session, "session")
            return record._replace(message=validation.cleaned(namespace, record.message))
        case SessionInfo():
            return record._replace(goal=clean(record.goal))
        case Checkpoint():
            return record._replace(reason=clean(record.reason))
        case Note() | Block():
            return record._replace(text=as_line(clean(record.text)))
        case Pin():
            return record._replace(text=well_formed(clean(record.text)) if record.active else "")
        case Entry():
            return record._replace(text=clean(record.text))
        case Fact():
            text, why = well_formed(clean(record.text)), well_formed(clean(record.why))
            return record._replace(text=text, why=why, files=_paths(record.files))
        case Ticket():
            return curator.cleaned(record, namespace.settings)._replace(files=_paths(record.files))
    return record


def _paths(stamps: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(str.isprintable, stamps))
