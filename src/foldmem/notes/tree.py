"""Reading the binary tree of summaries over the notes. A block is a range of note numbers, and is shown as one line."""

from collections.abc import Collection, Mapping, Sequence

from foldmem.core.cover import cover
from foldmem.core.errors import BadInput
from foldmem.core.frames import frame
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.notes import Note, NoteLine, Summary, halves, parse_block
from foldmem.core.text import one_line
from foldmem.store import notes
from foldmem.store.open_namespace import OpenNamespace

LABEL = "notes, oldest first"
EXTRACT_OVERHEAD_BYTES = 50  # For an extract's dates and separators.


def wake(
    namespace: OpenNamespace,
    max_lines: int,
    count: int | None = None,
    extract_bytes: int = NOTE_BYTES,
    hidden: Collection[str] = (),
) -> list[NoteLine]:
    """Return at most `max_lines` lines that cover every note once: recent notes whole, older ones in growing blocks.

    `count` keeps to the first so many notes, whatever is written meanwhile. No extract quotes a note in `hidden`.
    """
    if max_lines < 1:
        raise BadInput(f"cannot cover the notes in {max_lines} lines. Use 1 or more.")
    note_count = notes.count(namespace)
    if count is not None:
        note_count = min(count, note_count)
    return lines_for(namespace, cover(note_count, max_lines), extract_bytes, hidden)


def zoom(namespace: OpenNamespace, name: str) -> list[NoteLine]:
    """Return a line for each half of the block with this name, such as `16-31`, or the note if it names only one."""
    block = parse_block(name, notes.count(namespace))
    if len(block) == 1:
        return lines_for(namespace, [block])
    return lines_for(namespace, halves(block))


def roots(count: int) -> list[range]:
    """Return the fewest blocks of the tree that hold the first `count` notes."""
    return cover(count, count.bit_count())


def lines_for(
    namespace: OpenNamespace, blocks: Sequence[range], extract_bytes: int = NOTE_BYTES, hidden: Collection[str] = ()
) -> list[NoteLine]:
    """Return a line for each block: its only note, or its summary, or else an extract that quotes from its notes."""
    summaries = {}
    numbers_needed = []
    for block in blocks:
        summary = notes.summary(namespace, block) if len(block) > 1 else None
        if summary:
            summaries[block] = summary
        else:
            numbers_needed += _sample_of(block)
    notes_by_number = notes.with_numbers(namespace, numbers_needed)

    lines: list[NoteLine] = []
    for block in blocks:
        if len(block) == 1:
            lines.append(notes_by_number[block[0]])
        elif block in summaries:
            lines.append(summaries[block])
        else:
            lines.append(_extract(block, notes_by_number, extract_bytes, hidden))
    return lines


def framed(lines: Sequence[NoteLine]) -> str:
    """Return the lines in a frame that marks them as data for a model."""
    return frame(LABEL, "\n".join(map(str, lines)))


def _sample_of(block: range) -> list[int]:
    """Return the numbers of the block's first, middle and last notes, each once."""
    return sorted({block[0], block[len(block) // 2], block[-1]})


def _extract(block: range, notes_by_number: Mapping[int, Note], max_bytes: int, hidden: Collection[str]) -> Summary:
    """Return a line for a block that has no summary: its dates, and the start of a few of its notes."""
    sample = [notes_by_number[number] for number in _sample_of(block)]
    first_date = sample[0].at.date()
    last_date = sample[-1].at.date()
    dates = str(first_date)
    if last_date != first_date:
        dates += f" to {last_date}"
    bytes_each = (max_bytes - EXTRACT_OVERHEAD_BYTES) // len(sample)
    quotes = [one_line(note.text, bytes_each) for note in sample if note.id not in hidden]
    return Summary(block[0], block[-1], f"{dates}: {' | '.join(quotes)}", extract=True)
