"""Sessions, their turns and their windows. A session's name may hold any character, so it goes in the query."""

from typing import Annotated, Any, Literal, NamedTuple

from fastapi import Body, Query
from pydantic import Field, StrictInt

from foldmem.api.base import namespace_of
from foldmem.core.limits import LEAST_BUDGET, MOST_BUDGET
from foldmem.core.records import Checkpoint, SessionInfo
from foldmem.core.turns import Turn
from foldmem.server import responses
from foldmem.server import timeline as outlines
from foldmem.server import usage as spending
from foldmem.server.request import Reader, Writer, recorded
from foldmem.server.responses import Given
from foldmem.session import Session
from foldmem.store import sessions, turns

router = responses.router("sessions")

Budget = Annotated[int, Field(ge=LEAST_BUDGET, le=MOST_BUDGET)]
Point = Annotated[StrictInt | str, Field(description="A turn's id or number, a checkpoint, or -N for N turns back.")]


class NewSession(Given):
    goal: str = ""
    name: str | None = None
    model: str | None = None
    context_size: Budget | None = None


class Messages(Given):
    messages: list[dict[str, Any]] = Field(min_length=1, examples=[[{"role": "user", "content": "Keep the old flow"}]])


class WindowWanted(Given):
    budget: Budget | None = None
    system: str = ""
    tools: list[dict[str, Any]] = Field(default=[], description="They are only counted.")
    shape: Literal["openai", "anthropic"] = "openai"


class Fork(Given):
    name: str | None = None
    at: Point | None = None


class Rewind(Given):
    to: Point


class Reason(Given):
    reason: str = ""


class Head(NamedTuple):
    session: str
    state: str
    head: str | None
    turns: int


class Added(NamedTuple):
    session: str
    ids: list[str]


class Window(NamedTuple):
    session: str
    tokens: int
    budget: int
    turns: int
    folds: list[str]
    folds_at: int
    messages: list[dict[str, Any]]
    system: str | None = None  # In Anthropic's shape.


@router.get("/sessions")
def list_sessions(visit: Reader, limit: Annotated[int | None, Query(ge=1)] = None) -> list[SessionInfo]:
    """The last active first."""
    return visit.memory.sessions()[:limit]


@router.post("/sessions")
@recorded
def start(visit: Writer, body: Annotated[NewSession, Body(default_factory=NewSession)]) -> Head:
    """Start a session. Without a name, it gets the date and a random suffix."""
    return _head(visit.memory.start(**dict(body)))


@router.post("/sessions/end")
@recorded
def end(visit: Writer, session: str) -> Head:
    """Another turn opens it again."""
    (found := visit.memory.session(session)).end()
    return _head(found)


@router.post("/sessions/fork")
@recorded
def fork(visit: Writer, session: str, body: Annotated[Fork, Body(default_factory=Fork)]) -> Head:
    """A new session that shares this one's turns, up to its head or to `at`."""
    return _head(visit.memory.session(session).fork(body.name, at=body.at))


@router.post("/sessions/rewind")
@recorded
def rewind(visit: Writer, session: str, body: Rewind) -> Head:
    """Move the head back. Nothing is deleted."""
    (found := visit.memory.session(session)).rewind(body.to)
    return _head(found)


@router.get("/checkpoints")
def list_checkpoints(visit: Reader, session: str) -> list[Checkpoint]:
    return visit.memory.session(session).checkpoints()


@router.post("/checkpoints")
@recorded
def checkpoint(visit: Writer, session: str, body: Annotated[Reason, Body(default_factory=Reason)]) -> Added:
    """Save this place, to rewind to or fork from."""
    return Added(session, [visit.memory.session(session).checkpoint(body.reason).id])


@router.get("/turns")
def list_turns(
    visit: Reader,
    session: str,
    after: Annotated[int, Query(ge=0, le=MOST_BUDGET, description="A turn's number.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> list[Turn]:
    """The oldest first."""
    with (namespace := namespace_of(visit.memory)).read():
        return turns.load(namespace, turns.path(namespace, sessions.get(namespace, session).position, after)[:limit])


@router.post("/turns")
@recorded
def capture(visit: Writer, session: str, body: Messages) -> Added:
    """Add messages in OpenAI's or Anthropic's shape: all of them, or none. The session is started if need be."""
    return Added(session, [turn.id for turn in visit.memory.session(session, create=True).extend(body.messages)])


@router.post("/window")
def window(visit: Reader, session: str, body: Annotated[WindowWanted, Body(default_factory=WindowWanted)]) -> Window:
    """The messages for the next request to a model, folded as needed."""
    made = visit.memory.session(session).window(body.budget, system=body.system, tools=body.tools)
    request: dict[str, Any] = made.anthropic() if body.shape == "anthropic" else {"messages": made.messages}
    return Window(session, made.tokens, made.budget, made.turns, made.folds, made.folds_at, **request)


@router.get("/timeline")
def timeline(visit: Reader, session: str) -> outlines.Outline:
    """The whole session on a page: folds for its past, and its latest turns."""
    return outlines.of_session(visit.memory.session(session).turns())


@router.get("/usage")
def usage(visit: Reader, session: str, budget: Budget | None = None) -> spending.Spending:
    """The tokens in the model's context as the session went on, and what its replies cost."""
    return spending.of_session(visit.memory.session(session), budget)


def _head(session: Session) -> Head:
    info = session.info
    return Head(info.name, info.state, info.head, info.turns)
