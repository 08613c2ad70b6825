"""Routes for notes and their summaries, for pins, and for tasks."""

from typing import Annotated, NamedTuple

from fastapi import Query

from foldmem.core.errors import NotFound
from foldmem.core.facts import Entry
from foldmem.core.ids import kind_of
from foldmem.core.notes import Merge, NoteLine
from foldmem.core.records import Pin
from foldmem.core.text import quoted
from foldmem.server import responses
from foldmem.server.dependencies import Reader, Writer, needs
from foldmem.server.request import RequestContext, audited
from foldmem.server.responses import RequestBody
from foldmem.store import notes

router = responses.router("notes")


class Text(RequestBody):
    """The text of a note, a summary, a pin or a task."""

    text: str


class Noted(NamedTuple):
    """The receipt for a note."""

    id: str
    number: int
    repeat: bool
    merge: str | None  # A block of notes, such as 16-31, that now needs a summary.


class Summarised(NamedTuple):
    """The receipt for a summary."""

    block: str
    merge: str | None  # The oldest block that still needs one.


class Changed(NamedTuple):
    """The receipt for a change to a pin or a task."""

    id: str


@router.get("/notes")
def wake(ctx: Reader, lines: Annotated[int | None, Query(ge=1, le=10_000)] = None) -> list[NoteLine]:
    """List every note exactly once: recent ones whole, and older ones summarised in blocks."""
    return ctx.memory.wake(lines)


@router.post("/notes")
@audited
def note(ctx: Writer, body: Text) -> Noted:
    """Append a note of one line."""
    saved = ctx.memory.note(body.text)
    return Noted(saved.id, saved.number, saved.repeat, _block_of(saved.merge))


@router.get("/notes/{block}")
def zoom(ctx: Reader, block: str) -> list[NoteLine]:
    """Return the two halves of a block of notes, such as 16-31, or the note with this id."""
    if kind_of(block) != "note":
        return ctx.memory.zoom(block)
    with ctx.namespace.read():
        found = notes.with_id(ctx.namespace, block) if block.isascii() and block.isprintable() else None
    if found is None:
        raise NotFound(f"this namespace has no {quoted(block)}.")
    return [found]


@router.post("/notes/{block}/summary")
@audited
def nap(ctx: Writer, block: str, body: Text) -> Summarised:
    """Give a block its one-line summary. `merge` is the oldest block that still needs one."""
    next_merge = ctx.memory.nap(block, body.text)
    return Summarised(block, _block_of(next_merge))


@router.get("/pins")
def list_pins(ctx: Reader) -> list[Pin]:
    """List the namespace's pins."""
    return ctx.memory.pins()


@router.post("/pins")
@audited
def pin(ctx: Writer, body: Text) -> Changed:
    """Keep the text in every window and brief of the namespace."""
    return Changed(ctx.memory.pin(body.text).id)


@router.delete("/pins/{id}")
@audited
def unpin(ctx: Annotated[RequestContext, needs("write", "review")], id: str) -> Changed:
    """Remove a pin."""
    return Changed(ctx.memory.unpin(id).id)


@router.get("/tasks")
def list_tasks(ctx: Reader, done: bool = False) -> list[Entry]:
    """List the open tasks. With `done`, list the finished ones too."""
    return ctx.memory.tasks(done=done)


@router.post("/tasks")
@audited
def open_task(ctx: Writer, body: Text, session: str | None = None) -> Changed:
    """Open a task. It is in every brief until it is done."""
    return Changed(ctx.memory.task(body.text, session=session).id)


@router.post("/tasks/{id}/done")
@audited
def finish_task(ctx: Writer, id: str) -> Changed:
    """Mark a task as done."""
    return Changed(ctx.memory.finish(id).id)


def _block_of(merge: Merge | None) -> str | None:
    return merge.block if merge else None
