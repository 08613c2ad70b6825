"""Collecting garbage, and repairing a damaged store. Both work on the whole store, and neither changes the log."""

from foldmem.core.errors import StoreError
from foldmem.core.reports import Collected, Repaired
from foldmem.recall import indexing, items
from foldmem.store import housekeeping, namespaces
from foldmem.store.database import Database
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.schema import create_caches
from foldmem.worklog import update as worklog


def collect_garbage(db: Database, dry_run: bool) -> Collected:
    """Drop unused attachments and the cached windows of ended sessions, and give free space back to the system."""
    with db.read():
        attachments = housekeeping.count_unused_blobs(db)
        windows = housekeeping.count_idle_layouts(db)
        sizes_before = housekeeping.sizes(db)
    if dry_run:
        return Collected(attachments, windows, bytes_freed=sizes_before["free"])

    with db.write(alone=True):
        housekeeping.drop_idle_layouts(db)
        housekeeping.drop_unused_blobs(db)
    db.housekeeping.compact()
    with db.read():
        shrunk_by = sizes_before["database"] - housekeeping.sizes(db)["database"]
    return Collected(attachments, windows, bytes_freed=max(0, shrunk_by))


def repair(namespace: OpenNamespace) -> Repaired:
    """Back the store up, and rebuild every cache and index from the log. Raise StoreError if the log is damaged."""
    db = namespace.db
    backup = db.housekeeping.back_up()
    problems = housekeeping.problems(db)
    try:
        turn_count = _rebuild_caches(namespace)
        db.housekeeping.compact()
        remaining = housekeeping.problems(db)
    except (StoreError, ValueError) as error:  # Damaged text fails to decode, with a ValueError.
        remaining = problems or [str(error.__cause__ or error)]
    if remaining:
        raise _damaged_log_error(remaining[0], backup)
    return Repaired(backup, problems, turn_count)


def _rebuild_caches(namespace: OpenNamespace) -> int:
    """Rebuild the caches of every namespace in one transaction, and return how many turns the store has."""
    db = namespace.db
    with db.write(alone=True):
        counts_before = db.housekeeping.log_counts()
        db.housekeeping.drop_caches()
        create_caches(db)
        for listed in namespaces.listing(db):
            opened = namespace.other(listed.id)
            indexing.add(opened, items.all_refs(opened))
            worklog.complete(opened)
        if db.housekeeping.log_counts() != counts_before:
            raise StoreError("the log's counts changed")
    return counts_before["turns"]


def _damaged_log_error(problem: str, backup: str | None) -> StoreError:
    cause = problem.splitlines()[-1]
    remedy = "Restore an earlier backup or export."
    if backup:
        remedy = f"Restore an earlier backup or export, or try: sqlite3 {backup} .recover"
    return StoreError(f"the log itself is damaged ({cause}), and nothing was removed from it. {remedy}")
