"""The inverted index: which passages hold which terms. It keeps no text, and knows nothing of ranking.

Each term is stored under its namespace's number, so a small namespace costs the same in a big store.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from foldmem.store.database import Database, marks
from foldmem.store.open_namespace import OpenNamespace

Indexed = tuple[int, str]  # A passage's key, and its terms, each after a space.


class Term(NamedTuple):
    text: str
    root: str = ""  # With a root, it stands for the other terms that start so, and not for itself.


Wanted = Sequence[Sequence[Term]]  # Any term of each group.


class Postings(Protocol):
    """A database's own full-text index. Analysis leaves no quotation mark or backslash in a term."""

    def create(self, db: Database) -> None: ...

    def add(self, db: Database, passages: Iterable[Indexed]) -> None: ...

    def remove(self, db: Database, passages: Iterable[Indexed]) -> None: ...

    def count(self, db: Database, wanted: Wanted, keys: range, most: int) -> int: ...

    def newest(self, db: Database, wanted: Wanted, keys: range, most: int) -> list[int]: ...


def add(namespace: OpenNamespace, passages: Sequence[Indexed]) -> None:
    namespace.db.postings.add(namespace.db, _rows(namespace, passages))
    _count(namespace, len(passages))


def remove(namespace: OpenNamespace, passages: Sequence[Indexed]) -> None:
    namespace.db.postings.remove(namespace.db, _rows(namespace, passages))
    _count(namespace, -len(passages))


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
        return self.db.postings.count(self.db, [self._stored([term])], self.keys, most)

    def holding(self, term: Term, beside: Sequence[Term] = (), most: int = -1) -> list[int]:
        """The keys of the passages that hold the term, and if given, any of those `beside` it. The newest first."""
        wanted = [self._stored(group) for group in ([term], beside) if group]
        return self.db.postings.newest(self.db, wanted, self.keys, most if most >= 0 else 1 << 62)

    def _stored(self, terms: Sequence[Term]) -> list[Term]:
        return [Term(f"{n}_{text}", root and f"{n}_{root}") for text, root in terms for n in self.namespaces]


def _rows(namespace: OpenNamespace, passages: Sequence[Indexed]) -> Iterable[Indexed]:
    return ((key, terms.replace(" ", f" {namespace.row}_")) for key, terms in passages)


def _count(namespace: OpenNamespace, change: int) -> None:
    namespace.db.run(
        "INSERT INTO term_totals VALUES (?, ?) ON CONFLICT (namespace)"
        " DO UPDATE SET passages = term_totals.passages + excluded.passages",
        *(namespace.row, change),
    )
