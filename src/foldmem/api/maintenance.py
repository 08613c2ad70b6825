"""Moving records in and out, and looking after the store."""

import os
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Literal, TextIO

from foldmem.api.base import Path
from foldmem.api.sync import Syncing
from foldmem.core.errors import BadInput
from foldmem.core.progress import Progress
from foldmem.core.text import checked_name, quoted
from foldmem.core.times import now
from foldmem.store import namespaces

if TYPE_CHECKING:
    from foldmem.core.reports import Collected, Imported, Namespace, Removed, Repaired


class Upkeep(Syncing):
    def ingest(self, *sources: Path, session: str | None = None, progress: Progress | None = None) -> "Imported":
        """Import files or folders. `session` is for turns that name none. Twice is the same as once."""
        from foldmem.transfer.import_files import ingest

        return ingest(self._namespace, [os.fspath(source) for source in sources], session, progress)

    def export(
        self, to: Path | TextIO, *, session: str | None = None, format: Literal["jsonl", "markdown"] = "jsonl"
    ) -> None:
        """Write the namespace, or one session, to a path or an open file."""
        from foldmem.transfer.export import export

        export(self._namespace, os.fspath(to) if isinstance(to, os.PathLike) else to, session, format)

    def erase(
        self,
        handle: str | None = None,
        *,
        session: str | None = None,
        matching: str | None = None,
        dry_run: bool = False,
    ) -> "Removed":
        """Remove text for good: a turn or a fold, a session, or whatever holds some text."""
        from foldmem.maintenance import erase

        choices = (erase.of_handle, handle), (erase.of_session, session), (erase.of_text, matching)
        given = [partial(planner, self._namespace, value) for planner, value in choices if value is not None]
        if len(given) != 1:
            raise BadInput("say what to erase in one way: by handle, by session or by matching text.")
        removed = erase.carry_out(self._namespace, given[0], "erased", dry_run)
        if not self._namespace.is_confined:
            from foldmem.sync.peers import after_erasure

            removed.copies.extend(after_erasure(self._namespace, dry_run))
        return removed

    def prune(self, keep_days: float, *, dry_run: bool = False) -> "Removed":
        """Remove the text of older turns, except those that pins and facts cite."""
        from foldmem.maintenance import erase

        if not keep_days >= 0:
            raise BadInput(f"cannot keep {quoted(keep_days)} days. Use 0 or more.")
        before = now() - timedelta(min(keep_days, 500_000))
        return erase.carry_out(self._namespace, partial(erase.of_age, self._namespace, before), "pruned", dry_run)

    def gc(self, *, dry_run: bool = False) -> "Collected":
        """Drop idle caches and give free space back, in the whole store."""
        from foldmem.maintenance.repair import collect

        return collect(self._namespace.db, dry_run)

    def repair(self) -> "Repaired":
        """Back up the whole store, check it, and rebuild every index from the log."""
        from foldmem.maintenance.repair import repair

        return repair(self._namespace)

    def namespaces(self) -> "list[Namespace]":
        with self._namespace.db.read():
            visible = self._namespace.visible().values()
            return [each for each in namespaces.listing(self._namespace.db) if each.name in visible]

    def merge(self, namespace: str) -> "Imported":
        """Move everything from another namespace into this one. Its name and its folders lead here afterwards."""
        from foldmem.transfer.namespaces import merge

        return merge(self._namespace.other(checked_name(namespace, "namespace")), self._namespace)
