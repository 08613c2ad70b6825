"""Finding things again."""

import os
from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, TypedDict, Unpack

from foldmem.api.base import Opened, Path
from foldmem.core.errors import BadInput
from foldmem.core.progress import Progress
from foldmem.core.records import Hit, Pack

if TYPE_CHECKING:
    from foldmem.core.reports import Indexed


class Filters(TypedDict, total=False):
    session: str | None
    host: str | None
    role: str | None
    kind: str | Collection[str] | None  # turn, code, note or fact.
    since: datetime | str | None  # A time, a date, or an age such as "7d".
    until: datetime | str | None
    all_namespaces: bool


class Recall(Opened):
    def search(self, query: str, limit: int = 10, now: datetime | None = None, **filters: Unpack[Filters]) -> list[Hit]:
        """The best passages first. `now` is what "last week" is relative to."""
        from foldmem.recall.search import Question, hits

        return hits(self._namespace, Question(query, now, **_known(filters)), limit)

    def context(self, query: str, budget: int = 2_000, now: datetime | None = None, **filters: Unpack[Filters]) -> Pack:
        """Pins, facts and the best exact passages for a question, in at most `budget` tokens."""
        from foldmem.briefing.brief import facts_for
        from foldmem.recall.search import Question, context

        question = Question(query, now, **_known(filters))
        with self._namespace.read():
            return context(self._namespace, question, budget, facts_for(self._namespace, question, budget))

    def index(
        self, path: Path | None = None, *, limit: int | None = None, progress: Progress | None = None
    ) -> "Indexed":
        """Make the repository's files, or those under `path`, searchable. At most `limit` are read in one call."""
        from foldmem.recall.code.refresh import refresh

        if limit is not None and limit < 0:
            raise BadInput(f"the limit is {limit}. Use 0 or more files.")
        return refresh(self._namespace, os.fspath(path) if path else None, limit, progress)

    def embed(self, *, progress: Progress | None = None) -> int:
        """Give each passage that lacks one a vector, so that it is found by meaning too. Returns how many."""
        from foldmem.machine.extras import require

        require("semantic")
        from foldmem.recall.semantic.meaning import fill

        return fill(self._namespace, progress)


def _known(filters: Filters) -> Filters:
    if unknown := sorted(filters.keys() - Filters.__annotations__):
        raise TypeError(f"{unknown[0]}= is not a filter. Use: {', '.join(Filters.__annotations__)}.")
    return filters
