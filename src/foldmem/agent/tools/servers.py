"""Tools from MCP servers, over stdio or HTTP. They are listed in the user's own mcp.json, never in a repository's."""

import re
from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_ai.tools import ToolDefinition

from foldmem.agent.events import Emit, Warned
from foldmem.agent.tools import Tool, as_output
from foldmem.core.errors import BadInput
from foldmem.core.text import one_line
from foldmem.formats import jsonc
from foldmem.machine import settings

Servers = Mapping[str, Mapping[str, Any]]  # By name: a command with args and env, or a url with headers.

START_SECONDS, CALL_SECONDS = 30, 300


def configured() -> Servers:
    path = Path(settings.home(), "mcp.json")
    try:
        return dict(jsonc.loads(path.read_text("utf-8-sig"))["mcpServers"]) if path.exists() else {}
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(f'{path} cannot be read ({error}). It needs {{"mcpServers": {{NAME: {{…}}}}}}.') from None


async def connected(servers: Servers, stack: AsyncExitStack, emit: Emit) -> list[Tool]:
    """A server that does not start is reported, and the agent goes on without it."""
    tools = []
    for name, server in servers.items():
        try:
            toolset = await stack.enter_async_context(_toolset(server))
            listed = await toolset.list_tools()
        except Exception as error:  # The client raises anything from RuntimeError to an ExceptionGroup.
            emit(Warned(text=f"the MCP server {name} did not start: {one_line(str(error), 200)}"))
            continue
        for each in listed:
            full_name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{name}__{each.name}")[:64]
            definition = ToolDefinition(
                name=full_name, description=each.description, parameters_json_schema=each.input_schema
            )
            only_reads = each.annotations and each.annotations.read_only_hint
            tools.append(Tool(definition, partial(_call, toolset, each.name), is_risky=not only_reads))
    return tools


def _toolset(server: Mapping[str, Any]) -> Any:
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    if "url" in server:
        return MCPToolset(
            server["url"], headers=server.get("headers"), init_timeout=START_SECONDS, read_timeout=CALL_SECONDS
        )
    transport = StdioTransport(server["command"], server.get("args", []), server.get("env"), keep_alive=False)
    return MCPToolset(transport, init_timeout=START_SECONDS, read_timeout=CALL_SECONDS)


async def _call(toolset: Any, name: str, arguments: dict[str, Any]) -> str:
    return as_output(await toolset.direct_call_tool(name, arguments))
