"""Collecting garbage, and repairing a damaged store. Both work on the whole store, and neither changes a turn.

PostgreSQL's caches are rebuilt in place. A SQLite file's log is copied into a new store, which then takes its place.
"""

from contextlib import closing, suppress

from foldmem.conversation import lifecycle
from foldmem.conversation.placeholders import PLACEHOLDER_META
from foldmem.core.errors import StoreError
from foldmem.core.reports import Collected, Repaired
from foldmem.core.text import counted
from foldmem.machine.settings import Settings, store_path
from foldmem.recall import indexing, items
from foldmem.store import housekeeping, namespaces
from foldmem.store.connect import connect
from foldmem.store.database import READ_ONLY, WAIT_SECONDS, Database
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sqlite import replacement, salvage
from foldmem.store.sqlite.database import REPAIR_ADVICE, SQLite
from foldmem.worklog import update as worklog

_ATTEMPTS = 3
_RESTORE = "Restore an earlier backup or export."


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


def repair_store(settings: Settings) -> Repaired:
    """Repair the store that the settings name, even if it is too damaged to be opened."""
    try:
        db = connect(settings.url, read_only=settings.read_only)
    except StoreError as error:
        path = store_path(settings.url)
        if settings.read_only or not replacement.is_damage(error) or not replacement.is_foldmems(path):
            raise _without_circular_advice(error) from error.__cause__
        return _repair_unopenable(path, settings, problem=str(error.__cause__))
    with closing(db):
        return _repair(db, settings)


def repair(namespace: OpenNamespace) -> Repaired:
    """Back the store up, rebuild every cache and index from the log, and close abandoned sessions.

    Raise StoreError if the log is damaged.
    """
    return _repair(namespace.db, namespace.settings)


def _repair(db: Database, settings: Settings) -> Repaired:
    if db.read_only:
        raise StoreError(READ_ONLY)
    try:
        backup = db.housekeeping.back_up()
        problems = housekeeping.problems(db)
        turn_count = _repair_busy_file(db.path, settings) if db.path else _repair_in_place(db, settings, problems)
        return Repaired(backup, problems + _close_abandoned(db, settings), turn_count)
    except StoreError as error:
        raise _without_circular_advice(error) from error.__cause__


def _close_abandoned(db: Database, settings: Settings) -> list[str]:
    """End every namespace's abandoned sessions, and return a line about each."""
    closed = []
    with db.read():
        listing = namespaces.listing(db)
    for listed in listing:
        opened = OpenNamespace(db, listed.id, settings)
        with opened.write():
            for session in lifecycle.abandoned(opened):
                lifecycle.set_state(opened, session, "ended")
                closed.append(f"session {session.info.name} of {listed.name} had been left open and empty")
    return closed


def _repair_in_place(db: Database, settings: Settings, problems: list[str]) -> int:
    """Rebuild the caches in one transaction, and return how many turns the store has."""
    if problems:
        raise StoreError(f"the log itself is damaged ({problems[0]}), and nothing was removed from it. {_RESTORE}")
    from foldmem.store.postgres.housekeeping import empty_caches

    with db.write(alone=True):
        empty_caches(db)
        turn_count = _fill_caches(db, settings)
    db.housekeeping.compact()
    return turn_count


def _repair_busy_file(path: str, settings: Settings) -> int:
    """Repair the file, starting again if another process gets a write in before the new store takes its place."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(replacement.WrittenMeanwhile):
            return _repair_file(path, settings)
    return _repair_file(path, settings)


def _repair_file(path: str, settings: Settings) -> int:
    """Replace the file's content with a rebuilt store, and return how many turns that has. Writers wait meanwhile."""
    with (
        closing(SQLite(path, WAIT_SECONDS)) as old,
        closing(SQLite(path, WAIT_SECONDS)) as watcher,
        replacement.scratch_store(path) as new,
    ):
        with watcher.write():
            changes_seen = replacement.change_count(watcher)
            turn_count = _rebuild(path, old.connection, new, settings)
        replacement.overwrite(old, new, watcher, changes_seen)
    return turn_count


def _repair_unopenable(path: str, settings: Settings, problem: str) -> Repaired:
    """Rebuild a file that is cut short, or whose schema is damaged. No other process can be using such a file."""
    try:
        backup = replacement.back_up_bytes(path)
        with replacement.padded_copy(path) as old, replacement.scratch_store(path) as new:
            turn_count = _rebuild(path, old, new, settings)
            replacement.discard_journals(path)
            replacement.keep(new, path)
    except OSError as error:
        raise StoreError(f"{path} cannot be copied ({error.strerror}). Make room beside it, and try again.") from error
    return Repaired(backup, [problem], turn_count)


def _rebuild(path: str, old: salvage.Source, new: SQLite, settings: Settings) -> int:
    """Fill a new store from an old one's log, and return how many turns it has.

    If some of the log cannot be read, the new store is kept beside the old one, and StoreError says so.
    """
    with new.write():
        losses = salvage.copy_log(old, new, PLACEHOLDER_META)
        turn_count = _fill_caches(new, settings)
    if not losses:
        return turn_count
    salvaged = f"{new.path}-salvaged"
    replacement.keep(new, salvaged)
    raise StoreError(
        f"the log itself is damaged (some of these are lost: {', '.join(losses)}), and nothing was removed from it.\n"
        f"What could be read, {counted(turn_count, 'turn')} among it, is now a store of its own: {salvaged}\n"
        f"{_RESTORE} Or stop foldmem, move {path} and its -wal and -shm files away, and give that store its name."
    )


def _fill_caches(db: Database, settings: Settings) -> int:
    """Fill the empty caches of every namespace, and return how many turns the store has."""
    listing = namespaces.listing(db)
    for listed in listing:
        opened = OpenNamespace(db, listed.id, settings)
        indexing.add(opened, items.all_refs(opened))
        worklog.complete(opened)
    return sum(listed.turns for listed in listing)


def _without_circular_advice(error: StoreError) -> StoreError:
    return StoreError(str(error).replace(REPAIR_ADVICE, _RESTORE))
