"""Routes that tell what earlier sessions did."""

from typing import Annotated

from fastapi import Query

from foldmem.core.history import BlameEntry, TimelineEntry
from foldmem.server import responses
from foldmem.server.dependencies import Reader
from foldmem.server.routes.recall import Time

router = responses.router("history")

Limit = Annotated[int, Query(ge=1, le=1_000)]
Target = Annotated[str, Query(description="A file, a folder, a name that only one file has, or a commit's hash.")]


@router.get("/blame")
def blame(ctx: Reader, target: Target, readers: bool = False, limit: Limit = 100) -> list[BlameEntry]:
    """List the sessions that changed a file or made a commit, the latest first. `readers` adds those that read it."""
    return ctx.memory.blame(target, readers=readers)[:limit]


@router.get("/sessions/timeline")
def sessions_timeline(
    ctx: Reader, since: Time = None, until: Time = None, branch: str | None = None, limit: Limit = 100
) -> list[TimelineEntry]:
    """List what each session did in a period or on a git branch, the latest first."""
    return ctx.memory.timeline(since=since, until=until, branch=branch, limit=limit)
