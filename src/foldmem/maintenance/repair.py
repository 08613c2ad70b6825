"""Collecting garbage and repairing. Both touch caches only, never the log."""

from foldmem.core.errors import StoreError
from foldmem.core.reports import Collected, Repaired
from foldmem.recall import indexing, items
from foldmem.store import namespaces, upkeep
from foldmem.store.database import Database
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.schema import create_caches


def collect(db: Database, dry_run: bool) -> Collected:
    with db.read():
        (attachments, idle), before = upkeep.garbage(db), upkeep.sizes(db)
    if dry_run:
        return Collected(attachments, idle, before["free"])
    with db.write():
        upkeep.drop_idle_layouts(db)
        upkeep.drop_unused_blobs(db)
    db.housekeeping.compact()
    with db.read():
        return Collected(attachments, idle, max(0, before["database"] - upkeep.sizes(db)["database"]))


def repair(namespace: OpenNamespace) -> Repaired:
    db = namespace.db
    keeping = db.housekeeping
    backup, problems = keeping.back_up(), upkeep.problems(db)
    try:
        with db.write():
            before = keeping.log_counts()
            keeping.drop_caches()
            create_caches(db)
            for listed in namespaces.listing(db):
                other = namespace.other(listed.id)
                indexing.add(other, items.every(other))
            if keeping.log_counts() != before:
                raise StoreError("the log's counts changed")
        keeping.compact()
        remaining = upkeep.problems(db)
    except (StoreError, ValueError) as error:  # Damaged text fails to decode.
        remaining = problems or [str(error.__cause__ or error)]
    if remaining:
        raise StoreError(
            f"the log itself is damaged ({remaining[0].splitlines()[-1]}), and nothing was removed from it. "
            f"Restore an earlier backup or export{f', or try: sqlite3 {backup} .recover' if backup else '.'}"
        )
    return Repaired(backup, problems, before["turns"])
