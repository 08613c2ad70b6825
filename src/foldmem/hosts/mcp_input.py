"""Serving MCP on standard input and output, with a limit on the length of a message. The SDK has none."""

import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, BinaryIO, cast

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from foldmem.core.limits import MB, MCP_LINE_BYTES

_EDGE_BYTES = 500  # Clients write a request's id before its arguments or after them, so it is this near to an end.
_ID = rb'"id"\s*:\s*(?:(?P<number>\d{1,18})|"(?P<name>[\w.:-]+)")'
_TOO_LONG = f"this message is over the limit of {MCP_LINE_BYTES // MB} MB, and was not read. Send less."


async def serve_stdio(server: Server[Any]) -> None:
    """Serve until the input ends. A line that is too long is answered with an error, and is never held whole."""

    async def refuse(request_id: int | str | None) -> None:
        error = JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=INVALID_REQUEST, message=_TOO_LONG))
        await replies.send(SessionMessage(error))

    lines = _lines_within_limit(anyio.wrap_file(_take_stdin()), refuse)
    async with stdio_server(cast(anyio.AsyncFile[str], lines)) as (requests, replies):  # It only iterates over them.
        await server.run(requests, replies, server.create_initialization_options())


def _take_stdin() -> BinaryIO:
    """Return standard input, and leave nothing in its place that a child process could read from."""
    wire = os.fdopen(os.dup(0), "rb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return wire


async def _lines_within_limit(
    wire: anyio.AsyncFile[bytes], refuse: Callable[[int | str | None], Awaitable[None]]
) -> AsyncIterator[str]:
    async def read_piece() -> bytes:
        return await anyio.to_thread.run_sync(wire.wrapped.readline, MCP_LINE_BYTES + 1)

    while piece := await read_piece():
        if len(piece.removesuffix(b"\n")) <= MCP_LINE_BYTES:
            yield piece.decode(errors="replace")
            continue
        start = piece[:_EDGE_BYTES]
        end = piece[-_EDGE_BYTES:]
        while not end.endswith(b"\n") and (piece := await read_piece()):
            end = (end + piece[-_EDGE_BYTES:])[-_EDGE_BYTES:]
        await refuse(_request_id(start, end))


def _request_id(start: bytes, end: bytes) -> int | str | None:
    """Return the id that stands before a request's parameters or last in it, so that its sender stops waiting."""
    before_parameters, _, _ = start.partition(b'"params"')
    found = re.search(_ID, before_parameters) or re.search(_ID + rb"[^{}]*}\s*$", end)
    if not found:
        return None
    if found["number"]:
        return int(found["number"])
    return found["name"].decode()
