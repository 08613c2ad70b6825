"""The store's tables, and the numbered migrations that create them. A released migration never changes.

A column named `n` is a row number, which never leaves the store; `id` is global. Times are
microseconds since 1970. What people wrote is a BLOB of UTF-8, because TEXT in PostgreSQL can hold
neither NUL nor a lone surrogate.
"""

from collections.abc import Callable

from foldmem.core.errors import StoreError
from foldmem.store.database import Database
from foldmem.store.work_schema import WORK_CACHES, WORKING_FOLDERS

# The tables that hold the memory itself. `repair` checks that it loses no row of these.
LOG_TABLES = (
    "namespaces",
    "aliases",
    "sessions",
    "turns",
    "bodies",
    "blobs",
    "attachments",
    "pins",
    "checkpoints",
    "unfolded",
    "copies",
    "operations",
    "code_files",
    "code_chunks",
    "notes",
    "summaries",
    "records",
    "changes",
    "peers",
    "bundles",
    "working_folders",
)

_LOG = """
CREATE TABLE namespaces (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL UNIQUE, merged_into BIGINT REFERENCES namespaces,
    origin TEXT NOT NULL,  -- What this store signs the namespace's operations with.
    sequence BIGINT NOT NULL DEFAULT 0, clock BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE aliases (
    alias TEXT NOT NULL, namespace BIGINT NOT NULL REFERENCES namespaces,
    PRIMARY KEY (alias, namespace)
);
CREATE TABLE sessions (
    n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL REFERENCES namespaces, name TEXT NOT NULL,
    started BIGINT NOT NULL, active BIGINT NOT NULL, goal BLOB NOT NULL, state TEXT NOT NULL,
    host TEXT, model TEXT, context_size BIGINT, branch TEXT, forked_from TEXT,
    parent TEXT, used_tokens BIGINT,
    compacted BIGINT NOT NULL DEFAULT 0,  -- The number of the turn at which its host last dropped what came before.
    head BIGINT,
    epoch BIGINT NOT NULL DEFAULT 0,  -- Goes up whenever its path changes other than by growing.
    UNIQUE (namespace, name)
);
CREATE INDEX sessions_by_activity ON sessions (namespace, active);
CREATE TABLE turns (
    n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL REFERENCES namespaces, id TEXT NOT NULL,
    parent BIGINT REFERENCES turns, number BIGINT NOT NULL, session BIGINT NOT NULL REFERENCES sessions,
    role TEXT NOT NULL, speaker BLOB, at BIGINT NOT NULL, priority BIGINT NOT NULL, removal TEXT,
    tokens BIGINT NOT NULL,
    total BIGINT NOT NULL,  -- Tokens on the path up to here.
    UNIQUE (namespace, id)
);
CREATE INDEX turns_by_arrival ON turns (namespace, n);
CREATE INDEX turns_by_session ON turns (session, number);
CREATE TABLE bodies (turn INTEGER PRIMARY KEY REFERENCES turns, text BLOB NOT NULL, parts BLOB);
CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE attachments (
    turn BIGINT NOT NULL REFERENCES turns, hash TEXT NOT NULL REFERENCES blobs,
    PRIMARY KEY (turn, hash)
);
CREATE TABLE pins (
    namespace BIGINT NOT NULL REFERENCES namespaces, id TEXT NOT NULL,
    text BLOB NOT NULL, at BIGINT NOT NULL, active BOOLEAN NOT NULL,
    PRIMARY KEY (namespace, id)
);
CREATE TABLE checkpoints (
    namespace BIGINT NOT NULL REFERENCES namespaces, id TEXT NOT NULL,
    session TEXT NOT NULL, turn TEXT, reason BLOB NOT NULL, at BIGINT NOT NULL,
    PRIMARY KEY (namespace, id)
);
CREATE TABLE unfolded (
    session BIGINT NOT NULL REFERENCES sessions, turn BIGINT NOT NULL REFERENCES turns, serial BIGINT NOT NULL,
    PRIMARY KEY (session, turn)
);
CREATE TABLE copies (
    namespace BIGINT NOT NULL REFERENCES namespaces, path BLOB NOT NULL,
    PRIMARY KEY (namespace, path)
);
CREATE TABLE operations (
    n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL REFERENCES namespaces,
    origin TEXT NOT NULL, sequence BIGINT NOT NULL, clock BIGINT NOT NULL,
    kind TEXT NOT NULL, subject TEXT NOT NULL, detail TEXT NOT NULL, at BIGINT NOT NULL,
    UNIQUE (namespace, origin, sequence, at)  -- The time tells two copies of one store's file apart.
);
CREATE INDEX operations_by_kind ON operations (namespace, kind);
CREATE TABLE code_files (
    n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL REFERENCES namespaces, path TEXT NOT NULL,
    modified BIGINT NOT NULL, size BIGINT NOT NULL,
    UNIQUE (namespace, path)
);
CREATE TABLE code_chunks (
    n INTEGER PRIMARY KEY, file BIGINT NOT NULL REFERENCES code_files,
    first BIGINT NOT NULL, last BIGINT NOT NULL, symbols TEXT NOT NULL, text BLOB NOT NULL
);
CREATE INDEX code_chunks_by_file ON code_chunks (file);
CREATE TABLE notes (
    n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL REFERENCES namespaces, id TEXT NOT NULL, number BIGINT NOT NULL,
    text BLOB NOT NULL, at BIGINT NOT NULL, checksum BIGINT NOT NULL,
    UNIQUE (id, namespace), UNIQUE (namespace, number)
);
CREATE INDEX notes_by_checksum ON notes (checksum, namespace);
CREATE TABLE summaries (
    n INTEGER PRIMARY KEY AUTOINCREMENT,  -- Sync must not take a new one for one that was forgotten.
    namespace BIGINT NOT NULL REFERENCES namespaces, size BIGINT NOT NULL, first BIGINT NOT NULL, text BLOB NOT NULL,
    UNIQUE (namespace, size, first)
);
CREATE TABLE records (
    n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL REFERENCES namespaces, id TEXT NOT NULL, type TEXT NOT NULL,
    live BOOLEAN NOT NULL, body BLOB NOT NULL,
    UNIQUE (namespace, id)
);
CREATE INDEX records_by_type ON records (namespace, type, live);
CREATE TABLE changes (
    namespace BIGINT NOT NULL REFERENCES namespaces, kind TEXT NOT NULL, subject TEXT NOT NULL, serial BIGINT NOT NULL,
    PRIMARY KEY (namespace, kind, subject)
);
CREATE INDEX changes_by_serial ON changes (namespace, serial);
CREATE TABLE peers (
    namespace BIGINT NOT NULL REFERENCES namespaces, location TEXT NOT NULL, state TEXT NOT NULL,
    PRIMARY KEY (namespace, location)
);
CREATE TABLE bundles (
    namespace BIGINT NOT NULL REFERENCES namespaces, location TEXT NOT NULL, name TEXT NOT NULL,
    size BIGINT,  -- Of one that this store wrote.
    PRIMARY KEY (namespace, location, name)
)
"""

