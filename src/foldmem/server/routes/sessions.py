"""Routes for sessions, their turns and their windows.

A session's name may hold any character, so it goes in the query and not in the path.
"""

from typing import Annotated, Any, Literal, NamedTuple

from fastapi import Body, Query, Request, Response
from pydantic import Field, StrictInt

from foldmem.conversation import resent
from foldmem.conversation.trail import Trail
from foldmem.core.limits import MAX_BUDGET, MIN_BUDGET
from foldmem.core.metadata import Metadata
from foldmem.core.records import Checkpoint, SessionInfo
from foldmem.core.turns import Turn
from foldmem.formats import plain
from foldmem.server import responses
from foldmem.server.dependencies import Reader, Writer
from foldmem.server.request import audited
from foldmem.server.responses import RequestBody
from foldmem.server.timeline import Outline, outline_session
from foldmem.server.turn_lists import turn_list
from foldmem.server.usage import Spending, spending_of
from foldmem.session import Session
from foldmem.store import sessions, turns
from foldmem.worklog.timeline import titles_of

router = responses.router("sessions")

Budget = Annotated[int, Field(ge=MIN_BUDGET, le=MAX_BUDGET)]
Point = Annotated[StrictInt | str, Field(description="A turn's id or number, a checkpoint, or -N for N turns back.")]


class NewSession(RequestBody):
    """The details of a session to start."""

    goal: str = ""
    name: str | None = None
    model: str | None = None
    context_size: Budget | None = None
    metadata: Metadata | None = None


class Messages(RequestBody):
    """Messages to add to a session, in any provider's shape, or as lines of the `plain` transcript format."""

    messages: list[dict[str, Any]] = Field(min_length=1, examples=[[{"role": "user", "content": "Keep the old flow"}]])
    plain: bool = False
    metadata: Metadata | None = None


class Continuation(RequestBody):
    """How a session is to end: the turn that it keeps last, and the messages after it, in the plain format."""

    after: str | None
    messages: list[dict[str, Any]]


class WindowWanted(RequestBody):
    """How large a window may be, what else must fit in it, and which provider's shape it takes."""

    budget: Budget | None = None
    system: str = ""
    tools: list[dict[str, Any]] = Field(default=[], description="They are only counted.")
    shape: Literal["openai", "anthropic", "plain"] = "openai"


class Fork(RequestBody):
    """The name of a new session, and the last turn that it shares with the old one."""

    name: str | None = None
    at: Point | None = None


class Rewind(RequestBody):
    """Where to move a session's head."""

    to: Point


class Reason(RequestBody):
    """Why a checkpoint is saved."""

    reason: str = ""


# A named tuple cannot inherit fields, so this one is made from those of SessionInfo.
TitledSession = NamedTuple("TitledSession", [*SessionInfo.__annotations__.items(), ("title", str)])  # type: ignore[misc]


class Head(NamedTuple):
    """Where a session stands after a change."""

    session: str
    state: str
    head: str | None  # The id of its last turn.
    turns: int


class Added(NamedTuple):
    """The ids of the turns or the checkpoint that a session has gained."""

    session: str
    ids: list[str]


class Window(NamedTuple):
    """The messages for a request to a model, with figures about them."""

    session: str
    tokens: int
    budget: int
    turns: int
    folds: list[str]
    folds_at: int
    messages: list[dict[str, Any]]
    system: str | None = None  # Only Anthropic's shape keeps this apart from the messages.


@router.get("/sessions")
def list_sessions(ctx: Reader, limit: Annotated[int | None, Query(ge=1)] = None) -> list[TitledSession]:
    """List the sessions, the most recently active first."""
    titles = titles_of(ctx.namespace)
    return [TitledSession._make([*info, titles.get(info.name, info.goal)]) for info in ctx.memory.sessions()[:limit]]


@router.post("/sessions")
@audited
def start(ctx: Writer, body: Annotated[NewSession, Body(default_factory=NewSession)]) -> Head:
    """Start a session. Without a name, it gets the date and a random suffix."""
    return _head_of(ctx.memory.start(**dict(body)))


@router.post("/sessions/end")
@audited
def end(ctx: Writer, session: str) -> Head:
    """End a session. Another turn opens it again."""
    found = ctx.memory.session(session)
    found.end()
    return _head_of(found)


