"""The interface to both SQLite and PostgreSQL: statements, transactions, the text index and housekeeping."""

from _thread import RLock  # The same as threading.RLock, without the time that it takes to import that module.
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Literal, Protocol, TypeVar

from foldmem.core.errors import BadInput, FoldmemError, StoreError

T = TypeVar("T")
Row = tuple[Any, ...]  # One result of a query. Elsewhere, a `row` that is an int is a row id: the column `n`.

WAIT_SECONDS = 60  # How long to wait for another writer, by default.
BRIEF_WAIT_SECONDS = 0.25  # How long a reader waits to save a cache. That outlasts one batch of an import.
MAX_INTEGER = 2**62  # Stands for "no limit" in a query. It is above every row id, key and time, and fits in a BIGINT.
READ_ONLY = "memory is read-only here, by the read_only setting. Tell whoever started you instead."
CLOSED = "this memory is closed. Open it again with foldmem.open()."

Access = Literal["read", "write", "write alone"]

# What `exclude_writers` can lock, beside a namespace. These are not the row id of any. To rule out deadlocks, a writer
# takes its locks in one order: NAMESPACE_LIST, one namespace, BLOBS, and `user`. Any other writer must write alone.
NAMESPACE_LIST = 0
MIGRATION = -1
BLOBS = -2  # The content of attachments, which all namespaces share.

PassageTerms = tuple[int, str]  # A passage's key, and its terms, each with a space before it.

# A passage matches if it holds at least one term of every group. A term is a pair (text, prefix). With an empty
# prefix it matches the text. Otherwise it matches every other term that starts with the prefix.
TermGroups = Sequence[Sequence[tuple[str, str]]]


class Database(ABC):
    """One connection to a store.

    Statements mark their values with `?`, and run inside `read()` or `write()`. A transaction inside another becomes
    part of the outer one. Threads may share a connection, and then take turns.
    """

    driver_error: type[Exception]  # The base class of what the driver raises.
    text_like: str  # An SQL condition: the column `text` is LIKE one value, in any letter case.

    def __init__(self, location: str, wait: float, path: str | None = None) -> None:
        self._wait = wait  # How many seconds a writer waits for another.
        self.location = location  # For messages: it holds no password.
        self.path = path  # None unless the store is a file.
        self.read_only = False
        self.migration_obstacle: StoreError | None = None  # Why the store is of an older format, and so only read.
        self._lock = RLock()
        self.in_transaction = False
        self._commit_actions: list[Callable[[], object]] = []

    def read(self) -> AbstractContextManager[None]:
        """Return a transaction that sees one consistent state, whatever others write meanwhile."""
        return self._transaction("read")

    def write(self, *, alone: bool = False) -> AbstractContextManager[None]:
        """Return a transaction whose changes are all on disk when the block ends, or all undone if it raises.

        With `alone`, no other writer runs meanwhile, in any namespace. Only an outermost transaction can ask for that.
        """
        if self.read_only:
            raise StoreError(READ_ONLY)
        if self.migration_obstacle:
            raise StoreError(str(self.migration_obstacle))
        return self._transaction("write alone" if alone else "write")

    @contextmanager
    def waiting_briefly(self) -> Iterator[None]:
        """Have the block's writes give up with a StoreError after a moment, if another writer is in their way.

        This is for a reader that saves a cache, and can do without.
        """
        with self._lock:
            usual_wait = self._wait
            self._wait = min(usual_wait, BRIEF_WAIT_SECONDS)
            try:
                yield
            finally:
                self._wait = usual_wait

    def ping(self) -> None:
        """Raise StoreError unless the database answers. This waits for no writer."""
        with self.read():
            self.version()

    @property
    def request_counts(self) -> "Database":
        """Where a server counts requests, in a table `tokens`. Writing there waits for no writer of memory."""
        return self

    @property
    def has_temporary_tables(self) -> bool:
        """Whether the tables that an older format lacks are stood in for by ones that last only until closing."""
        return self.migration_obstacle is not None

    def after_commit(self, action: Callable[[], object]) -> None:
        """Call `action` once the outermost open transaction has been committed. A rollback drops it."""
        assert self.in_transaction
        self._commit_actions.append(action)

    def run(self, sql: str, *values: object) -> int:
        """Run a statement, and return how many rows it changed."""
        return int(self._cursor(sql, values).rowcount)

    def rows(self, sql: str, *values: object) -> list[Row]:
        """Run a query, and return all of its rows."""
        found: list[Row] = self._cursor(sql, values).fetchall()
        return found

    def row(self, sql: str, *values: object) -> Row | None:
        """Run a query, and return its first row, or None if it has none."""
        found = self.rows(sql, *values)
        return found[0] if found else None

    def value(self, sql: str, *values: object) -> Any:
        """Run a query, and return the first column of its first row, or None if it has no rows."""
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    def column(self, sql: str, *values: object) -> list[Any]:
        """Run a query, and return the first column of every row."""
        return [row[0] for row in self.rows(sql, *values)]

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Keep other threads off the connection during the block, and turn the driver's errors into foldmem's.

        A transaction does this itself. Use it directly for statements that must run outside one.
        """
        with self._lock:
            try:
                yield
            except self.driver_error as error:
                raise self._translate_error(error) from error

    @contextmanager
    def _transaction(self, access: Access) -> Iterator[None]:
        with self.guarded():
            if self.in_transaction:
                yield
                return
            self._begin(access)
            self.in_transaction = True
            try:
                yield
                self._commit()
            except BaseException:
                with suppress(self.driver_error):  # The failure may have ended the transaction already.
                    self.run("ROLLBACK")
                raise
            finally:
                self.in_transaction = False
                actions = self._commit_actions
                self._commit_actions = []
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
    def close(self) -> None:
        """Close the connection. Any later use raises StoreError."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each sequence of values."""

    @abstractmethod
    def insert(self, sql: str, *values: object) -> int:
        """Run an INSERT, and return the new row's id."""

    @abstractmethod
    def exclude_writers(self, lock: int) -> None:
        """Wait for a lock, and hold it until the open write transaction ends.

        `lock` is a namespace's row id, or NAMESPACE_LIST, MIGRATION or BLOBS.
        """

    @abstractmethod
    def define(self, statement: str) -> None:
        """Run a statement of the schema, which is written in SQLite's dialect."""

    @abstractmethod
    def version(self) -> int:
        """Return the version of the stored format, which is 0 for an empty database."""

    @abstractmethod
    def migrating(self, version: int) -> AbstractContextManager[None]:
        """Return a write transaction that keeps other migrations out, and leaves the format at this version."""

    @property
    @abstractmethod
    def postings(self) -> "Postings":
        """The database's own full-text index."""

    @property
    @abstractmethod
    def housekeeping(self) -> "Housekeeping":
        """The database's own ways to measure, check, back up and compact itself."""

    @abstractmethod
    def _execute(self, sql: str, values: Sequence[object]) -> Any:
        """Run a statement, and return the driver's cursor."""

    @abstractmethod
    def _begin(self, access: Access) -> None:
        """Start a transaction."""

    @abstractmethod
    def _translate_error(self, error: Exception) -> FoldmemError:
        """Return an error that names the cause of the driver's error and the way out."""


