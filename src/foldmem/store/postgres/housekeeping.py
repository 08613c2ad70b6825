"""Care of foldmem's tables in PostgreSQL. The server's files, journal and backups are left to its administrator."""

from foldmem.store.database import Database
from foldmem.store.schema import CACHE_TABLES, LOG_TABLES, create_caches


class PostgresHousekeeping:
    """The `Housekeeping` of a PostgreSQL database."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def sizes(self) -> dict[str, int]:
        """Return the bytes of the tables with their indexes. The journal and the free space are given as 0."""
        select = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = 'foldmem'"
        return {"database": self.db.value(select), "journal": 0, "free": 0}

    def compact(self) -> None:
        """Give free space back by rewriting every table. Nobody can use a table while it is rewritten."""
        tables = ", ".join([*LOG_TABLES, *CACHE_TABLES])
        with self.db.guarded():
            self.db.run(f"VACUUM (FULL, ANALYZE) {tables}")

    def scrub(self) -> list[str]:
        """Return where deleted data remains. Wiping it would stop a whole team, so that is left to `foldmem gc`."""
        return ["PostgreSQL's free pages, until its administrator runs: foldmem gc", "its write-ahead log and backups"]

    def backups(self) -> list[str]:
        """Return no paths, since foldmem makes no backups here."""
        return []

    def back_up(self) -> None:
        """Make no backup: a repair is one transaction here, and touches no damaged page."""

    def damage(self) -> list[str]:
        """Return a fault if any turn's parent is missing."""
        select = """
            SELECT 1 FROM turns t
            WHERE parent IS NOT NULL AND NOT EXISTS (SELECT 1 FROM turns WHERE n = t.parent)
            LIMIT 1
        """
        with self.db.read():
            if self.db.row(select):
                return ["rows of turns refer to missing turns"]
        return []


def empty_caches(db: Database) -> None:
    """Make the tables that are caches anew, and rebuild the indexes of the log's tables. Call it writing alone."""
    db.run("LOCK TABLE format IN ACCESS EXCLUSIVE MODE")  # Readers wait here, where they hold nothing yet.
    db.run(f"DROP TABLE IF EXISTS {', '.join(CACHE_TABLES)}")
    create_caches(db)
    for table in LOG_TABLES:
        db.run(f"REINDEX TABLE {table}")
