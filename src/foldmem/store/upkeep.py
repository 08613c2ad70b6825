"""Care of the store: counts, garbage and integrity here, and what each database does in its own way."""

from typing import Protocol

from foldmem.store.database import BLOBS, Database
from foldmem.store.open_namespace import OpenNamespace

_UNUSED_BLOBS = "blobs WHERE NOT EXISTS (SELECT 1 FROM attachments WHERE attachments.hash = blobs.hash)"
_IDLE_LAYOUTS = "layouts WHERE session IN (SELECT n FROM sessions WHERE state != 'open')"


class Housekeeping(Protocol):
    def sizes(self) -> dict[str, int]:
        """In bytes: at least `database`, `journal` and `free`."""

    def compact(self) -> None:
        """Give back free space. Not inside a transaction."""

    def scrub(self) -> list[str]:
        """Leave no trace of what was deleted, and return where one may remain. Not inside a transaction."""

    def backups(self) -> list[str]: ...

    def back_up(self) -> str | None:
        """Returns where to, or None if that is the administrator's job."""

    def damage(self) -> list[str]: ...

    def log_counts(self) -> dict[str, int]: ...

    def drop_caches(self) -> None:
        """And rebuild the log's own indexes."""


def sizes(db: Database) -> dict[str, int]:
    return db.housekeeping.sizes() | {"attachments": db.value("SELECT coalesce(sum(length(data)), 0) FROM blobs")}


def namespace_counts(namespace: OpenNamespace) -> dict[str, int]:
    counted = {
        "sessions": "count(*) FROM sessions WHERE state != 'erased' AND",
        "turns": "count(*) FROM turns WHERE",
        "tokens": "coalesce(sum(tokens), 0) FROM turns WHERE",
        "removed": "count(removal) FROM turns WHERE",
        "pins": "count(*) FROM pins WHERE active AND",
        "notes": "count(*) FROM notes WHERE",
        "facts": "count(*) FROM records WHERE type = 'fact' AND live AND",
        "waiting_tickets": "count(*) FROM records WHERE type = 'ticket' AND live AND",
        "checkpoints": "count(*) FROM checkpoints WHERE",
    }
    return {name: namespace.db.value(f"SELECT {sql} namespace = ?", namespace.row) for name, sql in counted.items()}


def garbage(db: Database) -> tuple[int, int]:
    """How many attachments no turn refers to, and how many layouts belong to sessions that have ended."""
    return db.value(f"SELECT count(*) FROM {_UNUSED_BLOBS}"), db.value(f"SELECT count(*) FROM {_IDLE_LAYOUTS}")


def drop_unused_blobs(db: Database) -> None:
    db.exclude_writers(BLOBS)
    db.run(f"DELETE FROM {_UNUSED_BLOBS}")


def drop_idle_layouts(db: Database) -> None:
    db.run(f"DELETE FROM {_IDLE_LAYOUTS}")


def problems(db: Database) -> list[str]:
    """What the database finds wrong with itself, and turns that have lost their text."""
    with db.explained():
        if found := db.housekeeping.damage():
            return found
    with db.read():
        textless = db.value("SELECT count(*) FROM turns WHERE NOT EXISTS (SELECT 1 FROM bodies WHERE turn = n)")
    return [f"{textless} turns have no text"] if textless else []
