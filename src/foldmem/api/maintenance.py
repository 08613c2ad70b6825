"""The methods of `Memory` for looking after the store: erasing, pruning, collecting garbage and repairing."""

from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from foldmem.api.base import MemoryBase, user_namespace
from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.core.times import now
from foldmem.store import namespaces
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.core.reports import Collected, Namespace, Removed, Repaired

_MAX_DAYS = 500_000  # Much further back is before the year 1, which a datetime cannot hold.


class MaintenanceMethods(MemoryBase):
    """Removing text, and keeping the store sound."""

    def erase(
        self,
        handle: str | None = None,
        *,
        session: str | None = None,
        matching: str | None = None,
        user: str | None = None,
        dry_run: bool = False,
    ) -> "Removed":
        """Remove text for good, with all that was derived from it, and report the copies that are out of reach.

        Give one of: the `handle` or id of a turn, fold, note or fact; a `session`; text that is `matching`;
        or a `user` of this app, for all that is kept about them.
        """
        from foldmem.maintenance import erase

        if user is not None and handle is None and session is None and matching is None:
            return self._erase_user(user, dry_run)
        if handle:
            handle = self._whole_id(handle)
        choices = [(erase.plan_for_handle, handle), (erase.plan_for_session, session), (erase.plan_for_text, matching)]
        planners = [partial(plan, self._namespace, given) for plan, given in choices if given is not None]
        if len(planners) != 1 or user is not None:
            raise BadInput("say what to erase in one way: by handle, by session, by matching text or by user.")
        removed = erase.carry_out(self._namespace, planners[0], "erased", dry_run)
        if not self._namespace.is_confined:
            from foldmem.sync.erased_copies import after_erasure

            removed.copies.extend(after_erasure(self._namespace, dry_run))
        return removed

    def erase_secrets(self, *, all_namespaces: bool = False, dry_run: bool = False) -> "Removed":
        """Redact the secrets that are already stored, by today's rules. The text around them stays, and so do all ids.

        The report's `copies` include each file of a host that holds a secret. Those files are never changed.
        """
        from foldmem.maintenance import erase_secrets
        from foldmem.readers import registry
        from foldmem.sync.erased_copies import after_erasure

        own = self._namespace
        if own.is_confined:
            raise BadInput("a server's client cannot redact its store. Run there: foldmem erase --secrets")
        with own.read():
            names = list(own.visible_namespaces().values()) if all_namespaces else []
        redacting = own.with_settings(own.settings._replace(redact=True))
        chosen = [redacting.other(name) for name in names] or [redacting]

        removed = erase_secrets.redact_stored(chosen, dry_run)
        for namespace in chosen:
            places = after_erasure(namespace, dry_run, remedy="foldmem erase --secrets")
            if removed.turns or removed.others:
                removed.copies.extend(place for place in places if place not in removed.copies)
        hosts_files = registry.history() if all_namespaces else []
        removed.copies.extend(erase_secrets.files_with_secrets(chosen, hosts_files))
        return removed

    def prune(self, keep_days: float, *, dry_run: bool = False) -> "Removed":
        """Remove the text of turns older than `keep_days`, except those that pins and facts cite."""
        from foldmem.maintenance import erase

        if not keep_days >= 0:  # Written so, it refuses NaN too.
            raise BadInput(f"cannot keep {quoted(keep_days)} days. Use 0 or more.")
        before = now() - timedelta(days=min(keep_days, _MAX_DAYS))
        return erase.carry_out(self._namespace, partial(erase.plan_for_age, self._namespace, before), "pruned", dry_run)

    def gc(self, *, dry_run: bool = False) -> "Collected":
        """Drop idle caches and give free space back, in the whole store."""
        from foldmem.maintenance.repair import collect_garbage

        return collect_garbage(self._namespace.db, dry_run)

    def repair(self) -> "Repaired":
        """Back up the whole store, check it, and rebuild every index from the log."""
        from foldmem.maintenance.repair import repair

        return repair(self._namespace)

    def namespaces(self) -> "list[Namespace]":
        """Return the namespaces of this store."""
        with self._namespace.db.read():
            visible = self._namespace.visible_namespaces().values()
            return [each for each in namespaces.listing(self._namespace.db) if each.name in visible]

    def _erase_user(self, user: str, dry_run: bool) -> "Removed":
        from foldmem.core.reports import Removed
        from foldmem.maintenance import erase
        from foldmem.maintenance.erase_user import plan_for_user
        from foldmem.sync.erased_copies import after_erasure

        if self.user not in (None, user):
            raise BadInput(f"this is the memory of {quoted(self.user)}, which cannot erase another user's.")
        ours = self._namespace
        owner = ours.owner if self.user else user_namespace(ours, user)
        # Only an app's own memory is told of the backups and other files that may still hold the text.
        theirs = OpenNamespace(ours.db, owner, ours.settings, is_confined=ours.is_confined)
        with theirs.read():
            if not theirs.row:
                return Removed([], [], 0, [])
            if theirs.name != owner:
                raise BadInput(f"this user's memory was merged into {theirs.name}. Erase its sessions there.")
        removed = erase.carry_out(theirs, partial(plan_for_user, theirs), "erased", dry_run)
        if not ours.is_confined:
            removed.copies.extend(after_erasure(theirs, dry_run))
        return removed
