"""The inverted index: which passages hold which terms. It keeps no text, and knows nothing of ranking.

Each term is stored under its namespace's number, so a small namespace costs the same in a big store.
"""

import json
from collections.abc import Iterable, Sequence

from foldmem.store.scope import Scope

Indexed = tuple[int, Sequence[str]]  # A passage's key and its terms.


def add(scope: Scope, passages: Sequence[Indexed]) -> None:
    scope.db.run_many("INSERT INTO terms (rowid, words) VALUES (?, ?)", _rows(scope, passages))
    _count(scope, passages, +1)


def remove(scope: Scope, passages: Sequence[Indexed]) -> None:
    """An index without content has to be told what it was given."""
    scope.db.run_many("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", _rows(scope, passages))
    _count(scope, passages, -1)


def totals(scope: Scope) -> tuple[int, int]:
    """How many passages the namespace has, and how many terms they have in all."""
    return scope.db.row("SELECT passages, length FROM term_totals WHERE namespace = ?", scope.n) or (0, 0)


def holding(scope: Scope, terms: Sequence[str], most: int = -1) -> list[int]:
    """The keys of the passages that hold all of these terms, the newest first."""
    query = " ".join(f'"{scope.n}_{term}"' for term in terms)
    # One row of JSON crosses into Python several times faster than a row for each key.
    found = "SELECT rowid AS key FROM terms WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?"
    keys: list[int] = json.loads(scope.db.value(f"SELECT json_group_array(key) FROM ({found})", query, most))
    return keys


def _rows(scope: Scope, passages: Sequence[Indexed]) -> Iterable[tuple[int, str]]:
    return ((key, f" {scope.n}_".join(["", *terms])) for key, terms in passages)


def _count(scope: Scope, passages: Sequence[Indexed], sign: int) -> None:
    scope.db.run(
        "INSERT INTO term_totals VALUES (?, ?, ?) ON CONFLICT (namespace) DO UPDATE"
        " SET passages = term_totals.passages + excluded.passages, length = term_totals.length + excluded.length",
        *(scope.n, sign * len(passages), sign * sum(len(terms) for _, terms in passages)),
    )
