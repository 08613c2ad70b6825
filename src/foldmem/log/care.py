"""Collecting garbage and repairing. Both touch caches only, never the log."""

from foldmem.core.errors import StoreError
from foldmem.core.reports import Collected, Repaired
from foldmem.recall import indexing, items
from foldmem.store import namespaces, upkeep
from foldmem.store.database import Database
from foldmem.store.scope import Scope


def collect(db: Database, dry_run: bool) -> Collected:
    with db.read():
        (attachments, idle), before = upkeep.garbage(db), upkeep.sizes(db)
    if dry_run:
        return Collected(attachments, idle, before["free"])
    with db.write():
        upkeep.drop_idle_layouts(db)
    upkeep.compact(db)
    with db.read():
        return Collected(attachments, idle, max(0, before["database"] - upkeep.sizes(db)["database"]))


def repair(db: Database) -> Repaired:
    backup = upkeep.back_up(db)
    with db.explained():
        problems = upkeep.problems(db)
    try:
        with db.write():
            before = upkeep.log_counts(db)
            upkeep.reset_caches(db)
            for namespace in namespaces.listing(db):
                scope = Scope(db, namespace.id)
                indexing.add(scope, items.every(scope))
            if upkeep.log_counts(db) != before:
                raise StoreError("the log's counts changed")
        upkeep.compact(db)
        with db.explained():
            remaining = upkeep.problems(db)
    except (StoreError, ValueError) as error:  # Damaged text fails to decode.
        remaining = problems or [str(error.__cause__ or error)]
    if remaining:
        raise StoreError(
            f"the log itself is damaged ({remaining[0].splitlines()[-1]}), and nothing was removed from it. "
            f"Restore an earlier backup or export, or try: sqlite3 {backup} .recover"
        )
    return Repaired(backup, problems, before["turns"])
