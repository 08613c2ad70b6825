"""Notes, and the binary tree of summaries over them.

Notes are numbered from 0, and a block is a `range` of those numbers. The tree's blocks are 0-1, 2-3, 0-3, 4-5 and so
on: each has a power of two for its size, and starts at a multiple of that.
"""

import re
from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted, well_formed

_BLOCK_NAME = r"#?(?P<first>\d{1,15})(?:[-–]#?(?P<last>\d{1,15}))?"


class Note(NamedTuple):
    """One dated line that an agent or a person jotted down. `str()` gives the line that `wake` prints.

    Attributes:
        id: The same in every store.
        number: Its order of arrival in this store's namespace, from 0. Another store may number it differently.
    """

    id: str
    number: int
    text: str
    at: datetime

    def __str__(self) -> str:
        return f"#{self.number} {self.at.date()} {self.text}"


class Summary(NamedTuple):
    """One line that stands for a block of notes. `str()` gives the line that `wake` prints.

    Attributes:
        first: The number of the block's first note.
        last: The number of its last note.
        extract: Whether nobody has summarised the block yet, so that the text only quotes from it.
    """

    first: int
    last: int
    text: str
    extract: bool = False

    def __str__(self) -> str:
        if self.extract:
            return f"#{self.first}-{self.last} [extract] {self.text}"
        return f"#{self.first}-{self.last} {self.text}"

    @property
    def block(self) -> range:
        """The numbers of the notes that it stands for."""
        return range(self.first, self.last + 1)


NoteLine = Note | Summary


class Merge(NamedTuple):
    """A request to summarise a block of notes. Answer it with `Memory.nap(merge.block, text)`.

    Attributes:
        block: The block's name, such as `16-31`.
        halves: The two lines to sum up in one: notes, or the summaries of smaller blocks.
    """

    block: str
    halves: list[NoteLine]


class SavedNote(NamedTuple):
    """What `Memory.note` returns: the fields of the `Note`, and two more.

    Attributes:
        repeat: Whether a note with this text was there already. If so, this is that note, and nothing was written.
        merge: The block that is now due for a summary, if there is one.
    """

    id: str
    number: int
    text: str
    at: datetime
    repeat: bool = False
    merge: Merge | None = None


def as_note_line(text: str) -> str:
    """Return text from another store as one valid line, which a note or a summary must be."""
    lines = well_formed(text).replace("\0", "").splitlines()
    return " ".join(lines)


def block_name(block: range) -> str:
    """Return a block's name: the numbers of its first and last note, such as `16-31`."""
    return f"{block[0]}-{block[-1]}"


def parse_block(name: str, count: int) -> range:
    """Return the block that a name such as `16-31` or `#7` stands for, checking that it is among `count` notes."""
    block = range(0)
    found = re.fullmatch(_BLOCK_NAME, name.strip())
    if found:
        last = found["last"] or found["first"]
        block = range(int(found["first"]), int(last) + 1)
    if not block:
        raise BadInput(f"{quoted(name)} is not a block. Give its first and last note, such as 16-31.")
    if block.stop > count:
        raise BadInput(f"there is no note #{block[-1]}. See the blocks with: foldmem wake")
    return block


def is_in_tree(block: range) -> bool:
    """Return whether the block is one of the tree's, and so can have a summary."""
    size = len(block)
    is_power_of_two = size.bit_count() == 1
    return size > 1 and is_power_of_two and block.start % size == 0


def halves(block: range) -> tuple[range, range]:
    """Split a block of two or more notes in two, at the largest power of two that is less than its size."""
    middle = 2 ** ((len(block) - 1).bit_length() - 1)
    return block[:middle], block[middle:]


def block_due_after(number: int) -> range:
    """Return the block to summarise once note `number` is saved. It may be empty.

    Each block of the tree is due once, after both of its halves, and no note makes more than one due. An odd-numbered
    note completes a pair, which is due at once. The larger blocks are spread over the even-numbered notes:

        note  1    3    4    5    7    8    9    10   11
        due   0-1  2-3  0-3  4-5  6-7  4-7  8-9  0-7  10-11
    """
    step = number + 2
    half_size = step & -step  # The largest power of two that divides it.
    stop = step - half_size
    return range(max(0, stop - 2 * half_size), stop)
