"""Hosts' transcripts on this machine, and how far each has been read. Without these rows they are just read again."""

import json
import os
from typing import NamedTuple

from foldmem.core.times import now, to_micros
from foldmem.store.database import Database
from foldmem.store.open_namespace import OpenNamespace


class Source(NamedTuple):
    host: str
    path: str
    part: str = ""  # Which session, of a file that holds many.
    named: str = ""  # The namespace that was asked for, if one was.

    @property
    def key(self) -> bytes:
        return os.fsencode("\0".join(self))


class Progress(NamedTuple):
    namespace: str | None  # The id of the one that it goes to.
    cursor: str | None
    last_turns: dict[str, str]  # Their ids, by the host's name for the session.


def progress(db: Database, source: Source) -> Progress:
    select = "SELECT s.cursor, n.id FROM sources s JOIN namespaces n ON n.n = s.namespace WHERE s.key = ?"
    saved, namespace = db.row(select, source.key) or (None, None)
    cursor, _, last_turns = (saved or "").partition("\n")
    return Progress(namespace, cursor or None, json.loads(last_turns or "{}"))


def save(namespace: OpenNamespace, source: Source, session: str, cursor: str, last_turns: dict[str, str]) -> None:
    """A cursor is one line of JSON."""
    _put(namespace, source, session, f"{cursor}\n{json.dumps(last_turns)}")


def branches(namespace: OpenNamespace, session: str) -> list[str]:
    """The sessions that a host's session has split into. A fork that a person made has no host."""
    select = "SELECT name FROM sessions WHERE namespace = ? AND forked_from = ? AND host IS NOT NULL ORDER BY name"
    return namespace.db.column(select, namespace.row, session)


def mark_prompted(namespace: OpenNamespace, source: Source, session: str) -> None:
    _put(namespace, source, session, None)
    namespace.db.run("UPDATE sources SET prompted = ? WHERE key = ?", to_micros(now()), source.key)


def prompted(namespace: OpenNamespace, session: str | None, since: int) -> list[tuple[Source, str]]:
    """The transcripts, of that session or of any, in which a person has typed, the latest first, and their sessions."""
    rows = namespace.db.rows(
        "SELECT key, session FROM sources WHERE namespace = ? AND session = coalesce(?, session) AND prompted > ?"
        " ORDER BY prompted DESC",
        *(namespace.row, session, since),
    )
    return [(Source(*os.fsdecode(key).split("\0")), name) for key, name in rows]


def _put(namespace: OpenNamespace, source: Source, session: str, cursor: str | None) -> None:
    namespace.db.run(
        "INSERT INTO sources VALUES (?, ?, ?, ?, 0) ON CONFLICT (key)"
        " DO UPDATE SET cursor = coalesce(excluded.cursor, sources.cursor)",
        *(source.key, namespace.row, session, cursor),
    )
