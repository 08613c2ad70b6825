"""Writing a namespace out: as records that import whole, or as Markdown to read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from foldmem.core.errors import BadInput, NotFound, StoreError
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.text import quoted
from foldmem.formats import archive
from foldmem.machine.files import replacing
from foldmem.store import checkpoints, known_copies, notes, operations, pins, sessions, turns
from foldmem.store import records as stored
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer import markdown


def export(namespace: OpenNamespace, to: str | TextIO, session: str | None, format: str) -> None:
    """Write the namespace, or one session, to a path or an open file. Markdown may also go to a folder."""
    if format not in ("jsonl", "markdown"):
        raise BadInput(f"the format is {quoted(format)}. Use jsonl or markdown.")
    with namespace.read():
        if session is not None:
            sessions.get(namespace, session)  # This raises if there is none, before anything is written.
        lines = _json_lines(namespace, session) if format == "jsonl" else markdown.of_all(namespace, session)
        if not isinstance(to, str):
            _write_lines(to, lines)
            return
        _check_safe_to_replace(namespace, to)
        if format == "markdown" and (os.path.isdir(to) or to.endswith(("/", os.sep))):
            _write_markdown_folder(namespace, to, session)
        else:
            with replacing(to) as file:
                _write_lines(file, lines)
    with suppress(StoreError), namespace.write():  # Exporting is how one gets out of a store that cannot be written.
        known_copies.add(namespace, to)


def records(namespace: OpenNamespace) -> Iterator[archive.Record]:
    """Yield every record of the namespace, in the order of an export: the turns last, each after its parent."""
    for session in reversed(sessions.listing(namespace)):
        yield session.info
    yield from pins.listing(namespace)
    yield from checkpoints.listing(namespace)
    yield from operations.listing(namespace)
    yield from notes.stream(namespace)
    yield from notes.summaries(namespace)
    yield from stored.listing(namespace, Ticket)
    yield from stored.listing(namespace, Fact)
    yield from stored.listing(namespace, Entry)
    for _, turn in turns.stream(namespace, turns.rows_of(namespace)):
        yield turn


def _session_records(namespace: OpenNamespace, name: str) -> Iterator[archive.Record]:
    """Yield one session's records. Turns that it shares with another session are filed under it."""
    session = sessions.get(namespace, name)
    yield session.info
    yield from checkpoints.listing(namespace, name)
    yield from (rewind for rewind in operations.listing(namespace, "rewind") if rewind.subject == name)
    for _, turn in turns.stream(namespace, turns.path(namespace, session.position)):
        yield turn._replace(session=name)


def _json_lines(namespace: OpenNamespace, session: str | None) -> Iterator[str]:
    entries = stored.listing(namespace, Entry) if session is None else []
    yield archive.write_header(archive.version_for(entries))
    chosen = records(namespace) if session is None else _session_records(namespace, session)
    yield from map(archive.write_record, chosen)


def _check_safe_to_replace(namespace: OpenNamespace, path: str) -> None:
    store_path = namespace.db.path
    if store_path and os.path.realpath(path).startswith(os.path.realpath(store_path)):
        raise BadInput(f"{path} is the store itself. Export to another file.")
    # A backup that is run from the wrong folder must not empty the last good one.
    if not namespace.row and os.path.isfile(path) and os.path.getsize(path):
        raise NotFound(
            f"namespace {namespace.name} is empty, so {path} was left as it is. See: foldmem namespaces list"
        )


def _write_markdown_folder(namespace: OpenNamespace, folder: str, session: str | None) -> None:
    os.makedirs(folder, exist_ok=True)
    for name, lines in markdown.files(namespace, session).items():
        with replacing(os.path.join(folder, name)) as file:
            _write_lines(file, lines)


def _write_lines(file: TextIO, lines: Iterator[str]) -> None:
    file.writelines(f"{line}\n" for line in lines)
