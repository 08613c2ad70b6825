"""The handoff that waits in a namespace: a session whose work the next session in another host should take up.

A handoff is an injection that has no recipient yet, and the stored format keeps it in the same table: its `session`
column is empty, which no session's name is, and its `text` column names the session that is handed over.
"""

from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store.open_namespace import OpenNamespace


class Handoff(NamedTuple):
    """A session that the user has handed over."""

    session: str
    host: str  # The host that it ran in, or "" if it ran in none.
    at: datetime


def save(namespace: OpenNamespace, handoff: Handoff) -> None:
    """Store a handoff in place of any that was waiting in the namespace."""
    remove(namespace)
    insert = (
        "INSERT INTO injections (namespace, host, at, text, session, kind, turn, reasons)"
        " VALUES (?, ?, ?, ?, '', 'handoff', 0, '{}')"
    )
    namespace.db.run(insert, namespace.row, handoff.host, to_micros(handoff.at), encode(handoff.session))


def waiting(namespace: OpenNamespace) -> Handoff | None:
    """Return the handoff that waits in the namespace, if there is one."""
    select = "SELECT text, host, at FROM injections WHERE namespace = ? AND session = '' ORDER BY n DESC"
    row = namespace.db.row(select, namespace.row)
    if row is None:
        return None
    session, host, at = row
    return Handoff(decode(session), host, from_micros(at))


def remove(namespace: OpenNamespace) -> None:
    """Remove the handoff that waits in the namespace, if there is one."""
    namespace.db.run("DELETE FROM injections WHERE namespace = ? AND session = ''", namespace.row)


def remove_everywhere(namespace: OpenNamespace) -> None:
    """Remove the handoffs of all namespaces in this namespace's store."""
    namespace.db.run("DELETE FROM injections WHERE session = ''")
