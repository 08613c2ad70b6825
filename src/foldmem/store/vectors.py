"""Storing the embeddings of passages, under the passages' keys.

They are a cache. A passage has at most one, from whichever model embedded it last.
"""

from collections.abc import Iterable, Iterator, Sequence

from foldmem.store.database import Database, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

_BATCH = 10_000


def exist(db: Database, namespaces: Sequence[int], model: str) -> bool:
    """Return whether any of the namespaces with these row ids has an embedding from this model."""
    select = f"SELECT 1 FROM vectors WHERE namespace IN ({sql_placeholders(namespaces)}) AND model = ? LIMIT 1"
    return db.row(select, *namespaces, model) is not None


def keys(namespace: OpenNamespace, model: str) -> list[int]:
    """Return the keys of the passages that have an embedding from this model."""
    return namespace.db.column("SELECT key FROM vectors WHERE namespace = ? AND model = ?", namespace.row, model)


def put(namespace: OpenNamespace, model: str, embeddings: Iterable[tuple[int, bytes]]) -> None:
    """Store pairs of a passage's key and its embedding, replacing any embedding that the passage had."""
    upsert = """
        INSERT INTO vectors (key, namespace, model, vector) VALUES (?, ?, ?, ?)
        ON CONFLICT (key) DO UPDATE SET model = excluded.model, vector = excluded.vector
    """
    namespace.db.run_many(upsert, ((key, namespace.row, model, vector) for key, vector in embeddings))


def remove(db: Database, key_ranges: Iterable[range]) -> None:
    """Delete the embeddings whose keys are in any of these ranges."""
    bounds = [(key_range.start, key_range.stop) for key_range in key_ranges]
    db.run_many("DELETE FROM vectors WHERE key >= ? AND key < ?", bounds)


def batches(db: Database, namespaces: Sequence[int], model: str) -> Iterator[list[tuple[int, bytes]]]:
    """Yield all of these namespaces' embeddings from this model, in lists of (key, embedding)."""
    select = f"""
        SELECT key, vector FROM vectors
        WHERE namespace = ? AND model = ? AND key > ?
        ORDER BY key
        LIMIT {_BATCH}
    """
    for namespace_row in namespaces:
        last_key = -1
        while batch := db.rows(select, namespace_row, model, last_key):
            yield batch
            last_key, _ = batch[-1]
