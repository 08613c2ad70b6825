"""The agent: ask the model, run its tools, store each turn as it settles, and go round until it is time to stop."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Unpack

from foldmem.agent import prompt, webhooks
from foldmem.agent.calls import Calls
from foldmem.agent.client import Answer, OverCap, Overflow
from foldmem.agent.context import Context
from foldmem.agent.events import Bus, Event, Faulted, Requested, Result, Retrying, Settled, Snapshot, Stop, Warned
from foldmem.agent.models import default_name
from foldmem.agent.recorder import Journal, request_of
from foldmem.agent.shared import Crew, Options, switched
from foldmem.agent.side_tasks import Aides
from foldmem.agent.tools import Tool, servers
from foldmem.agent.toolset import outfit
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.turns import Message

UNKNOWN_CONTEXT = 32_000  # If that is too much, the provider's refusal teaches us.
_STOPS: dict[str | None, Stop] = {"length": "output_limit", "content_filter": "refused"}


class Agent:
    def __init__(
        self,
        model: str | None = None,
        tools: Sequence[Callable[..., Any]] = (),
        *,
        instructions: str = "",
        session: str | None = None,
        max_turns: int | None = None,
        only: Sequence[str] | None = None,
        mcp_servers: servers.Servers | None = None,
        _crew: Crew | None = None,
        _parent: "Agent | None" = None,
        **options: Unpack[Options],
    ) -> None:
        """`tools` are typed functions, beside the built-in ones. `only` keeps to tools that match its patterns.

        A `session` that exists is resumed. `model` and `max_turns` may be changed at any time.
        """
        self._crew = _crew or Crew.of(options)
        self._functions, self._parent, self._instructions = tools, _parent, instructions
        self._delegators: list[Agent] = []  # Those whose turns it spends.
        self._only = [only] if isinstance(only, str) else only
        self._servers = servers.configured() if mcp_servers is None else mcp_servers
        self._bus, self._inbox = Bus(), deque[Message]()
        self._task: asyncio.Task[Stop] | None = None
        self._ending = Future[Result]()  # Not asyncio's, since another thread may wait for it.
        self._journal = Journal(self._crew, session, _parent.session if _parent else None, self._bus)
        self.model, self.max_turns = model or self._journal.model or default_name(self._crew.settings), max_turns
        self._crew.asker.model(self.model)
        self._context = Context(self._journal.namespace, self.session, self._bus.emit)

    @property
    def session(self) -> str:
        return self._journal.session

    def subscribe(self, subscriber: Callable[[Event], object]) -> Callable[[], None]:
        """It is called with each event, in order. Returns the way to unsubscribe."""
        return self._bus.subscribe(subscriber)

    def snapshot(self) -> Snapshot:
        return self._bus.snapshot

    def send(self, text: str) -> None:
        """Steer: the model gets this before its next reply. Any thread may call it."""
        self._inbox.append(Message("user", text))

    def abort(self) -> None:
        """Stop the run, and not the session. Any thread may call it."""
        if task := self._task:
            task.get_loop().call_soon_threadsafe(task.cancel)

    def run_sync(self, text: str = "", files: Sequence[str | Path] = ()) -> Result:
        return asyncio.run(self.run(text, files))

    async def run(self, text: str = "", files: Sequence[str | Path] = ()) -> Result:
        """With no text, go on from where the session stands. During a run, this steers it and waits for its end."""
        if text or files:
            self._inbox.append(request_of(text, files, is_generated=bool(self._parent)))
        if self._task:
            return await asyncio.shield(asyncio.wrap_future(self._ending))
        if not (self._inbox or self._journal.awaits_reply()):
            raise BadInput("there is nothing to answer. Give a prompt.")
        self._journal.begin_run()
        ending = self._ending = Future[Result]()
        self._task, error = asyncio.ensure_future(self._work()), None
        try:
            stop = await self._task
        except asyncio.CancelledError:
            stop = "aborted"
            self._inbox.clear()  # What was sent to steer this run must not steer the next.
        except OverCap:
            stop = "max_cost"
        except FoldmemError as failure:
            stop, error = "faulted", str(failure)
        except BaseException as fault:
            ending.set_exception(fault)
            raise
        finally:
            self._task = None
        ending.set_result(result := self._journal.result(stop, error))
        await self._finish(result)
        if (own := asyncio.current_task()) and own.cancelling():
            raise asyncio.CancelledError
        return result

    async def _work(self) -> Stop:
        calls = Calls(self._crew.gate, self._crew.workspace, self._journal.store, self._bus.emit)
        async with AsyncExitStack() as stack:
            aides = Aides(self._crew, self._bus.emit)
            tools = await outfit(self, aides, stack)
            while True:
                stop = await self._converse(calls, tools, aides)
                if not self._parent:
                    await aides.learn(self.session)
                if stop != "done" or not self._inbox:  # More may have been sent meanwhile.
                    return stop

    async def _converse(self, calls: Calls, tools: dict[str, Tool], aides: Aides) -> Stop:
        while True:
            while self._inbox:
                request = self._journal.store(self._inbox.popleft())
                self._context.recall_skills(request, self._room(self.model), counted=not self._parent)
            if any(a.max_turns is not None and a._journal.replies >= a.max_turns for a in (self, *self._delegators)):
                return "max_turns"
            for delegator in self._delegators:  # Before the reply, since other sub-agents are asking too.
                delegator._journal.replies += 1
            answer = await self._ask(tools, aides)
            turn = await self._journal.store_reply(answer, aides)
            if answer.finish in _STOPS:
                return _STOPS[answer.finish]  # A call that was cut short must not run.
            if turn.tool_calls:
                await calls.run(answer.message.tool_calls, tools)
            elif not self._inbox:
                if not turn.text.strip():
                    self._bus.emit(Warned(text="the model's reply was empty."))
                return "done"
            if calls.is_looping:
                return "looping"

    def _room(self, model: str) -> int:
        settings, size = self._crew.settings, self._crew.asker.model(model).context_size or UNKNOWN_CONTEXT
        return settings.budget or size - min(size // 4, settings.max_output or 16_000)

    async def _ask(self, tools: dict[str, Tool], aides: Aides) -> Answer:
        settings, context, replies = self._crew.settings, self._context, self._journal.replies
        model = switched(settings.switch, replies, self._journal.used) or self.model
        full = self._room(model)
        definitions = [tool.definition for tool in tools.values()]
        is_due = bool(settings.fold_every and replies and replies % settings.fold_every == 0)
        while True:
            budget = context.budget(model, full)
            frozen = context.frozen(budget, lambda room: prompt.frozen(self._crew.workspace, self._instructions, room))
            request = await context.request(budget, frozen, definitions, aides.summariser, fold=is_due)
            self._bus.emit(Requested(model=model, tokens=context.tokens, budget=budget))
            try:
                answer = await self._crew.asker.ask([model, *settings.fallback_models], request, self._bus.emit)
            except Overflow as overflow:
                context.shrink(model, full, overflow)
                self._bus.emit(Retrying(reason="the request was too long, so folding deeper"))
                continue
            context.correct(model, full, answer.usage.input)
            return answer

    async def _finish(self, result: Settled | Faulted) -> None:
        if not self._parent:
            await self._crew.close()
            if (url := self._crew.settings.webhook_url) and (problem := await webhooks.send(url, result)):
                self._bus.emit(Warned(text=problem))
        self._bus.emit(self.snapshot().after(result))
        self._bus.emit(result)
