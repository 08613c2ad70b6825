"""Turning an export's records into what the merge engine takes, in the order in which a sync would send them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from foldmem.core.facts import Entry, Fact, Proposal, Ticket
from foldmem.core.notes import Note, Summary
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.formats.bundles import Block, block_of
from foldmem.transfer.validation import Checked

T = TypeVar("T")

# These may name turns, and an export lists its turns last. They are few, so they can wait in memory.
_AFTER_TURNS = (SessionInfo, Pin, Checkpoint, Ticket, Fact, Entry, Proposal)


class MergeOrder:
    """Reorders the records of one source, so that they can be merged a batch at a time."""

    def __init__(self) -> None:
        self.fact_ids: list[str] = []  # It is complete before the first fact is yielded.
        self.session_count = 0  # It is complete before an export's first turn is yielded.
        self.stored_ids: dict[str, str] = {}  # The id that each turn or entry so far has here, by its id in the source.
        self._note_ids: dict[int, str] = {}  # By the number that the source gives the note.

    def of(self, sized_records: Iterable[tuple[T, int]]) -> Iterator[tuple[T | Block, int]]:
        """Yield the records, each with the size that it came with, and each summary as a `Block`."""
        deferred: list[tuple[T, int]] = []
        for record, size in sized_records:
            self._note(record)
            if isinstance(record, _AFTER_TURNS):
                deferred.append((record, size))
            elif isinstance(record, Summary):
                yield self._as_block(record), size
            else:
                yield record, size
        yield from deferred

    def _note(self, record: object) -> None:
        if isinstance(record, Note):
            self._note_ids[record.number] = record.id
        elif isinstance(record, Fact):
            self.fact_ids.append(record.id)
        elif isinstance(record, SessionInfo):
            self.session_count += 1

    def _as_block(self, summary: Summary) -> Block:
        """Name the summary's notes by their ids. If the source lacks any, the block will match no notes."""
        if not 0 < len(summary.block) <= len(self._note_ids):
            return block_of([""], summary.text)
        return block_of([self._note_ids.get(number, "") for number in summary.block], summary.text)


class Part(NamedTuple):
    """Some records of one file, in the order for merging."""

    records: list[Checked | Block]
    order: MergeOrder
    is_export: bool
