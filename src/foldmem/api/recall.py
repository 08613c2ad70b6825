"""The methods of `Memory` for searching, and for indexing what is searched."""

import os
from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, TypedDict, Unpack

from foldmem.api.base import MemoryBase, Path
from foldmem.core.errors import BadInput
from foldmem.core.metadata import Metadata
from foldmem.core.progress import Progress
from foldmem.core.records import Hit, Pack

if TYPE_CHECKING:
    from foldmem.core.reports import Indexed


class Filters(TypedDict, total=False):
    """The keyword arguments that narrow a search."""

    session: str | None
    host: str | None
    role: str | None
    kind: str | Collection[str] | None  # turn, code, note or fact.
    since: datetime | str | None  # A time, a date, or an age such as "7d".
    until: datetime | str | None
    all_namespaces: bool
    file: str | None  # Tool calls that read or changed it, and their results. A folder or a base name will do.
    metadata: Metadata | None  # Turns that have all of these values, of their own or from their session.
    outcome: str | None  # Tool calls that passed, failed, were refused or were interrupted, and their results.


class RecallMethods(MemoryBase):
    """Finding passages of turns, notes, facts and code."""

    def search(self, query: str, limit: int = 10, now: datetime | None = None, **filters: Unpack[Filters]) -> list[Hit]:
        """Return up to `limit` passages, the best first. `now` is the time that "last week" is relative to.

        Beside a filter the query may be empty, and then the newest come first.
        """
        from foldmem.recall.search import Question, hits, prepare

        question = Question(query, now, **_checked(filters))
        prepare(self._namespace, question)
        return hits(self._namespace, question, limit)

    def context(self, query: str, budget: int = 2_000, now: datetime | None = None, **filters: Unpack[Filters]) -> Pack:
        """Return the pins, facts and best exact passages for a question, in at most `budget` tokens."""
        from foldmem.briefing.fact_lines import facts_for
        from foldmem.recall.search import Question, context, prepare

        question = Question(query, now, **_checked(filters))
        prepare(self._namespace, question, for_pack=True)
        with self._namespace.read():
            return context(self._namespace, question, budget, facts_for(self._namespace, question, budget))

    def index(
        self, path: Path | None = None, *, limit: int | None = None, progress: Progress | None = None
    ) -> "Indexed":
        """Make the repository's files, or those under `path`, searchable. One call reads at most `limit` files."""
        from foldmem.recall.code.refresh import refresh

        if limit is not None and limit < 0:
            raise BadInput(f"the limit is {limit}. Use 0 or more files.")
        return refresh(self._namespace, os.fspath(path) if path else None, limit, progress)

    def embed(self, *, progress: Progress | None = None) -> int:
        """Embed each passage that has no vector yet, so that it is found by meaning too. Return how many."""
        from foldmem.machine.extras import require

        require("semantic")
        from foldmem.recall.semantic.meaning import embed_missing

        return embed_missing(self._namespace, progress)


def _checked(filters: Filters) -> Filters:
    unknown = sorted(filters.keys() - Filters.__annotations__)
    if unknown:
        raise TypeError(f"{unknown[0]}= is not a filter. Use: {', '.join(Filters.__annotations__)}.")
    return filters
