"""Lossless memory for AI agents: keep every word, fold old turns out of the window, unfold the exact text."""

from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError

TYPE_CHECKING = False  # Importing `typing` for this would slow down the hook that runs before each tool call.
if TYPE_CHECKING:
    from foldmem.api.base import Path
    from foldmem.core.facts import Entry, Fact, Ticket
    from foldmem.core.history import BlameEntry, TimelineEntry
    from foldmem.core.notes import Note, SavedNote, Summary
    from foldmem.core.records import Checkpoint, Hit, Pack, Pin, SessionInfo
    from foldmem.core.reports import Imported, Removed, Resumed, Status, Synced, Unfolded
    from foldmem.core.skills import Skill
    from foldmem.core.turns import Turn
    from foldmem.memory import Memory
    from foldmem.session import Session
    from foldmem.window.render import Window

__version__ = "0.1.0"
__all__ = [
    "BadInput",
    "BlameEntry",
    "Checkpoint",
    "Entry",
    "Fact",
    "FoldmemError",
    "Hit",
    "Imported",
    "Memory",
    "NotFound",
    "Note",
    "Pack",
    "Pin",
    "Removed",
    "Resumed",
    "SavedNote",
    "Session",
    "SessionInfo",
    "Skill",
    "Status",
    "StoreError",
    "Summary",
    "Synced",
    "Ticket",
    "TimelineEntry",
    "Turn",
    "Unfolded",
    "Window",
    "open",
]

# These classes are imported when they are first used, so that a command starts with only the code that it needs.
_ON_DEMAND = {
    "core.facts": ("Entry", "Fact", "Ticket"),
    "core.history": ("BlameEntry", "TimelineEntry"),
    "core.notes": ("Note", "SavedNote", "Summary"),
    "core.records": ("Checkpoint", "Hit", "Pack", "Pin", "SessionInfo"),
    "core.reports": ("Imported", "Removed", "Resumed", "Status", "Synced", "Unfolded"),
    "core.skills": ("Skill",),
    "core.turns": ("Turn",),
    "memory": ("Memory",),
    "session": ("Session",),
    "window.render": ("Window",),
}


def open(path: "Path | None" = None, namespace: str | None = None) -> "Memory":
    """Open a store, creating it if need be, and return one of its namespaces.

    `path` is a SQLite file or a PostgreSQL URL. The defaults are the user's own store and this repository's namespace.
    """
    from foldmem.memory import Memory

    return Memory(path, namespace)


def __getattr__(name: str) -> object:
    """Import and return one of the classes in `_ON_DEMAND`."""
    from importlib import import_module

    for module, names in _ON_DEMAND.items():
        if name in names:
            return getattr(import_module(f"foldmem.{module}"), name)
    raise AttributeError(f"module 'foldmem' has no attribute {name!r}")
