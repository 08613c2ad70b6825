"""Finding the history that agents have left on this machine, and the reader for each of its files."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from foldmem.core.errors import BadInput
from foldmem.readers import registry
from foldmem.readers.base import AgentReader
from foldmem.transfer import host_backlog
from foldmem.transfer.host_reading import file_size

if TYPE_CHECKING:
    from foldmem.readers.registry import Reader

_START_BYTES = 4_096


def discover(reader_names: Iterable[str]) -> "tuple[dict[str, Reader], list[str]]":
    """Return the reader of each file that these readers find, and what is wrong with those that are left out.

    A file in an agent's folder is read as that agent's even if its start is too damaged to show it.
    """
    readers: dict[str, Reader] = {}
    skipped = []
    for finder in map(registry.load, reader_names):
        try:
            paths = list(finder.history()) if finder.history else []
        except OSError as error:
            skipped.append(f"the history of {finder.name}: {error.filename}: {error.strerror}.")
            continue
        paths += [entry.source.path for entry in host_backlog.listing() if entry.source.host == finder.name]
        for path, reader in registry.assign(_distinct(paths)).items():
            if not isinstance(finder, AgentReader) or isinstance(reader, AgentReader):
                readers[path] = reader
            elif problem := _problem(finder, path):
                skipped.append(problem)
            else:
                readers[path] = finder
    return readers, skipped


def _distinct(paths: list[str]) -> list[str]:
    """Return one path for each file that has anything in it."""
    by_real_path = {os.path.realpath(path): path for path in reversed(paths) if file_size(path)}
    return list(reversed(by_real_path.values()))


def _problem(reader: AgentReader, path: str) -> str | None:
    """Return why a file that the reader does not recognise cannot be imported, or None if it has turns after all."""
    try:
        if any(batch.messages for batch in reader.batches(path, ended=True)):
            return None
        with open(path, "rb") as file:
            start = file.read(_START_BYTES)
    except (BadInput, OSError) as error:
        return str(error)
    if not start.strip(b"\0"):
        return f"{path}: it holds only zeros, as a power cut can leave."
    if b"\n" not in start and len(start) < _START_BYTES:
        return f"{path}: it stops within its first row, as a crash can leave it."
    return f"{path}: it holds no turn of {reader.name}. It is damaged, or another program's."
