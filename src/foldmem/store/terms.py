"""The inverted index: which passages hold which terms. It keeps no text, and knows nothing of ranking.

Each term is stored under its namespace's number, so a small namespace costs the same in a big store.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foldmem.store.database import Database, marks
from foldmem.store.scope import Scope

Indexed = tuple[int, str]  # A passage's key, and its terms, each after a space.


class Term(NamedTuple):
    text: str
    root: str = ""  # With a root, it stands for the other terms that start so, and not for itself.


def add(scope: Scope, passages: Sequence[Indexed]) -> None:
    scope.db.run_many("INSERT INTO terms (rowid, words) VALUES (?, ?)", _rows(scope, passages))
    _count(scope, len(passages))


def remove(scope: Scope, passages: Sequence[Indexed]) -> None:
    """An index without content has to be told what it was given."""
    scope.db.run_many("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", _rows(scope, passages))
    _count(scope, -len(passages))


class Index(NamedTuple):
    """The index of some namespaces, for reading."""

    db: Database
    namespaces: Sequence[int]
    keys: range = range(1 << 62)

    def size(self) -> int:
        """In passages."""
        select = f"SELECT sum(passages) FROM term_totals WHERE namespace IN ({marks(self.namespaces)})"
        return self.db.value(select, *self.namespaces) or 0

    def frequency(self, term: Term, most: int) -> int:
        """How many passages hold the term, counting no further than `most`."""
        found = f"SELECT 1 FROM {self._matching} LIMIT ?"
        return int(self.db.value(f"SELECT count(*) FROM ({found})", self._any([term]), most))

    def holding(self, term: Term, beside: Sequence[Term] = (), most: int = -1) -> list[int]:
        """The keys of the passages that hold the term, and if given, any of those `beside` it. The newest first."""
        query = f"{self._any([term])} AND {self._any(beside)}" if beside else self._any([term])
        # One row of JSON crosses into Python several times faster than a row for each key.
        found = f"SELECT rowid AS key FROM {self._matching} ORDER BY rowid DESC LIMIT ?"
        keys: list[int] = json.loads(self.db.value(f"SELECT json_group_array(key) FROM ({found})", query, most))
        return keys

    @property
    def _matching(self) -> str:
        return f"terms WHERE terms MATCH ? AND rowid >= {self.keys.start} AND rowid < {self.keys.stop}"

    def _any(self, terms: Sequence[Term]) -> str:
        """Analysis leaves no quotation mark in a term, so none can end its quotes."""
        each = (
            f'("{n}_{root}"* NOT "{n}_{text}")' if root else f'"{n}_{text}"'
            for text, root in terms
            for n in self.namespaces
        )
        return f"({' OR '.join(each)})"


def _rows(scope: Scope, passages: Sequence[Indexed]) -> Iterable[Indexed]:
    return ((key, terms.replace(" ", f" {scope.n}_")) for key, terms in passages)


def _count(scope: Scope, change: int) -> None:
    scope.db.run(
        "INSERT INTO term_totals VALUES (?, ?) ON CONFLICT (namespace)"
        " DO UPDATE SET passages = term_totals.passages + excluded.passages",
        *(scope.n, change),
    )
