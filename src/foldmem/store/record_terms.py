"""An index of tickets and facts by the curator's terms, so that judging one need not read all the others.

A term is stored as a number, and its text is not kept. The index follows the namespace's stream of changes, and
knows how far it has got.
"""

from collections.abc import Collection, Iterable

from foldmem.store.open_namespace import OpenNamespace


def behind(namespace: OpenNamespace, rules: int, limit: int) -> list[tuple[int, int]]:
    """Return the first records that have changed since these `rules` indexed them, as (serial, row id)."""
    indexed = "SELECT serial FROM record_terms_progress WHERE namespace = ? AND rules = ?"
    serial = namespace.db.value(indexed, namespace.row, rules) or 0
    select = """
        SELECT serial, (SELECT n FROM records WHERE namespace = changes.namespace AND id = subject)
        FROM changes
        WHERE namespace = ? AND serial > ? AND kind || '' = 'record'  -- So written, it goes by the serial's index.
        ORDER BY serial
        LIMIT ?
    """
    return namespace.db.rows(select, namespace.row, serial, limit)


def mark_indexed(namespace: OpenNamespace, rules: int, serial: int) -> None:
    """Record that the changes up to this one are indexed."""
    upsert = """
        INSERT INTO record_terms_progress (namespace, rules, serial) VALUES (?, ?, ?)
        ON CONFLICT (namespace) DO UPDATE SET rules = excluded.rules, serial = excluded.serial
    """
    namespace.db.run(upsert, namespace.row, rules, serial)


def replace(namespace: OpenNamespace, terms_by_row: dict[int, Collection[int]]) -> None:
    """Give these records these terms, in place of those that they had."""
    drop(namespace, terms_by_row)
    entries = [(namespace.row, term, row) for row, terms in terms_by_row.items() for term in terms]
    namespace.db.run_many("INSERT INTO record_terms (namespace, term, record) VALUES (?, ?, ?)", entries)


def drop(namespace: OpenNamespace, rows: Iterable[int]) -> None:
    """Take the records with these row ids out of the index."""
    namespace.db.run_many("DELETE FROM record_terms WHERE record = ?", [(row,) for row in rows])


def rows_with(namespace: OpenNamespace, term: int, limit: int) -> list[int]:
    """Return the row ids of up to `limit` records that have the term, the newest first."""
    select = "SELECT record FROM record_terms WHERE namespace = ? AND term = ? ORDER BY record DESC LIMIT ?"
    return namespace.db.column(select, namespace.row, term, limit)
