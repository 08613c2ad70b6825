"""Writing notes, and adding and dropping the summaries of blocks. A block is a range of note numbers."""

from collections.abc import Iterable

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.models import Model
from foldmem.core.notes import (
    Merge,
    Note,
    SavedNote,
    Summary,
    block_due_after,
    block_name,
    halves,
    is_in_tree,
    parse_block,
)
from foldmem.core.text import one_line, utf8_size, well_formed
from foldmem.core.times import format_iso, now
from foldmem.notes import tree
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import notes, operations
from foldmem.store.open_namespace import OpenNamespace

MAX_NOTES_WAITED = 64  # A block that came due longer ago than this joins the backlog.

_MERGE_TASK = f"Merge these two notes into one line of at most {NOTE_BYTES} bytes. Keep names, numbers and decisions."


def checked_line(namespace: OpenNamespace, text: str, what: str) -> str:
    """Return the text trimmed and redacted. Raises BadInput, calling it `what`, unless it is one short line."""
    line = well_formed(text).strip()
    if utf8_size(line) > NOTE_BYTES:
        raise BadInput(f"the {what} is {utf8_size(line):,} bytes, over the limit of {NOTE_BYTES}. Shorten it.")
    if len(line.splitlines()) != 1 or "\0" in line:
        raise BadInput(f"a {what} is one line of text. Give each line as a {what} of its own.")
    return namespace.redacted(line)


def note(namespace: OpenNamespace, text: str) -> SavedNote:
    """Store a note unless one has this very text. Return it, with the block that is now due for a summary, if any."""
    line = checked_line(namespace, text, "note")
    with namespace.write():
        existing = notes.with_text(namespace, line)
        if existing:
            return SavedNote(*existing, repeat=True)
        at = now()
        new = Note(make_id("note", format_iso(at), line), notes.count(namespace), line, at)
        row = notes.add(namespace, new)
        indexing.add_analysed(namespace, [(ref_of("note", row), indexing.analyse(line, None))])
        return SavedNote(*new, merge=_merge_due_after(namespace, new.number))


def next_merge(namespace: OpenNamespace) -> Merge | None:
    """Return the oldest block that has no summary although its halves have, or None if the tree is complete."""
    block = _first_without_summary(namespace, tree.roots(notes.count(namespace)))
    while block:
        half = _first_without_summary(namespace, halves(block))
        if not half:
            return _merge_of(namespace, block)
        block = half
    return None


def summarise(namespace: OpenNamespace, name: str, text: str) -> Summary:
    """Store the summary of the block with this name, such as `16-31`. Raises BadInput if it has one."""
    line = checked_line(namespace, text, "summary")
    with namespace.write():
        block = _tree_block_named(namespace, name)
        if not notes.add_summary(namespace, block, line):
            raise BadInput(
                f"#{block_name(block)} has a summary. To replace it, first: foldmem forget {block_name(block)}"
            )
    return Summary(block[0], block[-1], line)


def summarise_with(namespace: OpenNamespace, model: Model, limit: int) -> list[Summary]:
    """Have the model write at most `limit` of the missing summaries, the oldest first, and return them."""
    written: list[Summary] = []
    while len(written) < limit:
        with namespace.read():
            merge = next_merge(namespace)
        if not merge:
            break
        reply = model(_MERGE_TASK, tree.framed(merge.halves))
        written.append(summarise(namespace, merge.block, one_line(reply, NOTE_BYTES)))
    return written


def forget(namespace: OpenNamespace, name: str, dry_run: bool = False) -> int:
    """Drop the named block's summary and those built on it, and return how many. Raises NotFound if it has none."""
    with namespace.read() if dry_run else namespace.write():
        block = _tree_block_named(namespace, name)
        if not notes.summary(namespace, block):
            raise NotFound(f"#{block_name(block)} has no summary to forget. Notes stay; to remove one: foldmem erase")
        if dry_run:
            covering = notes.blocks_containing(namespace, block)
            return len([each for each in covering if notes.summary(namespace, each)])
        return drop_summaries(namespace, block)