@router.post("/sessions/fork")
@audited
def fork(ctx: Writer, session: str, body: Annotated[Fork, Body(default_factory=Fork)]) -> Head:
    """Start a session that shares this one's turns, up to its head or to `at`."""
    forked = ctx.memory.session(session).fork(body.name, at=body.at)
    return _head_of(forked)


@router.post("/sessions/rewind")
@audited
def rewind(ctx: Writer, session: str, body: Rewind) -> Head:
    """Move a session's head back. Nothing is deleted."""
    found = ctx.memory.session(session)
    found.rewind(body.to)
    return _head_of(found)


@router.get("/checkpoints")
def list_checkpoints(ctx: Reader, session: str) -> list[Checkpoint]:
    """List a session's checkpoints."""
    return ctx.memory.session(session).checkpoints()


@router.post("/checkpoints")
@audited
def checkpoint(ctx: Writer, session: str, body: Annotated[Reason, Body(default_factory=Reason)]) -> Added:
    """Save where a session stands, to rewind to or fork from."""
    saved = ctx.memory.session(session).checkpoint(body.reason)
    return Added(session, [saved.id])


@router.get("/turns", response_model=list[Turn])
def list_turns(
    ctx: Reader,
    request: Request,
    session: str,
    after: Annotated[int, Query(ge=0, le=MAX_BUDGET, description="A turn's number.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
    last: Annotated[int | None, Query(ge=0, description="Only so many, from the end.")] = None,
) -> Response:
    """List a session's turns that follow turn number `after`, oldest first.

    If there are more than `limit`, the header Link has the query for the next ones.
    """
    with ctx.namespace.read():
        head = sessions.get(ctx.namespace, session).position
        if last is not None:
            after = max(after, head.number - last)
        rows = turns.path(ctx.namespace, head, after)
        headers = {}
        if len(rows) > limit:
            headers["Link"] = f'<?{request.url.include_query_params(after=after + limit).query}>; rel="next"'
        return turn_list(ctx.namespace, rows[:limit], headers=headers)


@router.post("/turns")
@audited
def capture(ctx: Writer, session: str, body: Messages) -> Added:
    """Add messages: all of them, or none. The session is started if need be."""
    messages = map(plain.read_message, body.messages) if body.plain else body.messages
    stored = ctx.memory.session(session, create=True).extend(messages, metadata=body.metadata)
    return Added(session, [turn.id for turn in stored])


@router.get("/trail")
def trail(ctx: Reader, session: str, message_id: str = "") -> Trail:
    """Return the ids of a session's turns, from which a client works out what is new in its history."""
    return resent.trail_of(ctx.namespace, session, message_id)


@router.post("/trail")
@audited
def continue_trail(ctx: Writer, session: str, body: Continuation) -> Added:
    """Make a session end with these messages. Turns that came after `after` until now stay as a branch."""
    messages = [plain.read_message(line) for line in body.messages]
    stored = resent.continue_after(ctx.namespace, session, body.after, messages)
    return Added(session, [turn.id for turn in stored])


@router.post("/window")
def window(ctx: Reader, session: str, body: Annotated[WindowWanted, Body(default_factory=WindowWanted)]) -> Window:
    """Return the messages for the next request to a model, folded as needed."""
    built = ctx.memory.session(session).window(body.budget, system=body.system, tools=body.tools)
    request: dict[str, Any] = {"messages": built.messages}
    if body.shape == "anthropic":
        request = built.anthropic()
    elif body.shape == "plain":
        request = {"messages": [plain.write_message(part) for part in built.parts]}
    return Window(session, built.tokens, built.budget, built.turns, built.folds, built.folds_at, **request)


@router.get("/timeline")
def timeline(ctx: Reader, session: str) -> Outline:
    """Return the whole session on one page: folds for its past, and its latest turns."""
    return outline_session(ctx.memory.session(session).turns())


@router.get("/usage")
def usage(ctx: Reader, session: str, budget: Budget | None = None) -> Spending:
    """Return the tokens in the model's context as the session went on, and what its replies cost."""
    return spending_of(ctx.memory.session(session), ctx.namespace.settings, budget)


def _head_of(session: Session) -> Head:
    info = session.info
    return Head(info.name, info.state, info.head, info.turns)
