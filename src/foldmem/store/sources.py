"""Hosts' transcripts on this machine, and how far each has been read.

This is a cache: without it, a transcript is just read again from its start.
"""

import json
import os
from typing import NamedTuple

from foldmem.core.times import now, to_micros
from foldmem.store.database import Database
from foldmem.store.open_namespace import OpenNamespace


class Source(NamedTuple):
    """One transcript of a host."""

    host: str
    path: str
    part: str = ""  # Which session it is, in a file that holds many.
    requested_namespace: str = ""  # The namespace that the user asked to import it into, if they did.

    @property
    def key(self) -> bytes:
        """All of the fields as one value, which is the table's primary key."""
        return os.fsencode("\0".join(self))


class Coverage(NamedTuple):
    """How completely the part of a transcript that has been read is stored."""

    revision: int = 1  # That of the readers by which it was read from its start.
    size: int = -1  # The file's size when it was last read to its end, if it ever was.
    has_postponed: bool = False  # Whether a hook left a turn that was too large for it to `import`.
    has_withheld: bool = False  # Whether a turn was left out because foldmem was off.


NOT_COVERED = Coverage()


class ReadPosition(NamedTuple):
    """How far a transcript has been read."""

    namespace: str | None  # The id of the namespace that its turns go to.
    cursor: str | None  # Where its reader is to go on.
    last_turns: dict[str, str]  # The id of the last turn stored from it, by the host's name for the session.
    coverage: Coverage = NOT_COVERED


def read_position(db: Database, source: Source) -> ReadPosition:
    """Return how far a transcript has been read. For an unknown one, every field is empty."""
    select = """
        SELECT sources.cursor, namespaces.id FROM sources
        JOIN namespaces ON namespaces.n = sources.namespace
        WHERE sources.key = ?
    """
    saved, namespace_id = db.row(select, source.key) or (None, None)
    return _parsed(namespace_id, saved)


def save(
    namespace: OpenNamespace,
    source: Source,
    session: str,
    cursor: str,
    last_turns: dict[str, str],
    coverage: Coverage = NOT_COVERED,
) -> None:
    """Record how far a transcript has been read. The cursor must be one line, since the rest is stored after it."""
    _put(namespace, source, session, f"{cursor}\n{json.dumps(last_turns)}\n{json.dumps(coverage)}")


def listing(namespace: OpenNamespace, session: str | None = None) -> dict[Source, ReadPosition]:
    """Return the files whose turns go to this namespace, or only those of one session and its sub-agents."""
    select = "SELECT key, cursor FROM sources WHERE namespace = ? AND session = coalesce(?, session)"
    found = namespace.db.rows(select, namespace.row, session)
    return {_source_with_key(key): _parsed(None, saved) for key, saved in found}


def with_postponed_turns(db: Database) -> list[Source]:
    """Return the transcripts, of any namespace, in which a hook has left a turn to `import`."""
    found = db.rows("SELECT key, cursor FROM sources")
    return [_source_with_key(key) for key, saved in found if _parsed(None, saved).coverage.has_postponed]


def branches(namespace: OpenNamespace, session: str) -> list[str]:
    """Return the names of the sessions that a host's session has split into, without forks that a person made."""
    select = "SELECT name FROM sessions WHERE namespace = ? AND forked_from = ? AND host IS NOT NULL ORDER BY name"
    return namespace.db.column(select, namespace.row, session)


def mark_prompted(namespace: OpenNamespace, source: Source, session: str) -> None:
    """Record that a person has just typed a prompt into this transcript."""
    _put(namespace, source, session, None)
    namespace.db.run("UPDATE sources SET prompted = ? WHERE key = ?", to_micros(now()), source.key)


def prompted_since(namespace: OpenNamespace, session: str | None, since: int) -> list[tuple[Source, str]]:
    """Return the transcripts that a person has typed into, the latest first, each with its session's name.

    `since` is a time in microseconds. If `session` is given, only that session's transcripts count.
    """
    select = """
        SELECT key, session FROM sources
        WHERE namespace = ? AND session = coalesce(?, session) AND prompted > ?
        ORDER BY prompted DESC
    """
    found = namespace.db.rows(select, namespace.row, session, since)
    return [(_source_with_key(key), name) for key, name in found]


def _parsed(namespace_id: str | None, saved: str | None) -> ReadPosition:
    cursor, _, rest = (saved or "").partition("\n")
    last_turns, _, coverage = rest.partition("\n")
    return ReadPosition(
        namespace_id, cursor or None, json.loads(last_turns or "{}"), Coverage(*json.loads(coverage or "[]"))
    )


def _source_with_key(key: bytes) -> Source:
    return Source(*os.fsdecode(key).split("\0"))


def _put(namespace: OpenNamespace, source: Source, session: str, cursor: str | None) -> None:
    """Add a transcript or, if it is known, update only its cursor. None leaves the cursor as it is."""
    upsert = """
        INSERT INTO sources (key, namespace, session, cursor, prompted) VALUES (?, ?, ?, ?, 0)
        ON CONFLICT (key) DO UPDATE SET cursor = coalesce(excluded.cursor, sources.cursor)
    """
    namespace.db.run(upsert, source.key, namespace.row, session, cursor)
