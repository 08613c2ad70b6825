"""Checkpoints: a session's place, kept with a reason."""

from foldmem.core.records import Checkpoint
from foldmem.core.text import ERASED, decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.database import Row
from foldmem.store.open_namespace import Scope

_SELECT = "SELECT id, session, turn, reason, at FROM checkpoints WHERE namespace = ?"


def add(scope: Scope, checkpoint: Checkpoint) -> None:
    if scope.db.run(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(scope.n, *checkpoint[:3], encode(checkpoint.reason), to_micros(checkpoint.at)),
    ):
        changes.touch(scope, "checkpoint", checkpoint.id)


def put(scope: Scope, checkpoint: Checkpoint) -> None:
    scope.db.run("DELETE FROM checkpoints WHERE namespace = ? AND id = ?", scope.n, checkpoint.id)
    add(scope, checkpoint)


def find(scope: Scope, checkpoint_id: str) -> Checkpoint | None:
    return next(map(_checkpoint, scope.db.rows(f"{_SELECT} AND id = ?", scope.n, checkpoint_id)), None)


def listing(scope: Scope, session: str | None = None) -> list[Checkpoint]:
    """Oldest first."""
    select = f"{_SELECT} AND session = coalesce(?, session) ORDER BY at, id"
    return list(map(_checkpoint, scope.db.rows(select, scope.n, session)))


def erase_reason(scope: Scope, checkpoint: Checkpoint) -> None:
    put(scope, checkpoint._replace(reason=ERASED))
    operations.record(scope, "erase", "reasons", ids=[checkpoint.id])


def _checkpoint(row: Row) -> Checkpoint:
    return Checkpoint._make((*row[:3], decode(row[3]), from_micros(row[4])))
