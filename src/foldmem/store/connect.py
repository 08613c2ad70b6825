"""Opening the store that a path or a URL names."""

from foldmem.machine.settings import store_path
from foldmem.store.database import WAIT_SECONDS, Database
from foldmem.store.schema import migrate


def connect(url: str | None, wait: float = WAIT_SECONDS, *, read_only: bool = False) -> Database:
    """Return a connection to the store, after creating it or migrating it to the current format if need be.

    `url` is a PostgreSQL URL, a SQLite file, or None for the default file. `wait` is how many seconds to wait for
    another writer. With `read_only`, every write is refused, and a store of an older format is left in it.
    """
    db = _open(url, wait)
    try:
        migrate(db, read_only)
        db.read_only = read_only
    except BaseException:
        db.close()
        raise
    return db


def _open(url: str | None, wait: float) -> Database:
    """Return a bare connection, importing only the driver that it needs."""
    if url and url.startswith(("postgresql://", "postgres://")):
        from foldmem.machine.extras import require

        require("server")
        from foldmem.store.postgres.database import Postgres

        return Postgres(url, wait)

    from foldmem.store.sqlite.database import SQLite

    return SQLite(store_path(url), wait)
