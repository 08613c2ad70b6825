"""Opening the store that a path or a URL names."""

from foldmem.machine.settings import store_path
from foldmem.store.database import WAIT_SECONDS, Database
from foldmem.store.schema import migrate


def connect(url: str | None, wait: float = WAIT_SECONDS) -> Database:
    """Up to date, and made if need be. `wait` is how many seconds to wait for another writer."""
    db: Database
    if url and url.startswith(("postgresql://", "postgres://")):
        from foldmem.machine.extras import require

        require("server")
        from foldmem.store.postgres.database import Postgres

        db = Postgres(url, wait)
    else:
        from foldmem.store.sqlite.database import SQLite

        db = SQLite(store_path(url), wait)
    try:
        migrate(db)
    except BaseException:
        db.close()
        raise
    return db
