"""Removing from a bundle's records whatever has been erased, redacted, unpinned or forgotten since it was written."""

from collections.abc import Iterable

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block, Record, write_record
from foldmem.redaction.standard import redact_message
from foldmem.store import checkpoints, notes, operations, pins, records, sessions
from foldmem.store.open_namespace import OpenNamespace

_MARK = "[redacted:"


def scrubbed(namespace: OpenNamespace, written: Iterable[Record]) -> list[Record]:
    """Return the records with tombstones in place of erased text, and without summaries that have been dropped."""
    erased = operations.ids_listed_by(namespace, "erase")
    unpinned = {pin.id: pin for pin in pins.listing(namespace) if not pin.active}
    kept = []
    for record in written:
        record = _with_our_redactions(namespace, record)
        if isinstance(record, SessionInfo) and sessions.model_id(record.name) in erased:
            record = record._replace(model=None)
        match record:
            case Turn() if record.id in erased:
                record = record._replace(message=record.message.stub("erased"), removal="erased")
            case Note() if record.id in erased:
                record = record._replace(text=ERASED)
            case SessionInfo() if record.name in erased:
                record = record._replace(goal=ERASED)
            case Checkpoint() if record.id in erased:
                record = record._replace(reason=ERASED)
            case Pin() if record.id in unpinned:
                record = unpinned[record.id]
            case Ticket() | Fact() | Entry():
                ours = records.find_any(namespace, record.id)
                if ours and ours.text == ERASED:
                    record = ours
            case Block() if not _still_has_summary(namespace, record):
                continue
        kept.append(record)
    return kept


def _with_our_redactions(namespace: OpenNamespace, record: Record) -> Record:
    """Return the record without the secrets that have been redacted from the store since it was written."""
    match record:
        case Turn() if namespace.settings.redact and not record.removal:
            return record._replace(message=redact_message(record.message))
        case SessionInfo():
            session = sessions.find(namespace, record.name)
            if session and _MARK in session.info.goal:
                return record._replace(goal=session.info.goal)
        case Note():
            note = notes.with_id(namespace, record.id)
            if note and _MARK in note.text:
                return record._replace(text=note.text)
        case Pin() | Checkpoint() | Ticket() | Fact() | Entry():
            ours = _current_version(namespace, record)
            if ours and write_record(ours).count(_MARK) > write_record(record).count(_MARK):
                return ours
    return record


def _current_version(namespace: OpenNamespace, record: Pin | Checkpoint | Ticket | Fact | Entry) -> Record | None:
    if isinstance(record, Pin):
        return pins.find(namespace, record.id)
    if isinstance(record, Checkpoint):
        return checkpoints.find(namespace, record.id)
    return records.find_any(namespace, record.id)


def _still_has_summary(namespace: OpenNamespace, block: Block) -> bool:
    first = notes.with_id(namespace, block.first)
    if not first:
        return False
    summary = notes.summary(namespace, range(first.number, first.number + block.size))
    return summary is not None and summary.text == block.text
