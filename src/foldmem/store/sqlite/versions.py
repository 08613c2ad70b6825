"""What is known to be wrong with some versions of SQLite."""

import sqlite3

# The "WAL-reset bug" of https://sqlite.org/wal.html. It was fixed in this version, and in two older lines.
_FIXED = (3, 51, 3)
_BACKPORTS = {(3, 44): 6, (3, 50): 7}


def wal_fault_notice(version: tuple[int, int, int] = sqlite3.sqlite_version_info) -> str | None:
    """Return a notice if this version of SQLite has the fault by which a write-ahead log can lose a commit."""
    major, minor, patch = version
    if version >= _FIXED or patch >= _BACKPORTS.get((major, minor), patch + 1):
        return None
    return (
        f"SQLite {major}.{minor}.{patch} has the WAL-reset fault, which in rare cases damages a store that several "
        "processes write at once. Unless your system has patched it, use a Python with SQLite 3.51.3 or later."
    )
