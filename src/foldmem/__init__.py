"""Lossless memory for AI agents: keep every word, fold old turns out of the window, unfold the exact text."""

from importlib import import_module
from typing import TYPE_CHECKING

from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError
from foldmem.core.records import Hit, Pack, Pin
from foldmem.core.turns import Turn

if TYPE_CHECKING:
    from foldmem.api.opened import Path
    from foldmem.core.facts import Fact, Ticket
    from foldmem.core.notes import Note, Summary
    from foldmem.core.skills import Skill
    from foldmem.memory import Memory
    from foldmem.session import Session
    from foldmem.window.render import Window

__version__ = "0.1.0"
__all__ = [
    "BadInput",
    "Fact",
    "FoldmemError",
    "Hit",
    "Memory",
    "NotFound",
    "Note",
    "Pack",
    "Pin",
    "Session",
    "Skill",
    "StoreError",
    "Summary",
    "Ticket",
    "Turn",
    "Window",
    "open",
]
_ON_DEMAND = {
    "Fact": "core.facts",
    "Memory": "memory",
    "Note": "core.notes",
    "Session": "session",
    "Skill": "core.skills",
    "Summary": "core.notes",
    "Ticket": "core.facts",
    "Window": "window.render",
}


def open(path: "Path | None" = None, namespace: str | None = None) -> "Memory":
    """Open a store, making it if need be. The defaults are the user's own store and this repository's namespace."""
    from foldmem.memory import Memory

    return Memory(path, namespace)


def __getattr__(name: str) -> object:
    """Some classes are imported on demand, so that a command starts with only what it needs."""
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'foldmem' has no attribute {name!r}")
    return getattr(import_module(f"foldmem.{_ON_DEMAND[name]}"), name)
