"""The inverted index: which passages hold which terms. It keeps no text, and knows nothing of ranking.

Each term is stored with its namespace's row id in front, as in `3_deploy`, so that searching a small namespace costs
no more in a big store.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldmem.store.database import MAX_INTEGER, Database, sql_placeholders
from foldmem.store.database import PassageTerms as PassageTerms
from foldmem.store.open_namespace import OpenNamespace


class Term(NamedTuple):
    """A term to look for. With a `prefix`, it matches the other terms that start with that, and not `text` itself."""

    text: str
    prefix: str = ""


class Index(NamedTuple):
    """A view of the index for searching: the passages of these namespaces whose keys are within `keys`."""

    db: Database
    namespaces: Sequence[int]  # Their row ids.
    keys: range = range(MAX_INTEGER)

    def size(self) -> int:
        """Return how many passages the namespaces have in all, whatever their keys."""
        select = f"SELECT sum(passages) FROM term_totals WHERE namespace IN ({sql_placeholders(self.namespaces)})"
        return self.db.value(select, *self.namespaces) or 0

    def frequency(self, term: Term, limit: int) -> int:
        """Return how many passages hold the term, counting no further than `limit`."""
        return self.db.postings.count(self.db, [self._as_stored([term])], self.keys, limit)

    def keys_holding(self, term: Term, beside: Sequence[Term] = (), limit: int = -1) -> list[int]:
        """Return the keys of the passages that hold the term, newest first.

        If `beside` is given, a passage must also hold one of those terms. A negative `limit` means no limit.
        """
        groups = [self._as_stored([term])]
        if beside:
            groups.append(self._as_stored(beside))
        if limit < 0:
            limit = MAX_INTEGER
        return self.db.postings.newest(self.db, groups, self.keys, limit)

    def _as_stored(self, terms: Sequence[Term]) -> list[Term]:
        """Return each term once for each namespace, with that namespace's prefix."""
        stored = []
        for term in terms:
            for namespace_row in self.namespaces:
                root = f"{namespace_row}_{term.prefix}" if term.prefix else ""
                stored.append(Term(f"{namespace_row}_{term.text}", root))
        return stored


def add(namespace: OpenNamespace, passages: Sequence[PassageTerms]) -> None:
    """Add passages to the namespace's index."""
    namespace.db.postings.add(namespace.db, _with_prefixes(namespace, passages))
    _change_total(namespace, len(passages))


def remove(namespace: OpenNamespace, passages: Sequence[PassageTerms]) -> None:
    """Remove passages from the namespace's index. Each must come with the terms that it was added with."""
    namespace.db.postings.remove(namespace.db, _with_prefixes(namespace, passages))
    _change_total(namespace, -len(passages))


def _with_prefixes(namespace: OpenNamespace, passages: Sequence[PassageTerms]) -> Iterator[PassageTerms]:
    # Every term has a space before it, so one replacement prefixes them all.
    space_and_prefix = f" {namespace.row}_"
    for key, terms in passages:
        yield key, terms.replace(" ", space_and_prefix)


def _change_total(namespace: OpenNamespace, change: int) -> None:
    namespace.db.run(
        """
        INSERT INTO term_totals (namespace, passages) VALUES (?, ?)
        ON CONFLICT (namespace) DO UPDATE SET passages = term_totals.passages + excluded.passages
        """,
        namespace.row,
        change,
    )
