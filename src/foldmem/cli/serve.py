"""The `serve` command: run the server for the dashboard, the HTTP API and MCP."""

import os
import shlex
import sys
from functools import partial
from typing import TYPE_CHECKING

import foldmem
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import flag, number, split_list, switch
from foldmem.cli.output import warn
from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

if TYPE_CHECKING:
    from foldmem.server.listener import Listener
    from foldmem.server.routes.runs import AgentFactory

_TOKEN_COMMAND = ("foldmem", "token", "create", "NAME", "--scopes", "read,review", "--namespace")


@command(
    "foldmem serve",
    flag("--host", "the address to listen on (default: 127.0.0.1)", default="127.0.0.1"),
    number("--port", "the port, or 0 for any that is free (default: 8765)", maximum=65_535, default=8_765),
    flag("--allow-host", "a name that clients reach it by; may be repeated", action="append", metavar="NAME"),
    switch("--allow-runs", "let tokens with the scope run start agents, on the model of the settings"),
    flag("--workspace", "give those agents this folder and the usual tools (default: memory alone)", metavar="PATH"),
    flag("--max-cost-usd", "the most that one run may cost", type=float, metavar="DOLLARS"),
)
def serve(call: Call) -> None:
    """Serve the dashboard, the HTTP API and MCP."""
    from foldmem.server.app import application
    from foldmem.server.listener import Listener

    agents = _agent_options(call)
    listener = Listener(call.host, call.port)
    host_names = [listener.name]
    for value in call.allow_host or ():
        host_names += split_list(value)
    app = application(partial(foldmem.open, namespace=call.memory.namespace), host_names, agents)
    _announce(call, listener)
    call.stack.close()  # The server opens connections of its own.
    listener.serve(app)


def _agent_options(call: Call) -> "AgentFactory | None":
    """Return how the server is to run agents, or None if it may not."""
    if not call.allow_runs:
        if call.workspace or call.max_cost_usd is not None:
            raise UsageError("--workspace and --max-cost-usd are for agent runs. Add --allow-runs.")
        return None
    if call.workspace and not os.path.isdir(call.workspace):
        raise UsageError(f"the workspace {quoted(call.workspace)} is not a folder.")
    model = call.open_namespace.settings.model
    if not model:
        raise BadInput("agent runs need a model. Set FOLDMEM_MODEL, or run: foldmem config set model NAME")
    from foldmem.agent import Agent
    from foldmem.server.routes.runs import AgentFactory

    # Making an agent reports a missing key or price now, and not at the first run.
    Agent(model, memory=call.memory, max_cost_usd=call.max_cost_usd)
    return AgentFactory(model, call.workspace, call.max_cost_usd)


def _announce(call: Call, listener: "Listener") -> None:
    """Print the server's address, and how to sign in."""
    if listener.is_local or sys.stdout.isatty():
        link = _sign_in_link(call, listener.url)
        how_to_sign_in = f"This link signs you in, once, within an hour:\n\n  {link}\n"
    else:
        link = None  # A team server's output goes to logs, which others read.
        how_to_sign_in = f"To sign in, make a token: {shlex.join([*_TOKEN_COMMAND, call.memory.namespace])}"
    call.report({"url": listener.url, "link": link}, [f"Serving on {listener.url}. {how_to_sign_in}"])
    if not listener.is_local:
        warn("this is plain HTTP. Put a proxy with TLS in front, or tokens travel in the clear.")


def _sign_in_link(call: Call, url: str) -> str:
    """Return a link with a one-time token. It is in the fragment, which a browser sends to no server."""
    from urllib.parse import urlencode

    from foldmem.server import tokens

    fragment = {"sign-in": tokens.issue_for_link(call.open_namespace.db), "namespace": call.memory.namespace}
    return f"{url}/#{urlencode(fragment)}"
