"""Lossless memory for AI agents: keep every word, fold old turns out of the window, unfold the exact text."""

from typing import TYPE_CHECKING

from foldmem.api.opened import Path
from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError
from foldmem.core.records import Hit, Pack, Pin
from foldmem.core.turns import Turn
from foldmem.memory import Memory

if TYPE_CHECKING:
    from foldmem.session import Session
    from foldmem.window.render import Window

__version__ = "0.1.0"
__all__ = [
    "BadInput",
    "FoldmemError",
    "Hit",
    "Memory",
    "NotFound",
    "Pack",
    "Pin",
    "Session",
    "StoreError",
    "Turn",
    "Window",
    "open",
]


def open(path: Path | None = None, namespace: str | None = None) -> Memory:
    """Open a store, making it if need be. The defaults are the user's own store and this repository's namespace."""
    return Memory(path, namespace)


def __getattr__(name: str) -> object:
    """The window's machinery is imported on demand, so that a search or a note starts without it."""
    if name not in ("Session", "Window"):
        raise AttributeError(f"module 'foldmem' has no attribute {name!r}")
    from foldmem import session

    return getattr(session, name)
