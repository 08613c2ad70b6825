"""A bundle's records, less whatever has been erased since it was written."""

from collections.abc import Iterable, Iterator

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block, Record
from foldmem.store import notes, operations, pins, records
from foldmem.store.open_namespace import OpenNamespace


def scrubbed(namespace: OpenNamespace, written: Iterable[Record]) -> Iterator[Record]:
    erased = operations.named_by(namespace, "erase")
    unpinned = {pin.id: pin for pin in pins.listing(namespace) if not pin.active}
    for record in written:
        match record:
            case Turn() if record.id in erased:
                yield record._replace(message=record.message.stub("erased"), removal="erased")
            case Note() if record.id in erased:
                yield record._replace(text=ERASED)
            case SessionInfo() if record.name in erased:
                yield record._replace(goal=ERASED)
            case Checkpoint() if record.id in erased:
                yield record._replace(reason=ERASED)
            case Pin():
                yield unpinned.get(record.id, record)
            case Ticket() | Fact() | Entry():
                ours = records.any_with_id(namespace, record.id)
                yield ours if ours and ours.text == ERASED else record
            case Block() if not _stands(namespace, record):
                continue
            case _:
                yield record


def _stands(namespace: OpenNamespace, block: Block) -> bool:
    first = notes.with_id(namespace, block.first)
    summary = notes.summary(namespace, range(first.number, first.number + block.size)) if first else None
    return bool(summary and summary.text == block.text)
