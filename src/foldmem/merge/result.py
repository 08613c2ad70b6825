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
        # The ranges of our feeds that came from the other store.
        self.shared: dict[ChangeStream, list[tuple[int, int]]] = {}

    def extend(self, later: "Merged") -> None:
        """Add what a later merge did."""
        self.added += later.added
        self.updated += later.updated
        self.branches += later.branches
        self.our_branches += later.our_branches
        self.rewound += later.rewound
        self.conflicts += later.conflicts
        self.erased += later.erased
        self.kept += later.kept
        self.unplaced_summaries += later.unplaced_summaries
        for stream, ranges in later.shared.items():
            self.shared.setdefault(stream, []).extend(ranges)

    @property
    def news(self) -> list[Record]:
        """The records that were added or updated."""
        return self.added + self.updated
