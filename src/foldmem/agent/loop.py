"""The agent's loop: ask the model, run the tools that it calls, store every turn, and repeat until it is done."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from foldmem.agent import prompt, webhooks
from foldmem.agent.attachments import user_message
from foldmem.agent.bus import Bus
from foldmem.agent.calls import CallRunner
from foldmem.agent.client import CostCapReached, Reply
from foldmem.agent.events import (
    Event,
    Faulted,
    Result,
    Settled,
    Snapshot,
    Spent,
    Stop,
    ToolFinished,
    ToolStarted,
    Warned,
)
from foldmem.agent.models import default_name
from foldmem.agent.recorder import Recorder
from foldmem.agent.requester import Requester
from foldmem.agent.shared import Options, SharedState
from foldmem.agent.side_tasks import SideTasks
from foldmem.agent.switching import switched_model
from foldmem.agent.tools import Tool, servers
from foldmem.agent.toolset import ToolChoice, open_tools
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.turns import Message

# The finish reasons of a reply that was cut short, and how each stops the run.
_CUT_SHORT: dict[str, Stop] = {"length": "output_limit", "content_filter": "refused"}
_PARENT_NAME_CHARS = 180  # Of a sub-agent's session name. More could take it past the limit for a name.


class Agent:
    """A model with tools, in a session that never runs out of context: old turns fold, and it can unfold them again.

        agent = Agent("ollama:qwen3", tools=[stock], session="shop-help")
        print(agent.run_sync("Do we have kettles?").text)

    Args:
        model: A name such as "anthropic:claude-sonnet-5-5". The default is the model of a resumed session's last reply,
            or else the `model` setting.
        tools: Your own functions, plain or async. The model sees each one's name, annotations and docstring.
        instructions: Text to add to the system prompt.
        session: The session's name. One that exists is resumed. By default a new one is named.
        max_turns: The most replies in one run, counting those of sub-agents.
        only: Patterns such as "read_*". Only the tools whose names match are offered.
        mcp_servers: MCP servers by name, in place of those in foldmem's own mcp.json.
        memory: What `foldmem.open` returns. The default is the current repository's namespace.
        user: An end user of your app. The agent then has that user's memory, and nothing of any other.
        workspace: The folder for the file tools and the shell. The default is the current one.
        base_url: The address of an OpenAI-compatible server that has the model.
        budget: The most tokens in a request. The default follows from the model's context size.
        max_cost_usd: A cap on what this agent spends over all its runs, with its summariser and sub-agents.
        permissions: "allow", "ask" or "deny", by a tool's name or a pattern. They add to those of the settings.
        approve: A function, plain or async, from a tool's name and arguments to whether the call may run.
            Without one, calls that need approval are refused.
        skip_permissions: Run the calls that would need approval. Those that are denied stay denied.
        settings: Any other settings, by their keys.

    The attributes `model` and `max_turns` may be changed at any time. Raises BadInput if the model's key is missing.
    """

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
        _shared: SharedState | None = None,
        _parent: "Agent | None" = None,
        **options: Unpack[Options],
    ) -> None:
        self._shared = _shared or SharedState.from_options(options)
        self._instructions = instructions
        if isinstance(only, str):
            only = [only]
        if mcp_servers is None:
            mcp_servers = servers.configured()
        self._tool_choice = ToolChoice(tools, mcp_servers, only)

        self._parent = _parent
        self._depth: int = _parent._depth + 1 if _parent else 0
        self._delegators: list[Agent] = []  # The agents above this one, whose `max_turns` its replies count towards.

        self._bus = Bus()
        self._inbox: deque[Message] = deque()  # The user's messages that are not stored yet.
        self._task: asyncio.Task[Stop] | None = None  # The run in progress.
        self._run_result: Future[Result] = Future()  # Not an asyncio future, since another thread may wait for it.
        parent = _parent.session if _parent else None
        self._recorder = Recorder(self._shared.namespace, session, parent, self._shared.workspace, self._bus)
        can_propose = not _parent and not self._shared.namespace.db.read_only
        self._distil_every = self._shared.settings.distil_every if can_propose else 0
        system_text = f"{prompt.DISTIL_AT_THE_END}\n\n{instructions}".strip() if self._distil_every else instructions
        self._requester = Requester(self._shared, self.session, system_text, self._bus.emit)

        self.max_turns = max_turns
        self.model = model or self._recorder.last_model or default_name(self._shared.settings)
        self._shared.client.model(self.model)  # Raises now if its key is missing.

    @property
    def session(self) -> str:
        """The name of the session. Give it to another `Agent` to resume, or to `Memory.session` to read the turns."""
        return self._recorder.session

    def subscribe(self, subscriber: Callable[[Event], object]) -> Callable[[], None]:
        """Call a plain function with each event, in order, and return a function that unsubscribes it.

        The run waits for each call. An exception is logged and does not stop the run.
        """
        return self._bus.subscribe(subscriber)

    def snapshot(self) -> Snapshot:
        """Return the state that this agent's events add up to: its phase, turns, pending tool calls and usage."""
        return self._bus.snapshot

    def send(self, text: str) -> None:
        """Add a message from the user, which the model gets before its next reply. Any thread may call this."""
        self._inbox.append(Message("user", text))

    def abort(self) -> None:
        """Stop the run in progress, which then returns "aborted". The session can go on. Any thread may call this."""
        task = self._task
        if task:
            task.get_loop().call_soon_threadsafe(task.cancel)

    def run_sync(self, text: str = "", files: Sequence[str | Path] = ()) -> Result:
        """Do what `run` does, blocking until the run ends. This cannot be called from inside an event loop."""
        return asyncio.run(self.run(text, files))

    async def run(self, text: str = "", files: Sequence[str | Path] = ()) -> Result:
        """Give the model a prompt, with any images, PDFs or text files, and work until it answers or must stop.

        A model's failure is not raised: see the result's `stop` and `error`. With no prompt, go on from where the
        session stands, or raise BadInput if nothing there awaits a reply. If a run is in progress already, add the
        prompt to it and return that run's result.
        """
        if text or files:
            self._inbox.append(user_message(text, files, is_generated=self._parent is not None))
        if self._task:
            return await asyncio.shield(asyncio.wrap_future(self._run_result))
        if not self._inbox and not self._recorder.awaits_reply():
            raise BadInput("there is nothing to answer. Give a prompt.")

        result = await self._run_to_result()
        await self._finish(result)
        caller = asyncio.current_task()
        if caller and caller.cancelling():  # It was the caller's task that was cancelled, and not only the run.
            raise asyncio.CancelledError
        return result

    async def _run_to_result(self) -> Settled | Faulted:
        """Do the work in a task that `abort` can cancel, and turn each expected way of ending into a result."""
        self._recorder.begin_run()
        denied_before = len(self._shared.permissions.denied)
        run_result = self._run_result = Future()
        self._task = asyncio.create_task(self._work())
        error = None
        try:
            stop = await self._task
        except asyncio.CancelledError:
            stop = "aborted"
            self._inbox.clear()  # What was sent to this run must not reach the next.
        except CostCapReached:
            stop = "max_cost"
        except FoldmemError as failure:
            stop = "faulted"
            error = str(failure)
        except BaseException as unexpected:
            run_result.set_exception(unexpected)
            raise
        finally:
            self._task = None
        result = self._recorder.result(stop, error, self._shared.permissions.denied[denied_before:])
        run_result.set_result(result)
        return result

    async def _work(self) -> Stop:
        """Open the tools, hold the conversation, and learn from it."""
        side_tasks = SideTasks(self._shared, self._bus.emit)
        async with AsyncExitStack() as resources:
            tools = await open_tools(
                self._shared,
                self._tool_choice,
                session=self.session,
                depth=self._depth,
                second_opinion=side_tasks.second_opinion,
                run_sub_agent=self._run_sub_agent,
                emit=self._bus.emit,
                resources=resources,
            )
            calls = CallRunner(
                tools, self._shared.permissions, self._shared.workspace, self._recorder.store, self._bus.emit
            )
            while True:
                stop = await self._converse(tools, calls, side_tasks)
                if not self._parent:
                    await side_tasks.learn(self.session)
                if stop != "done" or not self._inbox:  # The user may have sent more while it learned.
                    return stop

    async def _converse(self, tools: Mapping[str, Tool], calls: CallRunner, side_tasks: SideTasks) -> Stop:
        """Alternate the model's replies with their tool calls, and return why that stopped."""
        while True:
            self._store_inbox()
            if any(agent._is_out_of_turns() for agent in (self, *self._delegators)):
                return "max_turns"
            for delegator in self._delegators:  # Counted before the reply, since other sub-agents are asking too.
                delegator._recorder.replies += 1

            reply = await self._ask(tools, side_tasks)
            turn = await self._recorder.store_reply(reply.message, side_tasks.second_opinion)
            if reply.finish_reason in _CUT_SHORT:  # Its tool calls may be incomplete, so they must not run.
                return _CUT_SHORT[reply.finish_reason]
            if turn.tool_calls:
                await calls.run(reply.message.tool_calls)  # The stored turn's are redacted.
                self._remind_if_due()
            elif not self._inbox:
                if not turn.text.strip():
                    self._bus.emit(Warned(text="the model's reply was empty."))
                return "done"
            if calls.is_looping:
                return "looping"

    def _store_inbox(self) -> None:
        while self._inbox:
            turn = self._recorder.store(self._inbox.popleft())
            self._requester.recall_for(turn, record_use=self._parent is None)

    def _remind_if_due(self) -> None:
        """Ask the model what to remember. This is stored like any turn, so that each request extends the last."""
        if self._distil_every and self._recorder.replies % self._distil_every == 0:
            self._recorder.store(prompt.DISTIL_NOW)

    def _is_out_of_turns(self) -> bool:
        return self.max_turns is not None and self._recorder.replies >= self.max_turns

    async def _ask(self, tools: Mapping[str, Tool], side_tasks: SideTasks) -> Reply:
        """Return the next reply, applying the `switch` and `fold_every` settings."""
        recorder = self._recorder
        model = switched_model(self._shared.switch_rules, recorder.replies, recorder.run_usage) or self.model
        fold_every = self._shared.settings.fold_every
        force_fold = bool(fold_every and recorder.session_replies and recorder.session_replies % fold_every == 0)
        return await self._requester.ask(model, tools.values(), side_tasks.summariser, force_fold=force_fold)

    async def _finish(self, result: Settled | Faulted) -> None:
        """Emit the last two events. The top agent first closes its connections and calls the webhook."""
        if not self._parent:
            await self._shared.close()
            if self._shared.settings.webhook_url:
                warning = await webhooks.send(self._shared.settings.webhook_url, result)
                if warning:
                    self._bus.emit(Warned(text=warning))
        self._bus.emit(self.snapshot().after(result))
        self._bus.emit(result)

    async def _run_sub_agent(self, task: str) -> Result:
        """Run an agent like this one on the task, in a session of its own."""
        sub_agent = type(self)(
            self.model,
            self._tool_choice.functions,
            instructions=self._instructions,
            session=f"{self.session[:_PARENT_NAME_CHARS]}/{os.urandom(3).hex()}",
            only=self._tool_choice.only,
            mcp_servers=self._tool_choice.mcp_servers,
            _shared=self._shared,
            _parent=self,
        )
        sub_agent._delegators = [self, *self._delegators]
        sub_agent.subscribe(partial(self._relay, sub_agent.session))
        return await sub_agent.run(task)

    def _relay(self, sub_session: str, event: Event) -> None:
        """Emit a sub-agent's costs, warnings and tool calls as this agent's own."""
        if isinstance(event, Spent | Warned):
            self._bus.emit(event)
        elif isinstance(event, ToolStarted | ToolFinished):
            self._bus.emit(event.model_copy(update={"id": f"{sub_session}/{event.id}"}))
