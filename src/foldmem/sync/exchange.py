"""One namespace's sync with one peer: what it has shared so far, and what there is to tell afterwards."""

from collections import Counter
from typing import TypeVar

from foldmem.core.facts import Ticket
from foldmem.core.progress import Progress
from foldmem.core.reports import Synced
from foldmem.formats.bundles import Bundle
from foldmem.merge.apply import take
from foldmem.store import peers, records
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.outbox import PAGE_CHARS, Page, next_page, tally
from foldmem.sync.ranges import Shared, union

T = TypeVar("T")


class Exchange:
    def __init__(self, namespace: OpenNamespace, location: str, progress: Progress | None = None) -> None:
        self.namespace, self.location, self.settings, self._progress = namespace, location, namespace.settings, progress
        self.room = PAGE_CHARS
        self.notices: list[str] = []
        self.problems: list[str] = []
        self._sent, self._received = Counter[str](), Counter[str]()
        self._counted: dict[str, set[object]] = {"sent": set(), "received": set()}
        self._branches: list[str] = []
        self._conflicts: list[str] = []

    def recall(self, key: str, default: T) -> T:
        with self.namespace.read():
            found: T = peers.state(self.namespace, self.location).get(key, default)
        return found

    def keep(self, **state: object) -> None:
        """Remember the peer, and these things about it."""
        with self.namespace.write():
            peers.update(self.namespace, self.location, **state)

    def share(self, side: str, more: Shared) -> None:
        """The `side` is "ours" for stretches of our feeds, and "theirs" for a server's."""
        with self.namespace.write():
            self.keep(**{side: union(self.recall(side, {}), more)})

    def receive(self, bundle: Bundle) -> None:
        """Inside a write."""
        taken = take(self.namespace, bundle)
        self.share("ours", taken.shared)
        self.namespace.db.afterwards(self._tell)
        self._received += tally(taken.news, self._counted["received"])
        self._branches += taken.branches
        self._conflicts += taken.conflicts

    def page(self) -> Page | None:
        """The next to send. It comes again until it is marked as `sent`."""
        page = next_page(self.namespace, self.recall("ours", {}), self.room)
        return page if page.bundle.records else None

    def sent(self, page: Page) -> None:
        """Inside a write."""
        self.share("ours", page.covers)
        self._sent += tally(page.bundle.records, self._counted["sent"])
        self.namespace.db.afterwards(self._tell)

    def report(self) -> Synced:
        moved = dict(self._sent), dict(self._received)
        notices = list(dict.fromkeys(self.notices))
        with self.namespace.read():  # A later bundle may have brought the verdict.
            waiting = (
                {each.id for each in records.listing(self.namespace, Ticket, live=True)} if self._conflicts else ()
            )
        conflicts = [each for each in dict.fromkeys(self._conflicts) if each in waiting]
        return Synced(self.namespace.name, self.location, *moved, self._branches, conflicts, notices, self.problems)

    def _tell(self) -> None:
        if self._progress:
            self._progress(self._sent.total() + self._received.total(), 0)  # How much is left is not known.
