"""Lossless memory for AI agents: keep every word, fold old turns out of the window, unfold the exact text."""

from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError

TYPE_CHECKING = False  # Importing `typing` for this would slow down the hook that runs before each tool call.
if TYPE_CHECKING:
    from foldmem.api.base import Path
    from foldmem.briefing.brief import Inspected
    from foldmem.client.memory import RemoteMemory
    from foldmem.client.session import RemoteSession
    from foldmem.core.facts import Entry, Fact, Ticket, Work
    from foldmem.core.history import BlameEntry, TimelineEntry
    from foldmem.core.notes import Merge, Note, SavedNote, Summary
    from foldmem.core.records import Checkpoint, Hit, Injection, Pack, Pin, SessionInfo
    from foldmem.core.reports import (
        Budget,
        Collected,
        Imported,
        Indexed,
        Namespace,
        Removed,
        Repaired,
        Resumed,
        Status,
        Synced,
        Unfolded,
    )
    from foldmem.core.skills import Skill
    from foldmem.core.turns import Attachment, Message, Thinking, ToolCall, Turn
    from foldmem.facts.queries import Version
    from foldmem.memory import Memory
    from foldmem.session import Session
    from foldmem.skills.export import Exported
    from foldmem.window.render import Window

__version__ = "0.2.0"
__all__ = [
    "Attachment",
    "BadInput",
    "BlameEntry",
    "Budget",
    "Checkpoint",
    "Collected",
    "Entry",
    "Exported",
    "Fact",
    "FoldmemError",
    "Hit",
    "Imported",
    "Indexed",
    "Injection",
    "Inspected",
    "Memory",
    "Merge",
    "Message",
    "Namespace",
    "NotFound",
    "Note",
    "Pack",
    "Pin",
    "RemoteMemory",
    "RemoteSession",
    "Removed",
    "Repaired",
    "Resumed",
    "SavedNote",
    "Session",
    "SessionInfo",
    "Skill",
    "Status",
    "StoreError",
    "Summary",
    "Synced",
    "Thinking",
    "Ticket",
    "TimelineEntry",
    "ToolCall",
    "Turn",
    "Unfolded",
    "Version",
    "Window",
    "Work",
    "connect",
    "open",
]

# These classes are imported when they are first used, so that a command starts with only the code that it needs.
_ON_DEMAND = {
    "briefing.brief": ("Inspected",),
    "client.memory": ("RemoteMemory",),
    "client.session": ("RemoteSession",),
    "core.facts": ("Entry", "Fact", "Ticket", "Work"),
    "core.history": ("BlameEntry", "TimelineEntry"),
    "core.notes": ("Merge", "Note", "SavedNote", "Summary"),
    "core.records": ("Checkpoint", "Hit", "Injection", "Pack", "Pin", "SessionInfo"),
    "core.reports": (
        "Budget",
        "Collected",
        "Imported",
        "Indexed",
        "Namespace",
        "Removed",
        "Repaired",
        "Resumed",
        "Status",
        "Synced",
        "Unfolded",
    ),
    "core.skills": ("Skill",),
    "core.turns": ("Attachment", "Message", "Thinking", "ToolCall", "Turn"),
    "facts.queries": ("Version",),
    "memory": ("Memory",),
    "session": ("Session",),
    "skills.export": ("Exported",),
    "window.render": ("Window",),
}


def open(path: "Path | None" = None, namespace: str | None = None, *, user: str | None = None) -> "Memory":
    """Open a store, creating it if need be, and return one of its namespaces.

    `path` is a SQLite file or a PostgreSQL URL. The defaults are the user's own store and this repository's namespace.
    With `user`, return the memory of that end user of an app, as `Memory.for_user` does.
    """
    from foldmem.memory import Memory

    return Memory(path, namespace, user=user)


def connect(url: str, token: str, namespace: str | None = None, *, user: str | None = None) -> "RemoteMemory":
    """Return a namespace of the foldmem server at `url`, or the memory of one `user` in it.

    `namespace` may be left out if the token is for only one.
    """
    from foldmem.client.memory import connect

    return connect(url, token, namespace, user)


def __getattr__(name: str) -> object:
    """Import and return one of the classes in `_ON_DEMAND`."""
    from importlib import import_module

    for module, names in _ON_DEMAND.items():
        if name in names:
            return getattr(import_module(f"foldmem.{module}"), name)
    raise AttributeError(f"module 'foldmem' has no attribute {name!r}")
