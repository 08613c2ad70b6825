"""Reading the tree of notes: a cover of all of them, or the halves of one block."""

from collections.abc import Collection, Sequence

from foldmem.core.cover import cover
from foldmem.core.errors import BadInput
from foldmem.core.frames import frame
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.notes import Line, Summary, block_named, halves
from foldmem.core.text import one_line
from foldmem.store import notes
from foldmem.store.open_namespace import OpenNamespace

LABEL = "notes, oldest first"


def wake(
    namespace: OpenNamespace,
    most: int,
    count: int | None = None,
    extract_bytes: int = NOTE_BYTES,
    hidden: Collection[str] = (),
) -> list[Line]:
    """`count` keeps to the first so many notes, whatever is written meanwhile."""
    if most < 1:
        raise BadInput(f"cannot cover the notes in {most} lines. Use 1 or more.")
    total = notes.count(namespace)
    return lines(namespace, cover(total if count is None else min(count, total), most), extract_bytes, hidden)


def zoom(namespace: OpenNamespace, name: str) -> list[Line]:
    block = block_named(name, notes.count(namespace))
    return lines(namespace, halves(block) if len(block) > 1 else [block])


def roots(count: int) -> list[range]:
    """The fewest blocks of the tree that hold every note."""
    return cover(count, count.bit_count())


def lines(
    namespace: OpenNamespace, blocks: Sequence[range], extract_bytes: int = NOTE_BYTES, hidden: Collection[str] = ()
) -> list[Line]:
    """A note, a summary, or for want of one an extract, for each block."""
    summaries = {block: notes.summary(namespace, block) for block in blocks if len(block) > 1}
    samples = {block: sorted({block[0], block[len(block) // 2], block[-1]}) for block in blocks}
    found = notes.numbered(namespace, [n for block in blocks if not summaries.get(block) for n in samples[block]])

    def extract(block: range) -> Summary:
        quotes = [found[n] for n in samples[block]]
        dates = " to ".join(dict.fromkeys(str(note.at.date()) for note in (quotes[0], quotes[-1])))
        room = (extract_bytes - 50) // len(quotes)
        text = " | ".join(one_line(note.text, room) for note in quotes if note.id not in hidden)
        return Summary(block[0], block[-1], f"{dates}: {text}", True)

    return [found[block[0]] if len(block) == 1 else summaries[block] or extract(block) for block in blocks]


def framed(some: Sequence[Line]) -> str:
    return frame(LABEL, "\n".join(map(str, some)))
