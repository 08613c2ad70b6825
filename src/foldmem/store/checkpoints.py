"""Storing checkpoints: saved points in a session, each with a reason."""

from foldmem.core.records import Checkpoint
from foldmem.core.text import ERASED, decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace

_SELECT = "SELECT id, session, turn, reason, at FROM checkpoints WHERE namespace = ?"


def add(namespace: OpenNamespace, checkpoint: Checkpoint) -> None:
    """Store a checkpoint, unless one with its id is there already."""
    added = namespace.db.run(
        """
        INSERT INTO checkpoints (namespace, id, session, turn, reason, at) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT DO NOTHING
        """,
        namespace.row,
        checkpoint.id,
        checkpoint.session,
        checkpoint.turn,
        encode(checkpoint.reason),
        to_micros(checkpoint.at),
    )
    if added:
        changes.touch(namespace, "checkpoint", checkpoint.id)


def put(namespace: OpenNamespace, checkpoint: Checkpoint) -> None:
    """Store a checkpoint, replacing any with the same id."""
    namespace.db.run("DELETE FROM checkpoints WHERE namespace = ? AND id = ?", namespace.row, checkpoint.id)
    add(namespace, checkpoint)


def find(namespace: OpenNamespace, checkpoint_id: str) -> Checkpoint | None:
    """Return the checkpoint with this id, or None."""
    found = namespace.db.row(f"{_SELECT} AND id = ?", namespace.row, checkpoint_id)
    return _checkpoint(found) if found else None


def listing(namespace: OpenNamespace, session: str | None = None) -> list[Checkpoint]:
    """Return the checkpoints of the session with this name, or of all sessions, oldest first."""
    found = namespace.db.rows(f"{_SELECT} AND session = coalesce(?, session) ORDER BY at, id", namespace.row, session)
    return [_checkpoint(columns) for columns in found]


def erase_reason(namespace: OpenNamespace, checkpoint: Checkpoint) -> None:
    """Erase a checkpoint's reason, and record an operation so that other stores erase it too."""
    put(namespace, checkpoint._replace(reason=ERASED))
    operations.record(namespace, "erase", "reasons", ids=[checkpoint.id])


def _checkpoint(columns: Row) -> Checkpoint:
    checkpoint_id, session, turn, reason, at = columns
    return Checkpoint(checkpoint_id, session, turn, decode(reason), from_micros(at))
