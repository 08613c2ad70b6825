"""Tools from MCP servers, over stdio or HTTP. Servers are listed in the user's own mcp.json, never a repository's."""

import re
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from pydantic_ai.tools import ToolDefinition

from foldmem.agent.events import Emit, Warned
from foldmem.agent.tools import Tool, as_output
from foldmem.core.errors import BadInput
from foldmem.core.text import one_line
from foldmem.formats import jsonc
from foldmem.machine import settings

# By the server's name: a "command" with "args" and "env", or a "url" with "headers".
Servers = Mapping[str, Mapping[str, Any]]

START_SECONDS = 30
CALL_SECONDS = 300
MAX_TOOL_NAME_CHARS = 64  # Providers refuse a longer name.
MAX_ERROR_CHARS = 200


def configured() -> Servers:
    """Return the servers in the mcp.json of foldmem's home, or none if there is no such file."""
    path = Path(settings.home(), "mcp.json")
    if not path.exists():
        return {}
    try:
        return dict(jsonc.loads(path.read_text("utf-8-sig"))["mcpServers"])
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(f'{path} cannot be read ({error}). It needs {{"mcpServers": {{NAME: {{…}}}}}}.') from None


async def connect(servers: Servers, resources: AsyncExitStack, emit: Emit) -> list[Tool]:
    """Connect to each server until `resources` is closed, and return their tools.

    A server that does not start is reported with a warning, and the agent goes on without it.
    """
    tools = []
    for name, server in servers.items():
        try:
            client = await resources.enter_async_context(_client_for(server))
            listed_tools = await client.list_tools()
        except Exception as error:  # The client raises anything from RuntimeError to an ExceptionGroup.
            emit(Warned(text=f"the MCP server {name} did not start: {one_line(str(error), MAX_ERROR_CHARS)}"))
            continue
        tools += [_as_tool(listed, name, client) for listed in listed_tools]
    return tools


def _client_for(server: Mapping[str, Any]) -> Any:
    # These are slow to import, and most runs have no server.
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    if "url" in server:
        return MCPToolset(
            server["url"], headers=server.get("headers"), init_timeout=START_SECONDS, read_timeout=CALL_SECONDS
        )
    transport = StdioTransport(server["command"], server.get("args", []), server.get("env"), keep_alive=False)
    return MCPToolset(transport, init_timeout=START_SECONDS, read_timeout=CALL_SECONDS)


def _as_tool(listed: Any, server_name: str, client: Any) -> Tool:
    """Return a server's tool under the name `mcp__SERVER__TOOL`. It is risky unless the server says it only reads."""

    async def run(arguments: dict[str, Any]) -> str:
        return as_output(await client.direct_call_tool(listed.name, arguments))

    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server_name}__{listed.name}")[:MAX_TOOL_NAME_CHARS]
    definition = ToolDefinition(name=name, description=listed.description, parameters_json_schema=listed.input_schema)
    is_read_only = bool(listed.annotations and listed.annotations.read_only_hint)
    return Tool(definition, run, is_risky=not is_read_only)
