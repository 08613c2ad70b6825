"""Merging another store's notes and summaries. Each store numbers notes in the order in which it got them."""

from collections.abc import Mapping, Sequence
from functools import partial

from foldmem.core.notes import Note, block_name, is_in_tree
from foldmem.core.text import ERASED
from foldmem.formats.bundles import Block, block_of
from foldmem.maintenance.erase_derived import ErasureStep
from foldmem.notes.write import summary_id
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import notes, operations
from foldmem.store.open_namespace import OpenNamespace


def add_new(namespace: OpenNamespace, arriving: Sequence[Note]) -> list[Note]:
    """Append and index the notes that the namespace lacks, and return them with the numbers that they got."""
    if not arriving:
        return []
    erased = operations.ids_listed_by(namespace, "erase")
    next_number = notes.count(namespace)
    added: list[Note] = []
    refs = []
    for note in arriving:
        if notes.with_id(namespace, note.id):
            continue
        text = ERASED if note.id in erased else note.text
        note = note._replace(number=next_number + len(added), text=text)
        refs.append(ref_of("note", notes.add(namespace, note)))
        added.append(note)
    indexing.add(namespace, refs)
    return added


def add_summaries(namespace: OpenNamespace, arriving: Sequence[Block]) -> tuple[list[Block], int]:
    """Keep each summary whose very notes make a block of the tree here too, unless it was forgotten.

    Return those that are new, and how many have no such block.
    """
    if not arriving:
        return [], 0
    spans = [_span_here(namespace, block) for block in arriving]
    covered = notes.with_numbers(namespace, sorted(set().union(*spans)))
    forgotten = operations.ids_listed_by(namespace, "forget")
    added = []
    unplaced = 0
    for block, span in zip(arriving, spans, strict=True):
        if not _describes(block, span, covered):
            unplaced += 1
        elif forgotten and summary_id(namespace, span, block.text) in forgotten:
            continue
        elif notes.add_summary(namespace, span, block.text):
            added.append(block)
    return added, unplaced


def forgotten_summaries(namespace: OpenNamespace) -> list[ErasureStep]:
    """Return the summaries here that some store has forgotten, each with the way to drop it."""
    forgotten = operations.ids_listed_by(namespace, "forget")
    found: list[ErasureStep] = []
    for summary in notes.summaries(namespace):
        if summary_id(namespace, summary.block, summary.text) in forgotten:
            name = f"summary #{block_name(summary.block)}"
            found.append((name, partial(notes.drop_summaries_containing, namespace, summary.block)))
    return found


def id_of_block(namespace: OpenNamespace, block: Block) -> str:
    """Return the id of a summary that has been added here."""
    return summary_id(namespace, _span_here(namespace, block), block.text)


def _span_here(namespace: OpenNamespace, block: Block) -> range:
    """Return the note numbers that the summary would cover here, or an empty range if they are no block."""
    first = notes.with_id(namespace, block.first)
    if not first:
        return range(0)
    span = range(first.number, first.number + block.size)
    if span.stop > notes.count(namespace) or not is_in_tree(span):
        return range(0)
    return span


def _describes(block: Block, span: range, covered: Mapping[int, Note]) -> bool:
    """Return whether the span holds exactly the notes that were summarised, and none of them is erased."""
    here = [covered[number] for number in span]
    if not here or any(note.text == ERASED for note in here):
        return False
    return block_of([note.id for note in here], block.text) == block
