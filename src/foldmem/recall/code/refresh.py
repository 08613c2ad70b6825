"""Bringing the index in line with the files on disk."""

import os
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.limits import SOURCE_BYTES
from foldmem.core.progress import Progress
from foldmem.core.reports import Indexed
from foldmem.machine.repository import work_tree
from foldmem.machine.settings import Settings
from foldmem.recall import indexing
from foldmem.recall.code.chunks import are_of, chunked
from foldmem.recall.code.walk import files_under
from foldmem.recall.passages import ref_of
from foldmem.redaction.standard import redact
from foldmem.store import code
from foldmem.store.code import Chunk, Stamp
from foldmem.store.database import chunks
from foldmem.store.open_namespace import OpenNamespace


def refresh(namespace: OpenNamespace, path: str | None, limit: int | None, progress: Progress | None) -> Indexed:
    """Read at most `limit` new or changed files under `path`, and drop those that are gone or now ignored."""
    here = Path(work_tree(os.getcwd()) or os.getcwd()).resolve()
    start = Path(path).expanduser().resolve() if path else here
    with namespace.read():
        known = code.files(namespace)
    under = [each for each in known if (here / each).is_relative_to(start)]
    if not (start.exists() or under):
        raise BadInput(f"{path} does not exist. Give a folder or a file to index.")
    top = Path(
        work_tree(str(start)) or (here if start.is_relative_to(here) else start if start.is_dir() else start.parent)
    )

    def name(file: Path) -> str:
        """Within the project a relative path, which its other work trees and clones share."""
        return (file.relative_to(here) if file.is_relative_to(here) else file).as_posix()

    files = files_under(top, start) if start.exists() else ()
    present = {name(file): stamp for file in files if (stamp := _stamp(file))}
    gone = [each for each in under if each not in present]
    changed = [
        each for each, stamp in present.items() if not _is_indexed(namespace, here, each, known.get(each), stamp)
    ]
    if touched := {each for each, stamp in present.items() if known.get(each) != stamp}.difference(changed):
        with namespace.write():
            for each in touched:
                code.restamp(namespace, each, present[each])
    due, indexed = changed[:limit], 0
    for number, batch in enumerate(chunks(due, 100)):
        read = {each: _read(here / each, present[each], namespace.settings) for each in batch}
        indexed += sum(map(bool, read.values()))
        with namespace.write():
            for each, pieces in read.items():
                drop(namespace, each)
                indexing.add(namespace, [ref_of("code", n) for n in code.add(namespace, each, present[each], pieces)])
        if progress:
            progress(number * 100 + len(batch), len(due))
    for batch in chunks(gone, 100):
        with namespace.write():
            for each in batch:
                drop(namespace, each)
    return Indexed(indexed, len(present) - len(changed), len(gone), len(due) - indexed, len(changed) - len(due))


def drop(namespace: OpenNamespace, name: str) -> None:
    indexing.remove(namespace, [ref_of("code", n) for n in code.rows_of(namespace, name)])
    code.remove(namespace, name)


def _stamp(file: Path) -> Stamp | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return Stamp(found.st_mtime_ns // 1_000, found.st_size) if os.access(file, os.R_OK) else None


def _is_indexed(namespace: OpenNamespace, here: Path, name: str, known: Stamp | None, stamp: Stamp) -> bool:
    """Another work tree, or a checkout, gives the same text another time. Comparing spares its terms and vectors."""
    if known == stamp or known is None or known.size != stamp.size:
        return known == stamp
    with namespace.read():
        stored = sorted(chunk for *_, chunk in code.load(namespace, code.rows_of(namespace, name)))
    return bool(stored) and are_of(stored, _text(here / name, stamp))


def _read(file: Path, stamp: Stamp, settings: Settings) -> list[Chunk]:
    text = _text(file, stamp)
    return chunked(redact(text, keep_lines=True) if settings.redact else text)


def _text(file: Path, stamp: Stamp) -> str:
    """Empty for what is too large or not text."""
    try:
        text = file.read_text("utf-8-sig", errors="replace") if stamp.size <= SOURCE_BYTES else ""
    except OSError:
        return ""
    return "" if "\0" in text or text.count("\ufffd") > len(text) // 20 else text
