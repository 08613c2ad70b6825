"""Serve the tools of `foldmem mcp` over streamable HTTP. There is no MCP session, so any replica can answer."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec

from fastapi import APIRouter, Request, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import Message

from foldmem.core.errors import FoldmemError
from foldmem.core.limits import RECORD_BYTES
from foldmem.hosts.mcp import server_of
from foldmem.integrations.tools import READING_TOOLS, memory_tools
from foldmem.memory import Memory
from foldmem.server.dependencies import Reader
from foldmem.server.errors import message_for_client
from foldmem.server.request import RequestContext

P = ParamSpec("P")

router = APIRouter(tags=["mcp"])

# The id of a fact or a ticket, or the number of a note.
_WRITTEN_ID = r"\b(?:fact|ticket)_[0-9a-f]{16}\b|#\d+"

# The tools are built once for all requests, so they find the request that they serve here.
_current_request = ContextVar[RequestContext]("current_request")


@router.post(
    "/mcp",
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}},
    responses={202: {"description": "A notification was taken"}, "4XX": {"description": "A failure, or JSON-RPC's"}},
)
async def mcp(ctx: Reader, request: Request) -> Response:
    """Answer a message of the Model Context Protocol. The tools that write also need the scope write."""
    asgi_messages: list[Message] = []

    async def collect(message: Message) -> None:
        asgi_messages.append(message)

    _current_request.set(ctx)
    await request.app.state.mcp.handle_request(request.scope, request.receive, collect)
    if not asgi_messages:  # The transport sends nothing to a client that has left.
        return Response(status_code=204)
    start, *chunks = asgi_messages
    body = b"".join(chunk.get("body", b"") for chunk in chunks)
    return Response(body, start["status"], Headers(scope=start))


def transport() -> StreamableHTTPSessionManager:
    """Return the MCP SDK's handler of HTTP requests, serving the memory tools."""
    tools = memory_tools(_current_memory, _proposal_source)
    server = server_of([_guard(tool) for tool in tools])
    server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        # Our middleware has checked the size, the host and the origin.
        max_request_body_size=RECORD_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    return server.session_manager


def _current_memory() -> AbstractContextManager[Memory]:
    return nullcontext(_current_request.get().memory)


def _proposal_source(_: Memory) -> dict[str, str]:
    """Credit a proposed fact to the name of the request's token."""
    return {"agent": _current_request.get().token.name}


def _guard(tool: Callable[P, str]) -> Callable[P, str]:
    """Wrap a tool so that its writes need the scope write and are audited, and its errors are fit for a client."""

    @wraps(tool)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            if tool.__name__ in READING_TOOLS:
                return tool(*args, **kwargs)
            return _write(f"mcp_{tool.__name__}", lambda: tool(*args, **kwargs))
        except FoldmemError as error:
            raise FoldmemError(message_for_client(error)) from None

    return guarded


def _write(action: str, call_tool: Callable[[], str]) -> str:
    """Call a tool that writes, and audit the ids that its reply names, in one transaction."""
    ctx = _current_request.get()
    if "write" not in ctx.token.scopes:
        raise FoldmemError("nothing was saved: this needs a token with the scope write.")
    with ctx.namespace.write():
        reply = call_tool()
        before_frames = reply.partition("<")[0]  # A frame holds recalled text, whose ids this call did not write.
        ctx.audit(action, {"ids": re.findall(_WRITTEN_ID, before_frames)})
    return reply
