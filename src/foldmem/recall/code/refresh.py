"""Bringing the index of code in line with the files on disk.

A file in the project is stored under its relative path, which the project's other work trees and clones share.
Any other file is stored under its absolute path.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.limits import SOURCE_FILE_BYTES
from foldmem.core.progress import Progress
from foldmem.core.reports import Indexed
from foldmem.machine.repository import work_tree
from foldmem.recall import indexing
from foldmem.recall.code.chunks import chunks_match, split_into_chunks
from foldmem.recall.code.walk import files_under
from foldmem.recall.passages import ref_of
from foldmem.store import code
from foldmem.store.code import FileStamp
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace

FILES_PER_WRITE = 100
CHARS_PER_BAD_BYTE = 20  # A file with more than one undecodable byte in so many characters is not text.


def refresh(namespace: OpenNamespace, path: str | None, limit: int | None, progress: Progress | None) -> Indexed:
    """Index at most `limit` new or changed files under `path`, and drop those that are gone or now ignored."""
    project = Path(work_tree(os.getcwd()) or os.getcwd()).resolve()
    start = Path(path).expanduser().resolve() if path else project
    with namespace.read():
        stored = code.files(namespace)
    stored_under_start = [name for name in stored if (project / name).is_relative_to(start)]
    if not start.exists() and not stored_under_start:
        raise BadInput(f"{path} does not exist. Give a folder or a file to index.")

    on_disk = _stamps_on_disk(project, start)
    changed, only_touched = _compare(namespace, project, stored, on_disk)
    if only_touched:
        with namespace.write():
            for name in only_touched:
                code.update_stamp(namespace, name, on_disk[name])

    due = changed[:limit]
    indexed_count = 0
    done_count = 0
    for batch in batched(due, FILES_PER_WRITE):
        indexed_count += _index_files(namespace, project, batch, on_disk)
        done_count += len(batch)
        if progress:
            progress(done_count, len(due))

    gone = [name for name in stored_under_start if name not in on_disk]
    for batch in batched(gone, FILES_PER_WRITE):
        with namespace.write():
            for name in batch:
                indexing.remove_file(namespace, name)

    return Indexed(
        files=indexed_count,
        unchanged=len(on_disk) - len(changed),
        removed=len(gone),
        skipped=len(due) - indexed_count,
        left=len(changed) - len(due),
    )


def _stamps_on_disk(project: Path, start: Path) -> dict[str, FileStamp]:
    """Return the time and size of each readable file under `start` that may be indexed, by its stored name."""
    if not start.exists():
        return {}
    stamps = {}
    for file in files_under(_root_for_ignore_rules(project, start), start):
        try:
            status = file.stat()
        except OSError:
            continue
        if os.access(file, os.R_OK):
            name = file.relative_to(project) if file.is_relative_to(project) else file
            stamps[name.as_posix()] = FileStamp(status.st_mtime_ns // 1_000, status.st_size)
    return stamps


def _root_for_ignore_rules(project: Path, start: Path) -> Path:
    """Return the highest folder whose ignore files apply to `start`."""
    own_work_tree = work_tree(str(start))
    if own_work_tree:
        return Path(own_work_tree)
    if start.is_relative_to(project):
        return project
    if start.is_dir():
        return start
    return start.parent


def _compare(
    namespace: OpenNamespace, project: Path, stored: Mapping[str, FileStamp], on_disk: Mapping[str, FileStamp]
) -> tuple[list[str], list[str]]:
    """Return the files that are new or changed, and those that have only a new time.

    Another work tree, or a checkout, gives the same text another time. Such a file keeps its terms and vectors.
    """
    changed = []
    only_touched = []
    for name, stamp in on_disk.items():
        old_stamp = stored.get(name)
        if old_stamp == stamp:
            continue
        if old_stamp and old_stamp.size == stamp.size and _has_stored_text(namespace, project, name, stamp):
            only_touched.append(name)
        else:
            changed.append(name)
    return changed, only_touched


def _has_stored_text(namespace: OpenNamespace, project: Path, name: str, stamp: FileStamp) -> bool:
    with namespace.read():
        rows = code.rows_of(namespace, name)
        stored_chunks = sorted(chunk for *_, chunk in code.load(namespace, rows))
    return bool(stored_chunks) and chunks_match(stored_chunks, _read_text(project / name, stamp))


def _index_files(namespace: OpenNamespace, project: Path, names: Sequence[str], stamps: Mapping[str, FileStamp]) -> int:
    """Read the files, store them in one transaction, and return how many had any text."""
    chunks_by_name = {}
    for name in names:
        text = _read_text(project / name, stamps[name])
        chunks_by_name[name] = split_into_chunks(namespace.redacted(text, keep_lines=True))

    with_text = 0
    with namespace.write():
        for name, file_chunks in chunks_by_name.items():
            indexing.remove_file(namespace, name)
            rows = code.add(namespace, name, stamps[name], file_chunks)
            indexing.add(namespace, [ref_of("code", row) for row in rows])
            if file_chunks:
                with_text += 1
    return with_text


def _read_text(file: Path, stamp: FileStamp) -> str:
    """Return the file's text, or an empty string if it is too large, unreadable or not text."""
    if stamp.size > SOURCE_FILE_BYTES:
        return ""
    try:
        text = file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""
    if "\0" in text or text.count("\ufffd") > len(text) // CHARS_PER_BAD_BYTE:
        return ""
    return text
