"""One pass over a transcript: where it starts, and what is saved of how far it got."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from foldmem.conversation.append import Cleaned
from foldmem.core.errors import BadInput
from foldmem.readers.base import REVISION, Batch
from foldmem.readers.registry import agent_reader
from foldmem.store.sources import Coverage, ReadPosition, Source
from foldmem.transfer.host_privacy import Originals, Withholding


class CleanedBatch(NamedTuple):
    """A batch, with those of its messages that are checked, redacted and analysed already, by their turns' ids."""

    batch: Batch
    cleaned: Mapping[str, Cleaned]


class Reading:
    """A pass that goes on from the saved cursor, or else is a *review*.

    A review reads the transcript from its start again, for what an older reader or a hook left out. A pass that
    `is_hurried`, as a hook's is, never reviews.
    """

    def __init__(
        self, source: Source, saved: ReadPosition, originals: Originals, *, ended: bool, is_hurried: bool
    ) -> None:
        self.source = source
        self.ended = ended
        self.is_hurried = is_hurried
        self.is_review = bool(saved.cursor) and not is_hurried and _is_review_due(saved.coverage)
        self.cursor = None if self.is_review else saved.cursor
        self.last_turns = saved.last_turns
        self.has_postponed = saved.coverage.has_postponed
        self._before = saved.coverage if saved.cursor else Coverage(REVISION)
        self.withholding = Withholding(source, Coverage(REVISION) if self.is_review else self._before, originals)
        self.cleaned: Mapping[str, Cleaned] = {}  # Of the batch that was yielded last.
        self._size = file_size(source.path)

    def batches(self, from_start: Iterator[CleanedBatch] | None = None) -> Iterator[tuple[Batch, bool]]:
        """Yield each batch, and whether it is the last. `from_start` may offer them, for a pass that begins there."""
        host, path, part, _ = self.source
        batches = from_start
        if batches is None or self.cursor:
            read = agent_reader(host).batches(path, self.cursor, part or None, ended=self.ended)
            batches = (CleanedBatch(batch, {}) for batch in read)
        current = next(batches, None)
        while current:
            self.cleaned = current.cleaned
            try:
                following = next(batches, None)
            except BadInput:
                yield current.batch, False  # What precedes a damaged part is kept.
                raise
            yield current.batch, following is None
            current = following

    def coverage(self, is_at_end: bool) -> Coverage:
        """Return how completely the transcript is stored. A review counts only once it has reached the end."""
        size = self._size if is_at_end else self._before.size
        has_withheld = self.withholding.has_withheld
        if self.is_review and is_at_end:
            return Coverage(REVISION, size, has_withheld=has_withheld)
        return Coverage(self._before.revision, size, self.has_postponed, has_withheld)


def file_size(path: str) -> int:
    """Return a file's size, or 0 if it is not there."""
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _is_review_due(coverage: Coverage) -> bool:
    return coverage.has_postponed or coverage.revision < REVISION
