"""The outcome of merging another store's records."""

from foldmem.formats.bundles import Record
from foldmem.store.changes import ChangeStream


class Merged:
    """What a merge did."""

    def __init__(self) -> None:
        self.added: list[Record] = []  # Records that were not here.
        self.updated: list[Record] = []  # Records that were here and have changed, as they are now.
        self.branches: list[str] = []  # New sessions, for those that went on in both stores.
        self.our_branches: list[str] = []  # Those of them that hold the side that went on here.
        self.rewound: list[str] = []  # Sessions whose head followed a rewind in the other store.
        self.conflicts: list[str] = []  # New tickets, for facts that compete.
        self.erased: list[str] = []  # What lost its text here.
        self.kept: list[str] = []  # What keeps its text here, though the other store has erased it.
        self.unplaced_summaries = 0  # Their notes do not make a block of this namespace's tree.
        self.shared: dict[
            ChangeStream, list[tuple[int, int]]
        ] = {}  # The ranges of our feeds that came from the other store.

    @property
    def news(self) -> list[Record]:
        """The records that were added or updated."""
        return self.added + self.updated
