"""Removing from a bundle's records whatever has been erased, unpinned or forgotten since it was written."""

from collections.abc import Iterable

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block, Record
from foldmem.store import notes, operations, pins, records
from foldmem.store.open_namespace import OpenNamespace


def scrubbed(namespace: OpenNamespace, written: Iterable[Record]) -> list[Record]:
    """Return the records with tombstones in place of erased text, and without summaries that have been dropped."""
    erased = operations.ids_listed_by(namespace, "erase")
    unpinned = {pin.id: pin for pin in pins.listing(namespace) if not pin.active}
    kept = []
    for record in written:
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


def _still_has_summary(namespace: OpenNamespace, block: Block) -> bool:
    first = notes.with_id(namespace, block.first)
    if not first:
        return False
    summary = notes.summary(namespace, range(first.number, first.number + block.size))
    return summary is not None and summary.text == block.text
