"""The route that runs an agent in a namespace, and streams its events to the caller."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from threading import Semaphore, Thread
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from foldmem.api.base import confined
from foldmem.core.text import quoted
from foldmem.integrations.tools import READING_TOOLS
from foldmem.memory import Memory
from foldmem.server.dependencies import needs
from foldmem.server.request import RequestContext
from foldmem.server.responses import RequestBody

if TYPE_CHECKING:  # A server that runs no agents works without the `agent` extra.
    from foldmem.agent import Agent
    from foldmem.agent.events import Event

router = APIRouter(prefix="/v1", tags=["runs"])

MAX_RUNS_PER_REPLICA = 8
MEMORY_TOOLS = (*READING_TOOLS, "note", "nap", "remember")


class Run(RequestBody):
    """A prompt for an agent, and the most replies that it may take."""

    prompt: str = Field(pattern=r"\S")
    max_turns: int = Field(50, ge=1, le=1_000)


class AgentFactory:
    """Creates agents with the options that the server's owner chose, and limits how many run at once.

    Without a `workspace`, an agent has only the memory tools, and sees no file.
    """

    def __init__(self, model: str, workspace: str | None = None, max_cost_usd: float | None = None) -> None:
        self._model = model
        self._workspace = workspace
        self._max_cost_usd = max_cost_usd
        self._slots = Semaphore(MAX_RUNS_PER_REPLICA)

    def create(self, memory: Memory, run: Run, session: str | None, resources: ExitStack) -> "Agent":
        """Return an agent for one run, or answer 429 if too many are running. Closing `resources` frees its slot."""
        from foldmem.agent import Agent

        if not self._slots.acquire(blocking=False):
            advice = f"{MAX_RUNS_PER_REPLICA} agents are running here. Try again."
            raise HTTPException(429, advice, {"Retry-After": "10"})
        resources.callback(self._slots.release)

        tool_options: dict[str, Any]
        if self._workspace:
            tool_options = {"workspace": self._workspace}
        else:
            empty_folder = resources.enter_context(TemporaryDirectory())
            tool_options = {"workspace": empty_folder, "only": MEMORY_TOOLS, "mcp_servers": {}}
        return Agent(
            self._model,
            memory=memory,
            session=session,
            max_turns=run.max_turns,
            max_cost_usd=self._max_cost_usd,
            **tool_options,
        )


class _BackgroundRun:
    """An agent at work in a thread of its own, since it would block the server's event loop while it uses the store.

    Its events arrive in the queue `events`, followed by None. Its `resources` are closed when it ends.
    """

    def __init__(self, agent: "Agent", prompt: str, resources: ExitStack) -> None:
        self.events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._agent = agent
        self._is_stopped = False
        self._server_loop = asyncio.get_running_loop()
        agent.subscribe(self._forward)
        Thread(target=self._run, args=(prompt, resources), daemon=True).start()

    def stop(self) -> None:
        """Abort the run, unless it has ended."""
        self._is_stopped = True
        self._agent.abort()

    def _run(self, prompt: str, resources: ExitStack) -> None:
        try:
            with resources:
                self._agent.run_sync(prompt)
        finally:
            self._server_loop.call_soon_threadsafe(self.events.put_nowait, None)

    def _forward(self, event: "Event") -> None:
        if self._is_stopped:  # An abort that came before the run began had no effect.
            self._agent.abort()
        self._server_loop.call_soon_threadsafe(self.events.put_nowait, event)


async def _start_run(
    ctx: Annotated[RequestContext, needs("run")],
    body: Run,
    request: Request,
    session: Annotated[str | None, Query(description="A session that exists is resumed.")] = None,
) -> _BackgroundRun:
    """Start the run. This is a dependency, so that a refusal gets its own HTTP status before the stream begins."""
    agents = request.app.state.agents
    if not agents:
        raise HTTPException(403, "this server runs no agents. Its owner can start it with --allow-runs.")
    agent, resources = await run_in_threadpool(_prepare, agents, request.app.state.pool.open, ctx, body, session)
    return _BackgroundRun(agent, body.prompt, resources)


def _prepare(
    agents: AgentFactory, open_connection: Callable[[], Memory], ctx: RequestContext, run: Run, session: str | None
) -> tuple["Agent", ExitStack]:
    """Create the agent and audit its run. Return it with the resources to close when the run ends."""
    with ExitStack() as resources:
        # The run outlasts the request's connection, so it gets one of its own.
        connection = resources.enter_context(open_connection())
        agent = agents.create(confined(connection, ctx.namespace_name), run, session, resources)
        with ctx.namespace.write():
            earlier = ctx.earlier_receipt()
            if earlier:
                raise HTTPException(409, f"this run has begun before. See its session, {quoted(earlier['session'])}.")
            ctx.audit("run", {"session": agent.session})
        return agent, resources.pop_all()


@router.post("/runs", response_class=EventSourceResponse)
async def run(running: Annotated[_BackgroundRun, Depends(_start_run)]) -> AsyncIterator[ServerSentEvent]:
    """Run an agent and stream its events, each named by its `type`.

    The last is `settled` or `faulted`. Hanging up aborts the run.
    """
    try:
        while event := await running.events.get():
            yield ServerSentEvent(event=event.type, raw_data=json.dumps(event.model_dump()))
    finally:
        running.stop()
