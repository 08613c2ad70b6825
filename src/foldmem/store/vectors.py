"""Embeddings of passages, by the passages' keys. They are a cache, and belong to one model."""

from collections.abc import Iterable, Iterator, Sequence

from foldmem.store.database import Database, marks
from foldmem.store.open_namespace import OpenNamespace


def exist(db: Database, namespaces: Sequence[int], model: str) -> bool:
    select = f"SELECT 1 FROM vectors WHERE namespace IN ({marks(namespaces)}) AND model = ? LIMIT 1"
    return bool(db.row(select, *namespaces, model))


def keys(namespace: OpenNamespace, model: str) -> list[int]:
    return namespace.db.column("SELECT key FROM vectors WHERE namespace = ? AND model = ?", namespace.row, model)


def put(namespace: OpenNamespace, model: str, found: Iterable[tuple[int, bytes]]) -> None:
    namespace.db.run_many(
        "INSERT INTO vectors VALUES (?, ?, ?, ?) ON CONFLICT (key)"
        " DO UPDATE SET model = excluded.model, vector = excluded.vector",
        ((key, namespace.row, model, vector) for key, vector in found),
    )


def remove(db: Database, spans: Iterable[range]) -> None:
    db.run_many("DELETE FROM vectors WHERE key >= ? AND key < ?", ((span.start, span.stop) for span in spans))


def batches(db: Database, namespaces: Sequence[int], model: str) -> Iterator[list[tuple[int, bytes]]]:
    select = "SELECT key, vector FROM vectors WHERE namespace = ? AND model = ? AND key > ? ORDER BY key LIMIT 10000"
    for n in namespaces:
        last = -1
        while batch := db.rows(select, n, model, last):
            yield batch
            last = batch[-1][0]
