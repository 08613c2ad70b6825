"""Notes and their summaries, pins, and tasks."""

from typing import Annotated, NamedTuple

from fastapi import Query

from foldmem.core.facts import Entry
from foldmem.core.notes import Line
from foldmem.core.records import Pin
from foldmem.server import responses
from foldmem.server.request import Reader, Writer, recorded
from foldmem.server.responses import Given

router = responses.router("notes")


class Text(Given):
    text: str


class Noted(NamedTuple):
    id: str
    number: int
    repeat: bool
    merge: str | None  # A block that now wants a summary.


class Summarised(NamedTuple):
    block: str
    merge: str | None


class Changed(NamedTuple):
    id: str


@router.get("/notes")
def wake(visit: Reader, lines: Annotated[int | None, Query(ge=1, le=10_000)] = None) -> list[Line]:
    """Every note exactly once: recent ones whole, and older ones in blocks."""
    return visit.memory.wake(lines)


@router.post("/notes")
@recorded
def note(visit: Writer, body: Text) -> Noted:
    """Append one line."""
    made = visit.memory.note(body.text)
    return Noted(made.id, made.number, made.repeat, made.merge.block if made.merge else None)


@router.get("/notes/{block}")
def zoom(visit: Reader, block: str) -> list[Line]:
    """The halves of a block such as 16-31."""
    return visit.memory.zoom(block)


@router.post("/notes/{block}/summary")
@recorded
def nap(visit: Writer, block: str, body: Text) -> Summarised:
    """Give a block its one-line summary. `merge` is the oldest block that still wants one."""
    following = visit.memory.nap(block, body.text)
    return Summarised(block, following.block if following else None)


@router.get("/pins")
def list_pins(visit: Reader) -> list[Pin]:
    return visit.memory.pins()


@router.post("/pins")
@recorded
def pin(visit: Writer, body: Text) -> Changed:
    """Keep the text in every window and brief of the namespace."""
    return Changed(visit.memory.pin(body.text).id)


@router.delete("/pins/{id}")
@recorded
def unpin(visit: Writer, id: str) -> Changed:
    return Changed(visit.memory.unpin(id).id)


@router.get("/tasks")
def list_tasks(visit: Reader, done: bool = False) -> list[Entry]:
    """The open ones, and with `done` the others too."""
    return visit.memory.tasks(done=done)


@router.post("/tasks")
@recorded
def open_task(visit: Writer, body: Text, session: str | None = None) -> Changed:
    """It is in every brief until it is done."""
    return Changed(visit.memory.task(body.text, session=session).id)


@router.post("/tasks/{id}/done")
@recorded
def finish_task(visit: Writer, id: str) -> Changed:
    return Changed(visit.memory.finish(id).id)
