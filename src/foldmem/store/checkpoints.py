"""Checkpoints: a session's place, kept with a reason."""

from foldmem.core.records import Checkpoint
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store.scope import Scope


def add(scope: Scope, checkpoint: Checkpoint) -> None:
    scope.db.run(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(scope.n, *checkpoint[:3], encode(checkpoint.reason), to_micros(checkpoint.at)),
    )


def listing(scope: Scope, session: str | None = None) -> list[Checkpoint]:
    """Oldest first."""
    rows = scope.db.rows(
        "SELECT id, session, turn, reason, at FROM checkpoints"
        " WHERE namespace = ? AND session = coalesce(?, session) ORDER BY at, id",
        *(scope.n, session),
    )
    return [Checkpoint._make((*row[:3], decode(row[3]), from_micros(row[4]))) for row in rows]


def set_reason(scope: Scope, checkpoint_id: str, reason: str) -> None:
    scope.db.run(
        "UPDATE checkpoints SET reason = ? WHERE namespace = ? AND id = ?", encode(reason), scope.n, checkpoint_id
    )
