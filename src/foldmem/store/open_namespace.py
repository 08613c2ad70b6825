"""A database seen from one namespace, which is what every other module here is handed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from foldmem.core.errors import StoreError
from foldmem.machine.repository import Project
from foldmem.store import namespaces
from foldmem.store.database import Database


class Scope:
    """The namespace comes into being with its first write, so looking around leaves nothing behind."""

    def __init__(self, db: Database, owner: str | Project, *, is_confined: bool = False) -> None:
        """One that `is_confined` serves a stranger: it sees no other namespace, and no file of this machine."""
        self.db, self.owner, self.is_confined = db, owner, is_confined
        self.n = 0  # No row has this number, so reading a namespace that does not exist finds nothing.
        with db.read():
            self.n, complete = namespaces.find(db, owner)
        if self.n and not complete:
            with suppress(StoreError), db.write():  # A read-only store still opens.
                namespaces.ensure(db, owner)

    @contextmanager
    def read(self) -> Iterator[None]:
        with self.db.read():
            self._refresh()
            yield

    @contextmanager
    def write(self) -> Iterator[None]:
        with self.db.write():
            known = self.n
            try:
                self.hold()
                yield
            except BaseException:
                self.n = known
                raise

    def hold(self) -> None:
        """Inside a write: become its only writer. It may be merged into another while we wait."""
        self.n = self.n or namespaces.ensure(self.db, self.owner)
        self.db.exclude_writers(self.n)
        if not namespaces.name_of(self.db, self.n):
            self.n = 0
            self.hold()

    def _refresh(self) -> None:
        """Another process may have made the namespace meanwhile, or merged it into another."""
        if not (self.n and namespaces.name_of(self.db, self.n)):
            self.n, _ = namespaces.find(self.db, self.owner)

    @property
    def name(self) -> str:
        with self.read():
            return namespaces.name_of(self.db, self.n) or namespaces.free_name(self.db, self.owner)

    def visible(self) -> dict[int, str]:
        """The names of the namespaces that may be read from here, by row."""
        return {self.n: self.name} if self.is_confined else namespaces.names(self.db)

    def user(self) -> "Scope":
        """Where facts about the user are kept."""
        return self if self.is_confined else Scope(self.db, namespaces.USER)
