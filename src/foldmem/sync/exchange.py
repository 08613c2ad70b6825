"""The bookkeeping of one namespace's sync with one peer: what they share so far, and what to report afterwards."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar

from foldmem.core.facts import Ticket
from foldmem.core.progress import Progress
from foldmem.core.reports import Synced
from foldmem.formats.bundles import Bundle
from foldmem.store import peers, records
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.inbox import taking
from foldmem.sync.outbox import PAGE_CHARS, Page, next_page, tally
from foldmem.sync.ranges import Shared, union

T = TypeVar("T")


class Exchange:
    """One sync of a namespace with the folder, repository or server at `location`.

    The code for each kind of peer moves the bundles. It asks this for the next to send, and hands it each that came.
    """

    def __init__(self, namespace: OpenNamespace, location: str, progress: Progress | None = None) -> None:
        self.namespace = namespace
        self.location = location
        self.page_chars = PAGE_CHARS
        self.notices: list[str] = []
        self.problems: list[str] = []
        self._progress = progress
        self._sent = Counter[str]()
        self._received = Counter[str]()
        self._counted_as_sent: set[object] = set()
        self._counted_as_received: set[object] = set()
        self._branches: list[str] = []
        self._conflicts: list[str] = []

    def saved(self, key: str, default: T) -> T:
        """Return a value that was saved about this peer, in this sync or an earlier one."""
        with self.namespace.read():
            value: T = peers.state(self.namespace, self.location).get(key, default)
        return value

    def save(self, **state: object) -> None:
        """Remember the peer, and these values about it."""
        with self.namespace.write():
            peers.update(self.namespace, self.location, **state)

    def mark_shared(self, side: Literal["ours", "theirs"], ranges: Shared) -> None:
        """Remember that both now have these ranges of our change feeds, or of a server's."""
        with self.namespace.write():
            self.save(**{side: union(self.saved(side, {}), ranges)})

    @contextmanager
    def receiving(self, bundle: Bundle) -> Iterator[None]:
        """Merge the bundle, and run the block in the same transaction."""
        with taking(self.namespace, bundle) as merged:
            self.mark_shared("ours", merged.shared)
            yield
        self._received += tally(merged.news, self._counted_as_received)
        self._branches += merged.branches
        self._conflicts += merged.conflicts
        self._report_progress()

    def next_page(self) -> Page | None:
        """Return the next page to send, or None if the peer has everything. It recurs until it is marked as sent."""
        page = next_page(self.namespace, self.saved("ours", {}), self.page_chars)
        return page if page.bundle.records else None

    def mark_sent(self, page: Page) -> None:
        """Remember that the peer has the page. Call this inside a write transaction."""
        self.mark_shared("ours", page.covers)
        self._sent += tally(page.bundle.records, self._counted_as_sent)
        self.namespace.db.after_commit(self._report_progress)

    def report(self) -> Synced:
        """Return what this sync moved, and what the user should know."""
        return Synced(
            self.namespace.name,
            self.location,
            dict(self._sent),
            dict(self._received),
            self._branches,
            self._open_conflicts(),
            list(dict.fromkeys(self.notices)),
            self.problems,
        )

    def _open_conflicts(self) -> list[str]:
        """Return the conflicts' tickets that still wait. A later bundle may have brought the verdict."""
        if not self._conflicts:
            return []
        with self.namespace.read():
            waiting = {ticket.id for ticket in records.listing(self.namespace, Ticket, live=True)}
        return [ticket_id for ticket_id in dict.fromkeys(self._conflicts) if ticket_id in waiting]

    def _report_progress(self) -> None:
        if self._progress:
            self._progress(self._sent.total() + self._received.total(), 0)  # How much is left is not known.
