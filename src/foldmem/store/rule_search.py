"""Which turns the search for rules has yet to read.

Its bookmarks are kept with those of the transcripts, as a cache: without them, the search only reads every turn again.
"""

from foldmem.store import sources
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source

_MAX_REPLY_TOKENS = 1_000  # A longer result of a tool is not worth reading for a person's reply.


def unread_rows(namespace: OpenNamespace, *, by_model: bool) -> list[int]:
    """Return the row ids of the turns of hosts' sessions after the bookmark that may hold a person's words."""
    bookmark = sources.read_position(namespace.db, _source(namespace, by_model)).cursor
    select = """
        SELECT t.n FROM turns t
        JOIN sessions s ON s.n = t.session
        WHERE t.namespace = ? AND t.n > ? AND t.removal IS NULL AND s.host IS NOT NULL
        AND (t.role = 'user' OR t.role = 'tool' AND t.tokens <= ?)
        ORDER BY t.n
    """
    return namespace.db.column(select, namespace.row, int(bookmark or 0), _MAX_REPLY_TOKENS)


def mark_read(namespace: OpenNamespace, last_row: int, *, by_model: bool) -> None:
    """Move the bookmark to this turn. A search with a model has a bookmark of its own."""
    sources.save(namespace, _source(namespace, by_model), "", str(last_row), {})


def _source(namespace: OpenNamespace, by_model: bool) -> Source:
    return Source("rules", str(namespace.row), "model" if by_model else "")
