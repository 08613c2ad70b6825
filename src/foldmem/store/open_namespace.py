"""The value that internal code passes around: a database, one namespace in it, and the settings in force."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from foldmem.core.errors import StoreError
from foldmem.machine.repository import Project
from foldmem.machine.settings import Settings
from foldmem.store import namespaces
from foldmem.store.database import BLOBS, Database


class OpenNamespace:
    """One namespace of an open database, with the settings that apply to work in it.

    The namespace is created by its first write, so reading leaves nothing behind. Until then its row id, `row`,
    is 0, for which every query finds nothing.

    A server opens a namespace with `is_confined`. It then sees no file of this machine, and no other namespace but
    those whose names `may_see` allows.
    """

    def __init__(
        self,
        db: Database,
        owner: str | Project,
        settings: Settings,
        *,
        is_confined: bool = False,
        may_see: Callable[[str], bool] | None = None,
    ) -> None:
        self.db = db
        self.owner = owner  # A name, or the project whose namespace it is.
        self.settings = settings
        self.is_confined = is_confined
        self._may_see = may_see
        self._is_locked = False  # Whether a `write` is open. Nothing can then take the namespace away.
        with db.read():
            self.row, has_all_aliases = namespaces.find(db, owner)
        if self.row and not has_all_aliases:
            with suppress(StoreError), db.write():  # A read-only store still opens.
                namespaces.ensure(db, owner)

    @contextmanager
    def read(self) -> Iterator[None]:
        """Run the block in a read transaction."""
        with self.db.read():
            if not self._is_locked:
                self._refresh()
            yield

    @contextmanager
    def write(self) -> Iterator[None]:
        """Run the block in a write transaction, creating the namespace if it does not exist."""
        with self.db.write(alone=self._is_user):  # A change in `user` may go on to lock any project.
            if self._is_locked:
                yield
                return
            row_before = self.row
            try:
                self.lock_for_writing()
                self._is_locked = True
                yield
            except BaseException:
                self.row = row_before  # The rollback may undo the namespace's creation.
                raise
            finally:
                self._is_locked = False

    def lock_for_writing(self) -> None:
        """Lock the namespace against other writers until the current write transaction ends."""
        if self._is_user:
            self.db.exclude_writers(BLOBS)  # This comes first in the order of locks, and may be needed later.
        if not self.row:
            self.row = namespaces.ensure(self.db, self.owner)
        self.db.exclude_writers(self.row)
        if not namespaces.name_of(self.db, self.row):  # It was merged into another while we waited.
            self.row = 0
            self.lock_for_writing()

    @property
    def _is_user(self) -> bool:
        return self.owner == namespaces.USER

    def _refresh(self) -> None:
        """Look the row up again if another process has created the namespace, or merged it into another."""
        if not self.row or not namespaces.name_of(self.db, self.row):
            self.row, _ = namespaces.find(self.db, self.owner)

    @property
    def name(self) -> str:
        """The namespace's name, or the name that its first write will give it."""
        with self.read():
            return namespaces.name_of(self.db, self.row) or namespaces.free_name(self.db, self.owner)

    def visible_namespaces(self) -> dict[int, str]:
        """Return the names of the namespaces that may be read from here, by row id."""
        if not self.is_confined:
            return namespaces.names(self.db)
        if self._may_see is None:
            return {self.row: self.name}
        others = {row: name for row, name in namespaces.names(self.db).items() if self._may_see(name)}
        return {self.row: self.name} | others

    def other(self, owner: str | Project) -> "OpenNamespace":
        """Open another namespace of the same database, with the same settings and the same confinement."""
        return OpenNamespace(self.db, owner, self.settings, is_confined=self.is_confined, may_see=self._may_see)

    def user(self) -> "OpenNamespace":
        """Return the namespace that keeps facts about the user. An end user's or a confined one keeps its own."""
        is_of_end_user = isinstance(self.owner, str) and namespaces.is_of_end_user(self.owner)
        may_see_it = self._may_see(namespaces.USER) if self._may_see else not self.is_confined
        if is_of_end_user or not may_see_it:
            return self
        return self.other(namespaces.USER)

    def with_settings(self, settings: Settings) -> "OpenNamespace":
        """Return this namespace on the same connection, under other settings."""
        return OpenNamespace(self.db, self.owner, settings, is_confined=self.is_confined, may_see=self._may_see)

    def redacted(self, text: str, *, keep_lines: bool = False) -> str:
        """Return the text with its secrets replaced, unless the settings switch redaction off."""
        if not self.settings.redact:
            return text
        from foldmem.redaction.standard import redact  # Commands that only read need not compile its patterns.

        return redact(text, keep_lines=keep_lines)