# What a server keeps about its callers: names and ids, never remembered text.
_ACCESS = """
CREATE TABLE signing_key (one BIGINT PRIMARY KEY, secret BLOB NOT NULL);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, scopes TEXT NOT NULL,
    namespaces TEXT NOT NULL,  -- A JSON list, or null for all of them.
    requests_per_minute BIGINT NOT NULL, max_bytes BIGINT NOT NULL,
    created BIGINT NOT NULL, expires BIGINT NOT NULL, revoked BIGINT,
    counted_since BIGINT NOT NULL DEFAULT 0, requests BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE audit (
    n INTEGER PRIMARY KEY, at BIGINT NOT NULL, token TEXT, namespace TEXT, action TEXT NOT NULL, receipt TEXT NOT NULL,
    retry_key TEXT UNIQUE, request_hash TEXT
);
CREATE INDEX audit_by_namespace ON audit (namespace, n)
"""

# These tables can be lost without losing any memory: `repair` drops them and builds them again.
_FIRST_CACHES = {
    "layouts": """CREATE TABLE layouts (
        session BIGINT NOT NULL, budget BIGINT NOT NULL,
        due BIGINT NOT NULL,  -- The total of tokens on the path at which a fold may be needed.
        layout TEXT NOT NULL,
        PRIMARY KEY (session, budget)
    )""",
    "sources": """CREATE TABLE sources (
        key BLOB PRIMARY KEY, namespace BIGINT NOT NULL, session TEXT NOT NULL, cursor TEXT, prompted BIGINT NOT NULL
    )""",
    "injections": """CREATE TABLE injections (
        n INTEGER PRIMARY KEY, namespace BIGINT NOT NULL, host TEXT NOT NULL, session TEXT NOT NULL, kind TEXT NOT NULL,
        at BIGINT NOT NULL, turn BIGINT NOT NULL, reasons TEXT NOT NULL, text BLOB NOT NULL
    );
    CREATE INDEX injections_by_session ON injections (namespace, session)""",
    "term_totals": "CREATE TABLE term_totals (namespace BIGINT PRIMARY KEY, passages BIGINT NOT NULL)",
    "vectors": """CREATE TABLE vectors (
        key INTEGER PRIMARY KEY, namespace BIGINT NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL
    );
    CREATE INDEX vectors_by_model ON vectors (namespace, model)""",
}
_SECOND_CACHES = {
    **WORK_CACHES,
    "host_folds": """CREATE TABLE host_folds (
        key TEXT PRIMARY KEY, namespace BIGINT NOT NULL, session BIGINT NOT NULL, at BIGINT NOT NULL,
        turns BIGINT NOT NULL, tokens BIGINT NOT NULL,  -- What it covers, from the start of the session.
        cut BLOB NOT NULL
    );
    CREATE INDEX host_folds_by_session ON host_folds (session)""",
    "record_terms": """CREATE TABLE record_terms (
        namespace BIGINT NOT NULL, term BIGINT NOT NULL, record BIGINT NOT NULL
    );
    CREATE INDEX record_terms_by_term ON record_terms (namespace, term, record);
    CREATE INDEX record_terms_by_record ON record_terms (record)""",
    "record_terms_progress": """CREATE TABLE record_terms_progress (
        namespace INTEGER PRIMARY KEY, rules BIGINT NOT NULL, serial BIGINT NOT NULL
    )""",
}
CACHE_TABLES = (*_FIRST_CACHES, *_SECOND_CACHES, "terms")