def drop_summaries(namespace: OpenNamespace, block: range) -> int:
    """Drop the summaries of every block that holds this one, and return how many. Other stores follow when synced."""
    dropped_ids = []
    for covering in notes.blocks_containing(namespace, block):
        summary = notes.summary(namespace, covering)
        if summary:
            dropped_ids.append(summary_id(namespace, summary.block, summary.text))
    first_id, last_id = _end_ids(namespace, block)
    operations.record(namespace, "forget", first_id, last=last_id, ids=dropped_ids)
    return notes.drop_summaries_containing(namespace, block)


def summary_id(namespace: OpenNamespace, block: range, text: str) -> str:
    """Return the id that this summary has in every store.

    The text is part of it, so that an import skips a forgotten summary and still takes one written in its place.
    """
    first_id, last_id = _end_ids(namespace, block)
    return make_id("summary", first_id, last_id, text)


def _end_ids(namespace: OpenNamespace, block: range) -> tuple[str, str]:
    """Return the ids of the block's first and last notes. Unlike their numbers, these are the same in every store."""
    ends = notes.with_numbers(namespace, [block[0], block[-1]])
    return ends[block[0]].id, ends[block[-1]].id


def _tree_block_named(namespace: OpenNamespace, name: str) -> range:
    block = parse_block(name, notes.count(namespace))
    if not is_in_tree(block):
        raise BadInput(f"{name} is not a block of the tree. Give one such as 0-1, 4-7 or 16-31, as wake prints them.")
    return block


def _merge_due_after(namespace: OpenNamespace, number: int) -> Merge | None:
    """Return the block to ask a summary for now that the note with this number is saved, if any."""
    due = [block_due_after(number)]
    forgotten = _forgotten_blocks(namespace)
    if forgotten:
        # These go first, so the blocks that came due meanwhile have had to wait.
        waiting = map(block_due_after, range(max(0, number - MAX_NOTES_WAITED), number))
        due = [*forgotten, *waiting, *due]
    for block in due:
        # One whose halves lack summaries is part of a backlog, which `nap` works through on request.
        if _lacks_summary(namespace, block) and not _first_without_summary(namespace, halves(block)):
            return _merge_of(namespace, block)
    return None


def _forgotten_blocks(namespace: OpenNamespace) -> list[range]:
    """Return each block whose summary was ever dropped, and the whole blocks that contain it, the smallest first."""
    note_count = notes.count(namespace)
    blocks: set[range] = set()
    for first_id, last_id in _ends_of_dropped_blocks(namespace):
        first = notes.with_id(namespace, first_id)
        last = notes.with_id(namespace, last_id)
        if first and last and first.number <= last.number:  # Another store's notes may be missing, or in another order.
            blocks.update(notes.blocks_containing(namespace, range(first.number, last.number + 1)))
    whole = [block for block in blocks if block.stop <= note_count]
    return sorted(whole, key=lambda block: (len(block), block.start))


def _ends_of_dropped_blocks(namespace: OpenNamespace) -> list[tuple[str, str]]:
    """Return the ids of the first and last note of each block that was forgotten. An erased note counts as a block."""
    ends = []
    for operation in operations.listing(namespace, "forget"):
        ends.append((operation.subject, operation.detail["last"]))
    for operation in operations.about(namespace, "erase", "notes"):
        ends += [(note_id, note_id) for note_id in operation.detail["ids"]]
    return ends


def _first_without_summary(namespace: OpenNamespace, blocks: Iterable[range]) -> range | None:
    for block in blocks:
        if _lacks_summary(namespace, block):
            return block
    return None


def _lacks_summary(namespace: OpenNamespace, block: range) -> bool:
    """Return whether the block needs a summary and has none. A single note needs none."""
    return len(block) > 1 and not notes.summary(namespace, block)


def _merge_of(namespace: OpenNamespace, block: range) -> Merge:
    return Merge(block_name(block), tree.lines_for(namespace, halves(block)))
