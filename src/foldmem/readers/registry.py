"""The table of the formats that foldmem can read, and the choice of a reader for a file.

A reader's module is imported only when it is needed, so that a hook loads no reader but its own host's.
"""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from foldmem.core.hosts import HOSTS, match_host, not_a_host
from foldmem.readers.base import AgentReader

if TYPE_CHECKING:
    from foldmem.readers.records import MemoryReader, RecordReader

    Reader = AgentReader | RecordReader | MemoryReader

EXPORT = "export"  # The reader of foldmem's own exports.
_WEB_CHATS = ("chatgpt", "claude-ai")  # These are no agents, but their sessions name them as their host.

# Each module has a READER of the same name. A name is part of the ids of the turns that it reads, so never change one.
# Readers are asked in this order, and the first to claim a file takes it.
READERS = {
    "claude-memory": "foldmem.readers.claude_code.memory",
    "claude-code": "foldmem.readers.claude_code.reader",
    "codex": "foldmem.readers.codex.reader",
    "gemini": "foldmem.readers.gemini.reader",
    "opencode": "foldmem.readers.opencode.reader",
    "qwen": "foldmem.readers.qwen",
    "copilot": "foldmem.readers.copilot",
    "pi": "foldmem.readers.pi.reader",
    "openclaw": "foldmem.readers.pi.openclaw",
    "droid": "foldmem.readers.droid",
    "kimi": "foldmem.readers.kimi",
    "cursor": "foldmem.readers.cursor.reader",
    "cline": "foldmem.readers.cline.reader",
    "roo": "foldmem.readers.cline.roo",
    "vscode": "foldmem.readers.vscode.reader",
    "amp": "foldmem.readers.amp",
    "continue": "foldmem.readers.continue_dev",
    "goose": "foldmem.readers.goose",
    "aider": "foldmem.readers.aider",
    "chatgpt": "foldmem.readers.web_chats.chatgpt",
    "claude-ai": "foldmem.readers.web_chats.claude",
    EXPORT: "foldmem.readers.export",
    "optmem": "foldmem.readers.optmem",
    "dated-notes": "foldmem.readers.dated_notes",
    "agres": "foldmem.readers.agres.reader",
    "indusagi": "foldmem.readers.indusagi",
    "orager": "foldmem.readers.orager.reader",
    "plain": "foldmem.readers.plain",  # It claims every file, and says what is wrong with one. Keep it last.
}


def load(name: str) -> "Reader":
    """Import and return the reader with this name."""
    reader: Reader = import_module(READERS[name]).READER
    return reader


def reader_of(path: str) -> "Reader":
    """Return the reader that takes this file. A file in no known format goes to the plain reader, which refuses it."""
    from foldmem.readers.opening import Opening

    opening = Opening(path)
    return next(reader for reader in map(load, READERS) if reader.claims(opening))


def assign(paths: Iterable[str]) -> "dict[str, Reader]":
    """Return the reader of each file, leaving out those that only accompany another, such as a database's journal."""
    from foldmem.readers.records import RecordReader

    side_suffixes: tuple[str, ...] = ()
    for name in READERS:
        side_suffixes += load(name).side_suffixes
    readers = {path: reader_of(path) for path in paths if not path.endswith(side_suffixes)}
    side_folders = set()
    for path, reader in readers.items():
        if isinstance(reader, RecordReader) and reader.side_folder:
            side_folders.add(os.path.join(os.path.dirname(path), reader.side_folder))
    return {path: reader for path, reader in readers.items() if os.path.dirname(path) not in side_folders}


def history() -> list[str]:
    """Return the path of every file on this machine that a reader knows where to find."""
    paths: list[str] = []
    for reader in map(load, READERS):
        if reader.history:
            paths += reader.history()
    return paths


def agent_named(spelling: str) -> str:
    """Return the name of the agent that a person means by "Claude" or "gemini-cli". Raise BadInput if none is read."""
    # The hosts that have hooks are tried first, since that imports no reader.
    name = match_host(spelling, HOSTS) or match_host(spelling, [*_agent_names(), *_WEB_CHATS])
    if not name:
        raise not_a_host(spelling, [*_agent_names(), *_WEB_CHATS])
    return name


def agent_reader(name: str) -> AgentReader:
    """Return the reader of this agent's transcripts. Raise BadInput if there is none."""
    if name in READERS:
        reader = load(name)
        if isinstance(reader, AgentReader):
            return reader
    raise not_a_host(name, _agent_names())


def _agent_names() -> list[str]:
    return [name for name in READERS if isinstance(load(name), AgentReader)]
