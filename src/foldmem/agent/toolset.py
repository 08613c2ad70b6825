"""The tools that an agent gets for a run, among them the one that starts a sub-agent."""

import os
from contextlib import AsyncExitStack, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from foldmem.agent.events import Event, Spent, ToolFinished, ToolStarted, Warned
from foldmem.agent.permissions import matches
from foldmem.agent.side_tasks import Aides
from foldmem.agent.tools import Tool, from_function, servers
from foldmem.agent.tools.files import file_tools
from foldmem.agent.tools.shell import bash_tool
from foldmem.agent.tools.web import web_tools
from foldmem.core.errors import FoldmemError
from foldmem.integrations.tools import READING_TOOLS, memory_tools

if TYPE_CHECKING:
    from foldmem.agent.loop import Agent


async def outfit(agent: "Agent", aides: Aides, stack: AsyncExitStack) -> dict[str, Tool]:
    crew, depth = agent._crew, _depth(agent)
    details = {"session": agent.session, "agent": "foldmem", "second_opinion": aides.second_opinion}
    # A longer page would be clipped.
    page_bytes = max(2_000, min(crew.settings.clip_chars, crew.settings.budget or 19_000, 19_000) - 200)
    remembering = memory_tools(lambda: nullcontext(crew.memory), lambda _: details, page_bytes)
    tools = [
        bash_tool(crew.workspace, crew.settings, read_only_memory=bool(depth)),
        *file_tools(crew.workspace),
        *web_tools(crew.settings),
        *(from_function(each) for each in remembering if not depth or each.__name__ in READING_TOOLS),
        *[_delegate(agent)] * (depth < crew.settings.max_depth),
        *await servers.connected(agent._servers, stack, agent._bus.emit),
        *map(from_function, agent._functions),
    ]
    for pattern in (*(agent._only or ()), *crew.gate.restrictions) if not depth else ():
        if not any(matches(tool.name, [pattern]) for tool in tools):
            agent._bus.emit(Warned(text=f"no tool is named {pattern}, so naming it does nothing."))
    offered = (tool for tool in tools if crew.gate.rule_for(tool) != "deny")
    return {tool.name: tool for tool in offered if agent._only is None or matches(tool.name, agent._only)}


def _delegate(parent: "Agent") -> Tool:
    def pass_up(session: str, event: Event) -> None:
        if isinstance(event, Spent | Warned):
            parent._bus.emit(event)
        elif isinstance(event, ToolStarted | ToolFinished):
            parent._bus.emit(event.model_copy(update={"id": f"{session}/{event.id}"}))

    async def delegate(task: str) -> str:
        """Give a task to a sub-agent, which knows nothing of this conversation. Returns its answer."""
        child = type(parent)(
            parent.model,
            parent._functions,
            instructions=parent._instructions,
            session=f"{parent.session[:180]}/{os.urandom(3).hex()}",
            only=parent._only,
            mcp_servers=parent._servers,
            _crew=parent._crew,
            _parent=parent,
        )
        child._delegators = [parent, *parent._delegators]
        child.subscribe(partial(pass_up, child.session))
        result = await child.run(task)
        if result.stop != "done":
            raise FoldmemError(f"the sub-agent stopped: {result.error or result.stop}. {result.text}")
        return result.text

    return from_function(delegate)


def _depth(agent: "Agent") -> int:
    return _depth(agent._parent) + 1 if agent._parent else 0
