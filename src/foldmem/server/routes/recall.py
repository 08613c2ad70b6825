"""Finding things again, and erasing them."""

from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Query

from foldmem.core.records import Hit, Kind, Pack
from foldmem.core.turns import Role
from foldmem.server import responses, timeline
from foldmem.server.request import Reader, Reviewer, recorded, require
from foldmem.server.responses import Given

router = responses.router("recall")

Tokens = Annotated[int, Query(ge=0, le=100_000)]
Time = Annotated[str | None, Query(description="A time, a date, or an age such as 7d.")]


class Erasure(Given):
    """Give one of the first three."""

    handle: str | None = None
    session: str | None = None
    matching: str | None = None
    dry_run: bool = False


class Erased(NamedTuple):
    turns: list[str]
    others: list[str]
    spared: int
    dry_run: bool


async def _filters(
    session: str | None = None,
    host: str | None = None,
    role: Role | None = None,
    kind: Annotated[list[Kind] | None, Query()] = None,
    since: Time = None,
    until: Time = None,
) -> dict[str, Any]:
    return {"session": session, "host": host, "role": role, "kind": kind, "since": since, "until": until}


Filters = Annotated[dict[str, Any], Depends(_filters)]


@router.get("/search")
def search(visit: Reader, query: str, only: Filters, limit: Annotated[int, Query(ge=1, le=200)] = 10) -> list[Hit]:
    """The best passages of turns, notes and facts first."""
    return visit.memory.search(query, limit, **only)


@router.get("/context")
def context(visit: Reader, query: str, only: Filters, budget: Tokens = 2_000) -> Pack:
    """Pins, facts and the best exact passages for a question, framed for a model."""
    return visit.memory.context(query, budget, **only)


@router.get("/brief")
def brief(visit: Reader, budget: Tokens = 1_000, session: str | None = None) -> Pack:
    """What an agent should read when it starts. `session` is the one that will read it."""
    return visit.memory.brief(budget, session=session)


@router.get("/unfold/{handle}")
def unfold(visit: Reader, handle: str, whole: Annotated[bool, Query(alias="all")] = False) -> timeline.Outline:
    """The exact turns behind a fold's handle or a turn's id. A long fold gives the folds inside it, unless `all`."""
    found = visit.memory.unfold(handle)
    return timeline.Outline([], found) if whole else timeline.of_fold(found)


@router.post("/erase")
@recorded
def erase(visit: Reviewer, body: Erasure) -> Erased:
    """Remove text for good: a turn, fold, note or fact, a session, or whatever holds some text. It needs write too."""
    require(visit.grant, "write")
    removed = visit.memory.erase(**dict(body))
    return Erased(removed.turns, removed.others, removed.spared, body.dry_run)
