"""Routes that sum up a project and its sessions, for the dashboard."""

from collections import Counter
from typing import Annotated, NamedTuple

from fastapi import Query

from foldmem.api.base import namespace_of
from foldmem.briefing.brief import default_budget
from foldmem.core.records import Pack
from foldmem.server import responses
from foldmem.server.dependencies import Reader
from foldmem.server.session_events import Events, events_of
from foldmem.server.usage import cost_of
from foldmem.store import work_files, work_sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.worklog.update import catch_up

router = responses.router("history")

MAX_FILES = 100


class FileWork(NamedTuple):
    """How much a file of the repository was worked on."""

    path: str
    sessions: int
    edits: int


class Overview(NamedTuple):
    """What a new session would be told now, and the files that most sessions changed."""

    brief: Pack
    files: list[FileWork]


@router.get("/overview")
def overview(ctx: Reader) -> Overview:
    """Return the brief, with the facts about the user if the token is for those, and the files most worked on."""
    memory = ctx.widest_memory()
    brief = memory.brief(default_budget(namespace_of(memory)))
    with ctx.namespace.read():
        return Overview(brief, _most_changed(ctx.namespace))


@router.get("/sessions/events")
def session_events(ctx: Reader, session: str) -> Events:
    """Return what was injected into a session, where it was folded, its calls that went wrong, and its sub-agents."""
    catch_up(ctx.namespace)
    with ctx.namespace.read():
        return events_of(ctx.namespace, session)


@router.get("/sessions/costs")
def session_costs(ctx: Reader, session: Annotated[list[str], Query(max_length=50)]) -> list[float | None]:
    """Return the cost in dollars of each of these sessions, with its sub-agents. It is null if no reply has a price."""
    return [cost_of(ctx.memory, name) for name in session]


def _most_changed(namespace: OpenNamespace) -> list[FileWork]:
    parents = work_sessions.parents(namespace)
    edits: Counter[str] = Counter()
    changers: dict[str, set[int]] = {}
    for row, counts in work_files.changed_by_session(namespace).items():
        edits.update(counts)
        for path in counts:
            changers.setdefault(path, set()).add(parents.get(row, row))
    files = [FileWork(path, len(changers[path]), count) for path, count in edits.items()]
    files.sort(key=lambda file: (-file.sessions, -file.edits, file.path))
    return files[:MAX_FILES]
