"""Writing a namespace out: as records that import whole, or as Markdown to read."""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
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


def records(namespace: OpenNamespace, session: str | None = None) -> Iterator[archive.Record]:
    """Turns come last, so that an import has met every reason to refuse before it writes the bulk."""
    if session is None:
        yield from (head.info for head in reversed(sessions.listing(namespace)))
        yield from pins.listing(namespace)
        yield from checkpoints.listing(namespace)
        yield from operations.listing(namespace)
        yield from chain(notes.stream(namespace), notes.summaries(namespace))
        yield from chain(
            stored.listing(namespace, Ticket), stored.listing(namespace, Fact), stored.listing(namespace, Entry)
        )
        yield from (turn for _, turn in turns.stream(namespace, turns.rows_of(namespace)))
    else:
        head = sessions.get(namespace, session)
        yield head.info
        yield from checkpoints.listing(namespace, session)
        yield from (
            turn._replace(session=session) for _, turn in turns.stream(namespace, turns.path(namespace, head.position))
        )


def export(namespace: OpenNamespace, to: str | TextIO, session: str | None, format: str) -> None:
    if format not in ("jsonl", "markdown"):
        raise BadInput(f"the format is {quoted(format)}. Use jsonl or markdown.")
    if (
        isinstance(to, str)
        and namespace.db.path
        and os.path.realpath(to).startswith(os.path.realpath(namespace.db.path))
    ):
        raise BadInput(f"{to} is the store itself. Export to another file.")
    with namespace.read():
        if session is not None:
            sessions.get(namespace, session)
        # As when a backup is run from the wrong folder.
        if not namespace.row and isinstance(to, str) and os.path.isfile(to) and os.path.getsize(to):
            raise NotFound(
                f"namespace {namespace.name} is empty, so {to} was left as it is. See: foldmem namespaces list"
            )
        if format == "markdown" and isinstance(to, str) and (os.path.isdir(to) or to.endswith(("/", os.sep))):
            os.makedirs(to, exist_ok=True)
            files = {"sessions.md": partial(markdown.of_sessions, session=session)} if session else markdown.FILES
            for name, lines in files.items():
                _write(os.path.join(to, name), lines(namespace))
        else:
            _write(to, (_json_lines if format == "jsonl" else _markdown)(namespace, session))
    if isinstance(to, str):
        with (
            suppress(StoreError),
            namespace.write(),
        ):  # Exporting is how one gets out of a store that cannot be written.
            known_copies.add(namespace, to)


def _json_lines(namespace: OpenNamespace, session: str | None) -> Iterator[str]:
    yield archive.HEADER
    yield from map(archive.write_record, records(namespace, session))


def _markdown(namespace: OpenNamespace, session: str | None) -> Iterator[str]:
    lasting = () if session else chain(markdown.of_memory(namespace), markdown.of_notes(namespace))
    return chain(lasting, markdown.of_sessions(namespace, session))


def _write(to: str | TextIO, lines: Iterator[str]) -> None:
    with replacing(to) if isinstance(to, str) else nullcontext(to) as file:
        file.writelines(f"{line}\n" for line in lines)
