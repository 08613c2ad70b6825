"""A connection with transactions that keep their word, whichever database is behind it."""

from _thread import RLock  # As threading.RLock, without that module's import time.
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from foldmem.core.errors import BadInput, FoldmemError, StoreError

if TYPE_CHECKING:
    from foldmem.store.terms import Postings
    from foldmem.store.upkeep import Housekeeping

T = TypeVar("T")
Row = tuple[Any, ...]

WAIT_SECONDS = 60
BLOBS = -2  # All namespaces share them, so their writers take this lock as they would a namespace's.
CLOSED = "this memory is closed. Open it again with foldmem.open()."


class Database(ABC):
    """Statements mark values with `?`, and run inside `read()` or `write()`. Both nest, and threads take turns."""

    failure: type[Exception]  # What its driver raises.
    text_like: str  # A condition: the column `text` is like the value, in any case.

    def __init__(self, location: str, path: str | None = None) -> None:
        """`location` is fit to show. `path` is set if the store is a file."""
        self.location, self.path = location, path
        self.read_only = False
        self._lock = RLock()
        self._afterwards: list[Callable[[], object]] | None = None  # A list while a transaction is open.

    def read(self) -> AbstractContextManager[None]:
        """A consistent view, whatever others write meanwhile."""
        return self._transaction(writes=False)

    def write(self) -> AbstractContextManager[None]:
        """All or nothing, and on disk when the block ends."""
        if self.read_only:
            raise StoreError("memory is read-only here, by the read_only setting. Tell whoever started you instead.")
        return self._transaction(writes=True)

    def afterwards(self, action: Callable[[], object]) -> None:
        """Do this once the open transaction, and any around it, has been committed."""
        assert self._afterwards is not None
        self._afterwards.append(action)

    def run(self, sql: str, *values: object) -> int:
        """Run a statement, and return how many rows it changed."""
        return int(self._cursor(sql, values).rowcount)

    def rows(self, sql: str, *values: object) -> list[Row]:
        found: list[Row] = self._cursor(sql, values).fetchall()
        return found

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        return (self.row(sql, *values) or (None,))[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Hold the connection, and turn its failures into advice."""
        with self._lock:
            try:
                yield
            except self.failure as error:
                raise self._explanation(error) from error

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[None]:
        with self.explained():
            if self._afterwards is not None:
                yield
                return
            self._begin(writes)
            actions: list[Callable[[], object]] = []
            self._afterwards = actions
            try:
                yield
                self._commit()
            except BaseException:
                with suppress(self.failure):
                    self.run("ROLLBACK")
                raise
            finally:
                self._afterwards = None
            for action in actions:
                action()

    def _cursor(self, sql: str, values: Sequence[object]) -> Any:
        try:
            return self._execute(sql, values)
        except UnicodeEncodeError as error:
            raise BadInput(f"{error.object[:80]!a} is not valid Unicode. Check what was given.") from None

    def _commit(self) -> None:
        self.run("COMMIT")

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def insert(self, sql: str, *values: object) -> int:
        """Run an INSERT, and return the new row's number."""

    @abstractmethod
    def exclude_writers(self, namespace: int) -> None:
        """Inside a write: be the only writer of this namespace until it ends. Namespace 0 is the list of them."""

    @abstractmethod
    def define(self, statement: str) -> None:
        """Run a statement of the schema, which is written for SQLite."""

    @abstractmethod
    def version(self) -> int:
        """Of the stored format. 0 is an empty database."""

    @abstractmethod
    def migrating(self, version: int) -> AbstractContextManager[None]:
        """A write that excludes other migrations, and ends at that version."""

    @property
    @abstractmethod
    def postings(self) -> "Postings": ...

    @property
    @abstractmethod
    def housekeeping(self) -> "Housekeeping": ...

    @abstractmethod
    def _execute(self, sql: str, values: Sequence[object]) -> Any:
        """Returns the cursor."""

    @abstractmethod
    def _begin(self, writes: bool) -> None: ...

    @abstractmethod
    def _explanation(self, error: Exception) -> FoldmemError: ...


def marks(values: Sequence[object]) -> str:
    """Placeholders for `IN (…)`."""
    return ",".join("?" * len(values))


def chunks(values: Sequence[T], length: int = 500) -> Iterator[Sequence[T]]:
    return (values[start : start + length] for start in range(0, len(values), length))
