"""MCP over streamable HTTP: the tools of `foldmem mcp`, with no session, so any replica can answer."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec

from fastapi import APIRouter, Request, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import Message

from foldmem.api.base import namespace_of
from foldmem.core.errors import FoldmemError
from foldmem.core.limits import RECORD_BYTES
from foldmem.hosts.mcp import server_of
from foldmem.integrations.tools import READING_TOOLS, memory_tools
from foldmem.server.errors import told
from foldmem.server.request import Reader, Visit

P = ParamSpec("P")

router = APIRouter(tags=["mcp"])

_visit = ContextVar[Visit]("visit")


@router.post(
    "/mcp",
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}},
    responses={202: {"description": "A notification was taken"}, "4XX": {"description": "A failure, or JSON-RPC's"}},
)
async def mcp(visit: Reader, request: Request) -> Response:
    """A message of the Model Context Protocol. The tools that write also need the scope write."""
    sent: list[Message] = []

    async def keep(message: Message) -> None:
        sent.append(message)

    _visit.set(visit)
    await request.app.state.mcp.handle_request(request.scope, request.receive, keep)
    start, *parts = sent or [{"status": 204, "headers": []}]  # Nothing is sent to a client that has left.
    return Response(b"".join(part.get("body", b"") for part in parts), start["status"], Headers(scope=start))


def transport() -> StreamableHTTPSessionManager:
    tools = memory_tools(lambda: nullcontext(_visit.get().memory), lambda _: {"agent": _visit.get().grant.name})
    server = server_of(map(_guarded, tools))
    server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        # The gate has checked the size, the host and the origin.
        max_request_body_size=RECORD_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    return server.session_manager


def _guarded(tool: Callable[P, str]) -> Callable[P, str]:
    @wraps(tool)
    def run(*given: P.args, **named: P.kwargs) -> str:
        visit = _visit.get()
        try:
            if tool.__name__ in READING_TOOLS:
                return tool(*given, **named)
            if "write" not in visit.grant.scopes:
                raise FoldmemError("nothing was saved: this needs a token with the scope write.")
            with namespace_of(visit.memory).write():
                reply = tool(*given, **named)
                ids = re.findall(r"\b(?:fact|ticket)_[0-9a-f]{16}\b|#\d+", reply.partition("<")[0])
                visit.record(f"mcp_{tool.__name__}", {"ids": ids})
            return reply
        except FoldmemError as error:
            raise FoldmemError(told(error)) from None

    return run
