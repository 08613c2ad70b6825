"""Running an agent in a namespace, and streaming its events."""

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

from foldmem.api.base import confined, namespace_of
from foldmem.core.text import quoted
from foldmem.integrations.tools import READING_TOOLS
from foldmem.memory import Memory
from foldmem.server.request import Visit, needs
from foldmem.server.responses import Given

if TYPE_CHECKING:
    from foldmem.agent import Agent
    from foldmem.agent.events import Event

router = APIRouter(prefix="/v1", tags=["runs"])

MOST_AT_ONCE = 8  # On one replica.
MEMORY_TOOLS = *READING_TOOLS, "note", "nap", "remember"


class Run(Given):
    prompt: str = Field(pattern=r"\S")
    max_turns: int = Field(50, ge=1, le=1_000)


class Agents:
    """The owner's terms. Without a `workspace`, an agent has the memory tools alone, and sees no file."""

    def __init__(self, model: str, workspace: str | None = None, max_cost_usd: float | None = None) -> None:
        self._terms: dict[str, Any] = {"model": model, "workspace": workspace, "max_cost_usd": max_cost_usd}
        self._places = Semaphore(MOST_AT_ONCE)

    def make(self, memory: Memory, run: Run, session: str | None, held: ExitStack) -> "Agent":
        from foldmem.agent import Agent

        if not self._places.acquire(blocking=False):
            raise HTTPException(429, f"{MOST_AT_ONCE} agents are running here. Try again.", {"Retry-After": "10"})
        held.callback(self._places.release)
        terms = self._terms
        if not terms["workspace"]:
            empty = held.enter_context(TemporaryDirectory())
            terms = terms | {"workspace": empty, "only": MEMORY_TOOLS, "mcp_servers": {}}
        return Agent(**terms, memory=memory, session=session, max_turns=run.max_turns)


class _Running:
    """In a thread and on a connection of its own, since an agent waits for the store without yielding."""

    def __init__(self, agent: "Agent", prompt: str, held: ExitStack) -> None:
        self._agent, self._is_unwanted = agent, False
        self.events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        agent.subscribe(self._tell)
        Thread(target=self._work, args=(prompt, held), daemon=True).start()

    def stop(self) -> None:
        self._is_unwanted = True
        self._agent.abort()

    def _work(self, prompt: str, held: ExitStack) -> None:
        try:
            with held:
                self._agent.run_sync(prompt)
        finally:
            self._loop.call_soon_threadsafe(self.events.put_nowait, None)

    def _tell(self, event: "Event") -> None:
        if self._is_unwanted:  # It may have been stopped before it began.
            self._agent.abort()
        self._loop.call_soon_threadsafe(self.events.put_nowait, event)


async def _begin(
    visit: Annotated[Visit, needs("run")],
    body: Run,
    request: Request,
    session: Annotated[str | None, Query(description="One that exists is resumed.")] = None,
) -> _Running:
    """Whatever can refuse a run does so here, while it can still have a status."""
    if not (agents := request.app.state.agents):
        raise HTTPException(403, "this server runs no agents. Its owner can start it with --allow-runs.")
    agent, held = await run_in_threadpool(_prepared, agents, request.app.state.pool.open, visit, body, session)
    return _Running(agent, body.prompt, held)


def _prepared(
    agents: Agents, opener: Callable[[], Memory], visit: Visit, run: Run, session: str | None
) -> tuple["Agent", ExitStack]:
    with ExitStack() as held:
        agent = agents.make(confined(held.enter_context(opener()), visit.namespace), run, session, held)
        with namespace_of(visit.memory).write():
            if earlier := visit.earlier_receipt():
                raise HTTPException(409, f"this run has begun before. See its session, {quoted(earlier['session'])}.")
            visit.record("run", {"session": agent.session})
        return agent, held.pop_all()


@router.post("/runs", response_class=EventSourceResponse)
async def run(running: Annotated[_Running, Depends(_begin)]) -> AsyncIterator[ServerSentEvent]:
    """The agent's events, each named by its `type`. The last is `settled` or `faulted`. Hanging up aborts the run."""
    try:
        while event := await running.events.get():
            yield ServerSentEvent(event=event.type, raw_data=json.dumps(event.model_dump()))
    finally:
        running.stop()
