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
from foldmem.store.open_namespace import Scope
from foldmem.transfer import markdown


def records(scope: Scope, session: str | None = None) -> Iterator[archive.Record]:
    """Turns come last, so that an import has met every reason to refuse before it writes the bulk."""
    if session is None:
        yield from (head.info for head in reversed(sessions.listing(scope)))
        yield from pins.listing(scope)
        yield from checkpoints.listing(scope)
        yield from operations.listing(scope)
        yield from chain(notes.stream(scope), notes.summaries(scope))
        yield from chain(stored.listing(scope, Ticket), stored.listing(scope, Fact), stored.listing(scope, Entry))
        yield from (turn for _, turn in turns.stream(scope, turns.rows_of(scope)))
    else:
        head = sessions.get(scope, session)
        yield head.info
        yield from checkpoints.listing(scope, session)
        yield from (turn._replace(session=session) for _, turn in turns.stream(scope, turns.path(scope, head.place)))


def export(scope: Scope, to: str | TextIO, session: str | None, format: str) -> None:
    if format not in ("jsonl", "markdown"):
        raise BadInput(f"the format is {quoted(format)}. Use jsonl or markdown.")
    if isinstance(to, str) and scope.db.path and os.path.realpath(to).startswith(os.path.realpath(scope.db.path)):
        raise BadInput(f"{to} is the store itself. Export to another file.")
    with scope.read():
        if session is not None:
            sessions.get(scope, session)
        # As when a backup is run from the wrong folder.
        if not scope.n and isinstance(to, str) and os.path.isfile(to) and os.path.getsize(to):
            raise NotFound(f"namespace {scope.name} is empty, so {to} was left as it is. See: foldmem namespaces list")
        if format == "markdown" and isinstance(to, str) and (os.path.isdir(to) or to.endswith(("/", os.sep))):
            os.makedirs(to, exist_ok=True)
            files = {"sessions.md": partial(markdown.of_sessions, session=session)} if session else markdown.FILES
            for name, lines in files.items():
                _write(os.path.join(to, name), lines(scope))
        else:
            _write(to, (_json_lines if format == "jsonl" else _markdown)(scope, session))
    if isinstance(to, str):
        with suppress(StoreError), scope.write():  # Exporting is how one gets out of a store that cannot be written.
            known_copies.add(scope, to)


def _json_lines(scope: Scope, session: str | None) -> Iterator[str]:
    yield archive.HEADER
    yield from map(archive.write_record, records(scope, session))


def _markdown(scope: Scope, session: str | None) -> Iterator[str]:
    lasting = () if session else chain(markdown.of_memory(scope), markdown.of_notes(scope))
    return chain(lasting, markdown.of_sessions(scope, session))


def _write(to: str | TextIO, lines: Iterator[str]) -> None:
    with replacing(to) if isinstance(to, str) else nullcontext(to) as file:
        file.writelines(f"{line}\n" for line in lines)
