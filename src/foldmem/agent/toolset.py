"""Gather the tools that an agent is offered for a run: built-in ones, MCP servers' and the caller's functions."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, nullcontext
from typing import Any, NamedTuple

from foldmem.agent.events import Emit, Result, Warned
from foldmem.agent.permissions import matches
from foldmem.agent.shared import SharedState
from foldmem.agent.tools import Tool, from_function, servers
from foldmem.agent.tools.files import file_tools
from foldmem.agent.tools.shell import bash_tool
from foldmem.agent.tools.web import web_tools
from foldmem.core.errors import FoldmemError
from foldmem.core.models import Model
from foldmem.display import pages
from foldmem.integrations.tools import READING_TOOLS, memory_tools
from foldmem.memory import Memory

RunSubAgent = Callable[[str], Awaitable[Result]]  # From a task, to the result of a new agent's run on it.


class ToolChoice(NamedTuple):
    """What the caller chose about an agent's tools. Its sub-agents get the same."""

    functions: Sequence[Callable[..., Any]]
    mcp_servers: servers.Servers
    only: Sequence[str] | None  # Patterns of the names to offer. None offers every tool.


async def open_tools(
    shared: SharedState,
    choice: ToolChoice,
    *,
    session: str,
    depth: int,
    second_opinion: Model | None,
    run_sub_agent: RunSubAgent,
    emit: Emit,
    resources: AsyncExitStack,
) -> dict[str, Tool]:
    """Return the tools to offer, by name. MCP servers stay connected until `resources` is closed.

    `depth` is 0 for the top agent, and one more for each level of sub-agents. A sub-agent cannot write to memory.
    """
    is_sub_agent = depth > 0
    tools = [bash_tool(shared.workspace, shared.settings, read_only_memory=is_sub_agent)]
    tools += file_tools(shared.workspace)
    tools += web_tools(shared.settings)
    tools += _memory_tools(shared, session, second_opinion, read_only=is_sub_agent)
    if depth < shared.settings.max_depth:
        tools.append(_delegate_tool(run_sub_agent))
    tools += await servers.connect(choice.mcp_servers, resources, emit)
    tools += map(from_function, choice.functions)

    if not is_sub_agent:
        _warn_of_unmatched([*(choice.only or ()), *shared.permissions.restrictions], tools, emit)

    offered = {}
    for tool in tools:  # A later tool replaces an earlier one of the same name.
        is_chosen = choice.only is None or matches(tool.name, choice.only)
        if is_chosen and shared.permissions.rule_for(tool) != "deny":
            offered[tool.name] = tool
    return offered


def _memory_tools(shared: SharedState, session: str, second_opinion: Model | None, *, read_only: bool) -> list[Tool]:
    """Return the tools for memory. The curator asks `second_opinion` whether a proposed fact conflicts with others."""
    fact_details = {"session": session, "agent": "foldmem", "second_opinion": second_opinion}

    def open_memory() -> nullcontext[Memory]:
        return nullcontext(shared.memory)  # It is open already, and must stay so.

    page_bytes = pages.size_for_window(shared.settings.clip_chars, shared.settings.budget)
    functions = memory_tools(open_memory, lambda memory: fact_details, page_bytes)
    if read_only:
        functions = [function for function in functions if function.__name__ in READING_TOOLS]
    return [from_function(function) for function in functions]


def _delegate_tool(run_sub_agent: RunSubAgent) -> Tool:
    async def delegate(task: str) -> str:
        """Give a task to a sub-agent, which knows nothing of this conversation. Returns its answer."""
        result = await run_sub_agent(task)
        if result.stop != "done":
            raise FoldmemError(f"the sub-agent stopped: {result.error or result.stop}. {result.text}")
        return result.text

    return from_function(delegate)


def _warn_of_unmatched(patterns: Sequence[str], tools: Sequence[Tool], emit: Emit) -> None:
    """Warn of each pattern that matches no tool. A misspelt restriction would otherwise fail without a sign."""
    for pattern in patterns:
        if not any(matches(tool.name, [pattern]) for tool in tools):
            emit(Warned(text=f"no tool is named {pattern}, so naming it does nothing."))
