"""Measuring the store, dropping its garbage and checking its integrity."""

from foldmem.store import records
from foldmem.store.database import BLOBS, Database
from foldmem.store.layouts import PREFIXES_KEY
from foldmem.store.open_namespace import OpenNamespace

_UNUSED_BLOBS = "blobs WHERE NOT EXISTS (SELECT 1 FROM attachments WHERE attachments.hash = blobs.hash)"
# The record of a session's prefixes stays, since it cannot be made again.
_IDLE_LAYOUTS = f"layouts WHERE budget != {PREFIXES_KEY} AND session IN (SELECT n FROM sessions WHERE state != 'open')"

_COUNTS = {
    "sessions": "SELECT count(*) FROM sessions WHERE namespace = ? AND state != 'erased'",
    "turns": "SELECT count(*) FROM turns WHERE namespace = ?",
    "tokens": "SELECT coalesce(sum(tokens), 0) FROM turns WHERE namespace = ?",
    "removed": "SELECT count(removal) FROM turns WHERE namespace = ?",
    "pins": "SELECT count(*) FROM pins WHERE namespace = ? AND active",
    "notes": "SELECT count(*) FROM notes WHERE namespace = ?",
    "facts": "SELECT count(*) FROM records WHERE namespace = ? AND type = 'fact' AND live",
    "waiting_tickets": "SELECT count(*) FROM records WHERE namespace = ? AND type = 'ticket' AND live",
    "checkpoints": "SELECT count(*) FROM checkpoints WHERE namespace = ?",
}


def sizes(db: Database) -> dict[str, int]:
    """Return the whole store's sizes in bytes, under the keys `database`, `journal`, `free` and `attachments`."""
    found = db.housekeeping.sizes()
    found["attachments"] = db.value("SELECT coalesce(sum(length(data)), 0) FROM blobs")
    return found


def namespace_counts(namespace: OpenNamespace) -> dict[str, int]:
    """Return how many sessions, turns, notes and so on the namespace has."""
    counts = {name: namespace.db.value(select, namespace.row) for name, select in _COUNTS.items()}
    counts["facts"] -= sum(skill.live for skill in records.skills(namespace))  # Skills are stored as facts.
    return counts


def count_unused_blobs(db: Database) -> int:
    """Return how many stored attachments no turn refers to."""
    return int(db.value(f"SELECT count(*) FROM {_UNUSED_BLOBS}"))


def drop_unused_blobs(db: Database) -> None:
    """Delete the stored attachments that no turn refers to."""
    db.exclude_writers(BLOBS)
    db.run(f"DELETE FROM {_UNUSED_BLOBS}")


def count_idle_layouts(db: Database) -> int:
    """Return how many cached windows belong to sessions that are no longer open."""
    return int(db.value(f"SELECT count(*) FROM {_IDLE_LAYOUTS}"))


def drop_idle_layouts(db: Database) -> None:
    """Delete the cached windows of the sessions that are no longer open."""
    db.run(f"DELETE FROM {_IDLE_LAYOUTS}")


def problems(db: Database) -> list[str]:
    """Return the faults that the database finds in itself or, if it finds none, whether turns have lost their text."""
    with db.guarded():
        damage = db.housekeeping.damage()
    if damage:
        return damage
    with db.read():
        without_text = db.value("SELECT count(*) FROM turns WHERE NOT EXISTS (SELECT 1 FROM bodies WHERE turn = n)")
    if without_text:
        return [f"{without_text} turns have no text"]
    return []
