"""Care of the tables in PostgreSQL. Its files, journal and backups are its administrator's."""

from foldmem.store.database import Database
from foldmem.store.schema import CACHE_TABLES, LOG_TABLES

_TABLES = ", ".join([*LOG_TABLES, *CACHE_TABLES])
_ORPHANS = "SELECT 1 FROM turns t WHERE parent IS NOT NULL AND NOT EXISTS (SELECT 1 FROM turns WHERE n = t.parent)"


class ServerKeeping:
    def __init__(self, db: Database) -> None:
        self.db = db

    def sizes(self) -> dict[str, int]:
        select = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = 'foldmem'"
        return {"database": self.db.value(select), "journal": 0, "free": 0}

    def compact(self) -> None:
        """Each table is closed to everyone while it is rewritten."""
        with self.db.explained():
            self.db.run(f"VACUUM (FULL, ANALYZE) {_TABLES}")

    def scrub(self) -> list[str]:
        """One person's erasure does not stop a whole team, so rewriting the tables is left to `gc`."""
        return ["PostgreSQL's free pages, until its administrator runs: foldmem gc", "its write-ahead log and backups"]

    def backups(self) -> list[str]:
        return []

    def back_up(self) -> None:
        """A repair is one transaction here, and touches no damaged page."""

    def damage(self) -> list[str]:
        with self.db.read():
            return ["rows of turns refer to missing turns"] if self.db.row(f"{_ORPHANS} LIMIT 1") else []

    def log_counts(self) -> dict[str, int]:
        self.db.run(f"LOCK TABLE {', '.join(LOG_TABLES)} IN EXCLUSIVE MODE")  # Until the repair ends.
        return {table: self.db.value(f"SELECT count(*) FROM {table}") for table in LOG_TABLES}

    def drop_caches(self) -> None:
        self.db.run(f"DROP TABLE IF EXISTS {', '.join(CACHE_TABLES)}")
        for table in LOG_TABLES:
            self.db.run(f"REINDEX TABLE {table}")
