"""Routes that find stored text again, or export it."""

from io import StringIO
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Response

from foldmem.conversation.prefixes import whole_id
from foldmem.conversation.unfold import MAX_AROUND
from foldmem.core.fields import parse_json
from foldmem.core.records import Hit, ItemKind, Pack
from foldmem.core.reports import Unfolded
from foldmem.core.turns import Role
from foldmem.server import responses
from foldmem.server.dependencies import Reader
from foldmem.server.timeline import Outline, outline_fold
from foldmem.server.turn_lists import turn_list
from foldmem.store import turns

router = responses.router("recall")

Tokens = Annotated[int, Query(ge=0, le=100_000)]
Around = Annotated[int, Query(ge=0, le=MAX_AROUND, description="How many turns to add on each side of a turn.")]
Time = Annotated[str | None, Query(description="A time, a date, or an age such as 7d.")]


async def _filters(
    session: str | None = None,
    host: str | None = None,
    role: Role | None = None,
    kind: Annotated[list[ItemKind] | None, Query()] = None,
    since: Time = None,
    until: Time = None,
    file: Annotated[str | None, Query(description="Tool calls on this path, folder or base name.")] = None,
    outcome: Literal["passed", "failed", "refused", "interrupted"] | None = None,
    metadata: Annotated[str | None, Query(description="A JSON object of values that a turn must have.")] = None,
) -> dict[str, Any]:
    """Return the query parameters that narrow a search, as keyword arguments for `Memory`."""
    return {
        "session": session,
        "host": host,
        "role": role,
        "kind": kind,
        "since": since,
        "until": until,
        "file": file,
        "outcome": outcome,
        "metadata": parse_json(metadata) if metadata else None,
    }


Filters = Annotated[dict[str, Any], Depends(_filters)]


@router.get("/search")
def search(
    ctx: Reader, filters: Filters, query: str = "", limit: Annotated[int, Query(ge=1, le=200)] = 10
) -> list[Hit]:
    """Find passages of turns, notes and facts, best first. With a filter and no query, the newest come first."""
    return ctx.memory.search(query, limit, **filters)


@router.get("/context")
def context(ctx: Reader, query: str, filters: Filters, budget: Tokens = 2_000) -> Pack:
    """Return pins, facts and the best exact passages for a question, framed for a model."""
    return ctx.memory.context(query, budget, **filters)


@router.get("/brief")
def brief(ctx: Reader, budget: Tokens = 1_000, session: str | None = None) -> Pack:
    """Return what an agent should read when it starts. `session` is the session that will read it."""
    return ctx.memory.brief(budget, session=session)


@router.get("/unfold/{handle}", response_model=Outline)
def unfold(
    ctx: Reader, handle: str, whole: Annotated[bool, Query(alias="all")] = False, around: Around = 0
) -> Outline | Response:
    """Return the exact turns behind a fold's handle or a turn's id.

    A long fold gives the folds inside it instead, unless `all` is set. A unique start of an id is enough.
    """
    namespace = ctx.namespace
    with namespace.read():
        rows = turns.rows_of_handle(namespace, whole_id(namespace, handle))
        if len(rows) == 1:
            rows = turns.with_neighbours(namespace, rows[0], around)
        elif not whole:
            return outline_fold(turns.load(namespace, rows))
        return turn_list(namespace, rows, between=(b'{"folds":[],"turns":[', b"]}"))


@router.get("/peek")
def peek(ctx: Reader, handle: str, around: Around = 0) -> Unfolded:
    """Return the text behind any id, for a model to read. A fold longer than a page gives the folds inside it."""
    return ctx.memory.peek(handle, around=around)


@router.get("/export")
def export(ctx: Reader, session: str | None = None, format: Literal["jsonl", "markdown"] = "jsonl") -> str:
    """Return the text of an export of the namespace, or of one session. This is for small ones, such as a user's."""
    file = StringIO()
    ctx.memory.export(file, session=session, format=format)
    return file.getvalue()
