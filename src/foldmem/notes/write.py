"""Writing notes, and the summaries of their blocks."""

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.models import Model
from foldmem.core.notes import Merge, Note, SavedNote, Summary, block_named, due_after, halves, is_in_tree, name_of
from foldmem.core.text import one_line, size, well_formed
from foldmem.core.times import iso, now
from foldmem.machine.settings import Settings
from foldmem.notes import tree
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.redaction.standard import redact
from foldmem.store import notes, operations
from foldmem.store.open_namespace import OpenNamespace


def one_note_line(text: str, what: str, settings: Settings) -> str:
    line = well_formed(text).strip()
    if size(line) > NOTE_BYTES:
        raise BadInput(f"the {what} is {size(line):,} bytes, over the limit of {NOTE_BYTES}. Shorten it.")
    if len(line.splitlines()) != 1 or "\0" in line:
        raise BadInput(f"a {what} is one line of text. Give each line as a {what} of its own.")
    return redact(line) if settings.redact else line


def note(namespace: OpenNamespace, text: str) -> SavedNote:
    line = one_note_line(text, "note", namespace.settings)
    with namespace.write():
        if same := notes.with_text(namespace, line):
            return SavedNote(*same, repeat=True)
        new = Note(make_id("note", iso(at := now()), line), notes.count(namespace), line, at)
        indexing.add_analysed(namespace, [(ref_of("note", notes.add(namespace, new)), indexing.analysed(line, None))])
        block = due_after(new.number)
        # A block with a half that nobody summarised is part of a backlog, which `nap` works through on request.
        is_due = block and not _is_ready(namespace, block) and all(_is_ready(namespace, half) for half in halves(block))
        return SavedNote(*new, merge=_merge(namespace, block) if is_due else None)


def pending(namespace: OpenNamespace) -> Merge | None:
    """The oldest block that has no summary, and whose halves have."""
    blocks = tree.roots(notes.count(namespace))
    block = None
    while unready := next((each for each in blocks if not _is_ready(namespace, each)), None):
        block, blocks = unready, list(halves(unready))
    return _merge(namespace, block) if block else None


def summarise(namespace: OpenNamespace, name: str, text: str) -> Summary:
    line = one_note_line(text, "summary", namespace.settings)
    with namespace.write():
        block = _tree_block(namespace, name)
        if not notes.add_summary(namespace, block, line):
            raise BadInput(f"#{name_of(block)} has a summary. To replace it, first: foldmem forget {name_of(block)}")
    return Summary(block[0], block[-1], line)


def summarise_with(namespace: OpenNamespace, model: Model, most: int) -> list[Summary]:
    made: list[Summary] = []
    while len(made) < most:
        with namespace.read():
            merge = pending(namespace)
        if not merge:
            break
        task = f"Merge these two notes into one line of at most {NOTE_BYTES} bytes. Keep names, numbers and decisions."
        made.append(summarise(namespace, merge.block, one_line(model(task, tree.framed(merge.halves)), NOTE_BYTES)))
    return made


def forget(namespace: OpenNamespace, name: str) -> int:
    with namespace.write():
        block = _tree_block(namespace, name)
        if not notes.summary(namespace, block):
            raise NotFound(f"#{name_of(block)} has no summary to forget. Notes stay; to remove one: foldmem erase")
        return drop_summaries(namespace, block)


def drop_summaries(namespace: OpenNamespace, block: range) -> int:
    """The block's and those above it, in a way that other stores follow."""
    ends = notes.numbered(namespace, [block[0], block[-1]])
    dropped = filter(None, (notes.summary(namespace, each) for each in notes.blocks_over(namespace, block)))
    ids = [summary_id(namespace, each.block, each.text) for each in dropped]
    operations.record(namespace, "forget", ends[block[0]].id, last=ends[block[-1]].id, ids=ids)
    return notes.drop_summaries_over(namespace, block)


def summary_id(namespace: OpenNamespace, block: range, text: str) -> str:
    """The text counts, so that an import passes over a forgotten summary and still takes one written in its place."""
    ends = notes.numbered(namespace, [block[0], block[-1]])
    return make_id("summary", ends[block[0]].id, ends[block[-1]].id, text)


def _tree_block(namespace: OpenNamespace, name: str) -> range:
    if not is_in_tree(block := block_named(name, notes.count(namespace))):
        raise BadInput(f"{name} is not a block of the tree. Give one such as 0-1, 4-7 or 16-31, as wake prints them.")
    return block


def _is_ready(namespace: OpenNamespace, block: range) -> bool:
    return len(block) == 1 or bool(notes.summary(namespace, block))


def _merge(namespace: OpenNamespace, block: range) -> Merge:
    return Merge(name_of(block), tree.lines(namespace, halves(block)))
