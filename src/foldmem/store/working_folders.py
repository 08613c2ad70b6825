"""The folders that agents ran in on this machine. The log does not say, and a relative path means little without it."""

from foldmem.core.text import decode, encode
from foldmem.store.open_namespace import OpenNamespace


def save(namespace: OpenNamespace, session: str, folder: str) -> None:
    """Record the folder that a session's agent ran in, unless one is recorded already."""
    insert = """
        INSERT INTO working_folders SELECT n, namespace, ? FROM sessions WHERE namespace = ? AND name = ?
        ON CONFLICT DO NOTHING
    """
    namespace.db.run(insert, encode(folder), namespace.row, session)


def of_session(namespace: OpenNamespace, session_row: int) -> str:
    """Return the folder that a session's agent ran in, or "" if it ran elsewhere or is not known to have had one."""
    return decode(namespace.db.value("SELECT path FROM working_folders WHERE session = ?", session_row) or b"")


def listing(namespace: OpenNamespace) -> set[str]:
    """Return every folder that the namespace's agents ran in, and those at which its project is or was."""
    db = namespace.db
    folders = set(map(decode, db.column("SELECT path FROM working_folders WHERE namespace = ?", namespace.row)))
    for alias in db.column("SELECT alias FROM aliases WHERE namespace = ?", namespace.row):
        kind, _, path = alias.partition(":")
        if kind in ("path", "former-path"):
            folders.add(path)
    return folders


def drop_erased(namespace: OpenNamespace) -> None:
    """Forget where the agents of erased sessions ran."""
    erased = "SELECT n FROM sessions WHERE namespace = ? AND state = 'erased'"
    namespace.db.run(f"DELETE FROM working_folders WHERE session IN ({erased})", namespace.row)
