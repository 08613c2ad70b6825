"""Notes, and the binary tree of summaries over them. A block is a `range` of note numbers, which count from 0."""

import re
from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted, well_formed


class Note(NamedTuple):
    id: str
    number: int  # Its order of arrival in this store.
    text: str
    at: datetime

    def __str__(self) -> str:
        return f"#{self.number} {self.at.date()} {self.text}"


class Summary(NamedTuple):
    first: int
    last: int
    text: str
    extract: bool = False  # Nobody has summarised the block, so this quotes from it.

    def __str__(self) -> str:
        return f"#{self.first}-{self.last} {'[extract] ' * self.extract}{self.text}"

    @property
    def block(self) -> range:
        return range(self.first, self.last + 1)


Line = Note | Summary


class Merge(NamedTuple):
    """A block that wants a summary, and its halves."""

    block: str
    halves: list[Line]


class SavedNote(NamedTuple):
    id: str
    number: int
    text: str
    at: datetime
    repeat: bool = False  # It was there already.
    merge: Merge | None = None


def as_line(text: str) -> str:
    """Text from another store, in the form that a note or a summary has."""
    return " ".join(well_formed(text).replace("\0", "").splitlines())


def name_of(block: range) -> str:
    return f"{block[0]}-{block[-1]}"


def block_named(name: str, count: int) -> range:
    found = re.fullmatch(r"#?(\d{1,15})(?:[-–]#?(\d{1,15}))?", name.strip())
    block = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not block:
        raise BadInput(f"{quoted(name)} is not a block. Give its first and last note, such as 16-31.")
    if block.stop > count:
        raise BadInput(f"there is no note #{block[-1]}. See the blocks with: foldmem wake")
    return block


def is_in_tree(block: range) -> bool:
    return len(block) > 1 and len(block).bit_count() == 1 and block.start % len(block) == 0


def halves(block: range) -> tuple[range, range]:
    middle = 1 << (len(block) - 1).bit_length() - 1
    return block[:middle], block[middle:]


def due_after(number: int) -> range:
    """The block whose turn comes with this note. Each block has one turn, after those of its halves. It may be empty.

    Every second note completes a pair. The notes between take turns for the larger blocks, as the marks on a ruler do.
    """
    half = (number + 2) & -(number + 2)
    stop = number + 2 - half
    return range(max(0, stop - 2 * half), stop)
