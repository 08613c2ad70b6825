"""Checkpoints: a session's place, kept with a reason."""

from foldmem.core.records import Checkpoint
from foldmem.core.text import ERASED, decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace

_SELECT = "SELECT id, session, turn, reason, at FROM checkpoints WHERE namespace = ?"


def add(namespace: OpenNamespace, checkpoint: Checkpoint) -> None:
    if namespace.db.run(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(namespace.row, *checkpoint[:3], encode(checkpoint.reason), to_micros(checkpoint.at)),
    ):
        changes.touch(namespace, "checkpoint", checkpoint.id)


def put(namespace: OpenNamespace, checkpoint: Checkpoint) -> None:
    namespace.db.run("DELETE FROM checkpoints WHERE namespace = ? AND id = ?", namespace.row, checkpoint.id)
    add(namespace, checkpoint)


def find(namespace: OpenNamespace, checkpoint_id: str) -> Checkpoint | None:
    return next(map(_checkpoint, namespace.db.rows(f"{_SELECT} AND id = ?", namespace.row, checkpoint_id)), None)


def listing(namespace: OpenNamespace, session: str | None = None) -> list[Checkpoint]:
    """Oldest first."""
    select = f"{_SELECT} AND session = coalesce(?, session) ORDER BY at, id"
    return list(map(_checkpoint, namespace.db.rows(select, namespace.row, session)))


def erase_reason(namespace: OpenNamespace, checkpoint: Checkpoint) -> None:
    put(namespace, checkpoint._replace(reason=ERASED))
    operations.record(namespace, "erase", "reasons", ids=[checkpoint.id])


def _checkpoint(row: Row) -> Checkpoint:
    return Checkpoint._make((*row[:3], decode(row[3]), from_micros(row[4])))
