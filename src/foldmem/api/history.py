"""The methods of `Memory` that tell what earlier sessions did."""

import os
import warnings
from datetime import datetime
from typing import TYPE_CHECKING

from foldmem.api.base import MemoryBase, Path
from foldmem.core.errors import BadInput
from foldmem.store.database import MAX_INTEGER

if TYPE_CHECKING:
    from foldmem.core.history import BlameEntry, TimelineEntry


class HistoryMethods(MemoryBase):
    """Answering who changed what, when and why, from the index of what was done."""

    def blame(self, target: Path, *, readers: bool = False) -> "list[BlameEntry]":
        """Return the sessions that changed a file or a folder, or whose work is in a commit, the latest first.

        A path may be absolute, relative to the current folder or the repository, or a name that only one file has.
        With `readers`, the sessions that only read it are listed too.
        """
        from foldmem.worklog.blame import blame

        self._complete_index()
        with self._namespace.read():
            return blame(self._namespace, os.fspath(target), readers)

    def timeline(
        self,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        branch: str | None = None,
        limit: int | None = None,
    ) -> "list[TimelineEntry]":
        """Return what each session did, the latest first: all, or those that were active in a period or on a branch.

        `since` and `until` are each a time, a date, an age such as "7d", or a word such as "yesterday". A date includes
        all of that day, in the zone of the `timezone` setting.
        """
        from foldmem.core.text import checked_name
        from foldmem.core.times import in_zone, now
        from foldmem.recall.search import time_bound
        from foldmem.worklog.timeline import timeline

        if limit is not None and limit < 1:
            raise BadInput(f"the limit is {limit}. Use 1 or more.")
        if branch is not None:
            checked_name(branch, "branch")
        local_now = in_zone(now(), self._namespace.settings.zone)
        during = range(time_bound(since, local_now, -MAX_INTEGER), time_bound(until, local_now, MAX_INTEGER))
        self._complete_index()
        with self._namespace.read():
            return timeline(self._namespace, during=during, branch=branch, limit=min(limit or MAX_INTEGER, MAX_INTEGER))

    def _complete_index(self) -> None:
        """Index what a migration has left, and warn if the store does not allow that."""
        from foldmem.worklog.update import catch_up

        if not catch_up(self._namespace):
            advice = "Ask again where the store can be written."
            warnings.warn(f"some sessions are not indexed yet, so the answer may lack them. {advice}", stacklevel=3)