# All that the second format adds to the first.
_SECOND_FORMAT = (WORKING_FOLDERS, *_SECOND_CACHES.values())


def create_caches(db: Database) -> None:
    """Create the cache tables and the search index, empty."""
    _define(db, *_FIRST_CACHES.values(), *_SECOND_CACHES.values())
    db.postings.create(db)


def _create_first_format(db: Database) -> None:
    _define(db, _LOG, _ACCESS, *_FIRST_CACHES.values())
    db.postings.create(db)


def _add_second_format(db: Database) -> None:
    """Add empty tables. Filling the index of what was done takes long, and is left to `worklog.update`."""
    _define(db, *_SECOND_FORMAT)


# A store's format is the number of these that it has been through.
MIGRATIONS: list[Callable[[Database], None]] = [_create_first_format, _add_second_format]


def migrate(db: Database, read_only: bool = False) -> None:
    """Bring a store, which may be empty, up to the current format. Any number of processes may try at once.

    An older store that cannot be written, or may not be, is left as it is and can still be read.
    """
    with db.read():
        version = _supported_version(db)
    if version == len(MIGRATIONS):
        return
    if read_only and version == 1:
        _read_first_format(db, StoreError(f"{db.location} was opened only to be read."))
        return
    try:
        with db.migrating(len(MIGRATIONS)):
            for migration in MIGRATIONS[_supported_version(db) :]:  # Another process may have migrated meanwhile.
                migration(db)
    except StoreError as error:
        if version != 1:
            raise
        _read_first_format(db, error)


def _read_first_format(db: Database, obstacle: StoreError) -> None:
    """Make up for the tables that the first format lacks with temporary ones, which only this connection has."""
    with db.read():
        for statements in _SECOND_FORMAT:
            _define(db, statements.replace("CREATE TABLE", "CREATE TEMPORARY TABLE"))
    db.migration_obstacle = obstacle


def _supported_version(db: Database) -> int:
    """Return the store's format. Raise StoreError if it is newer than this code."""
    version = db.version()
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{db.location} was written by a newer foldmem (format {version}; this one reads up to {len(MIGRATIONS)}). "
            "Upgrade foldmem."
        )
    return version


def _define(db: Database, *scripts: str) -> None:
    """Run SQL statements that semicolons separate. Their comments must hold no semicolon."""
    for statement in ";".join(scripts).split(";"):
        if statement.strip():
            db.define(statement)