class Postings(Protocol):
    """A full-text index, from terms to the keys of the passages that hold them.

    Terms are put into queries unescaped. That is safe because no term contains a quotation mark or a backslash.
    """

    def create(self, db: Database) -> None:
        """Create the index's table, empty."""

    def add(self, db: Database, passages: Iterable[PassageTerms]) -> None:
        """Add passages to the index."""

    def remove(self, db: Database, passages: Iterable[PassageTerms]) -> None:
        """Remove passages. Each must come with the terms that it was added with."""

    def count(self, db: Database, groups: TermGroups, keys: range, limit: int) -> int:
        """Return how many passages within `keys` match, counting no further than `limit`."""

    def newest(self, db: Database, groups: TermGroups, keys: range, limit: int) -> list[int]:
        """Return the keys of up to `limit` passages within `keys` that match, highest first."""


class Housekeeping(Protocol):
    """The parts of erasing, repairing and collecting garbage that each database does in its own way."""

    def sizes(self) -> dict[str, int]:
        """Return sizes in bytes, under the keys `database`, `journal` and `free`."""

    def compact(self) -> None:
        """Give free space back to the system. Call it outside a transaction."""

    def scrub(self) -> list[str]:
        """Wipe deleted data from the disk, and return the places where it may remain. Call it outside a transaction."""

    def backups(self) -> list[str]:
        """Return the paths of the backups that `back_up` has made."""

    def back_up(self) -> str | None:
        """Make a backup and return its path, or return None if backups are the administrator's job."""

    def damage(self) -> list[str]:
        """Check the database's integrity, and return a description of each fault."""


def sql_placeholders(values: Sequence[object]) -> str:
    """Return a `?` for each value, with commas between, as `IN (…)` needs."""
    return ",".join("?" * len(values))


def batched(values: Sequence[T], length: int = 500) -> Iterator[Sequence[T]]:
    """Yield the values in slices of at most `length`. By default, a slice is few enough values for one statement."""
    for start in range(0, len(values), length):
        yield values[start : start + length]
