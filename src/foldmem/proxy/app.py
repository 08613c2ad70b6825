"""The proxy as an ASGI application. Whatever fails in a fold, the request goes on as it would have without it."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import httpx2
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from foldmem.core.errors import FoldmemError
from foldmem.core.limits import MB
from foldmem.hosts.fold_hook import log_failure
from foldmem.proxy.callers import host_and_session
from foldmem.proxy.dialects import RESPONSES, dialect_at
from foldmem.proxy.rewriting import FOLD_SECONDS, MAX_BODY_BYTES, Foldable, Options, Rewriter
from foldmem.proxy.upstream import Answer, Connection, Upstream

T = TypeVar("T")

MAX_RETRIES = 3
_LOOPBACK_HOST = r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?"
# How providers say that a request is too long: Anthropic, OpenAI, and servers that imitate OpenAI.
_TOO_LONG = r"(?i)too long|too large|context.(length|window|size)|maximum number of tokens"
_STALE_THINKING = r"(?i)bound to a different conversation|invalid .?signature"


class Proxy:
    """Passes every request on to the upstream, with its history folded if it has one."""

    def __init__(self, upstream: Upstream, options: Options) -> None:
        self._connection = Connection(upstream)
        self._rewriter = Rewriter(options)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one HTTP request."""
        request = Request(scope, receive)
        try:
            response = _refusal(request) or await self._passed_on(request)
        except ClientDisconnect:
            return
        except (httpx2.TransportError, httpx2.InvalidURL) as error:  # Its message may quote the URL, and so a key.
            response = _error(502, f"the upstream could not be reached ({type(error).__name__}).")
        await response(scope, receive, send)

    async def _passed_on(self, request: Request) -> Response:
        body = await _read_body(request)
        if body is None:
            return _too_large()
        dialect = dialect_at(request.scope["path"]) if request.method == "POST" else None
        foldable = None
        if dialect:
            foldable = await _attempt(request, partial(self._rewriter.open, dialect, request.headers, body))
        if not foldable:
            return (await self._connection.send(request, body)).to_client()

        response = (await self._answer_to_folded(request, body, foldable)).to_client()
        if dialect is RESPONSES:
            # Without this, Codex adds all earlier reasoning to the usage, folded or not, and compacts too soon.
            response.headers.setdefault("x-reasoning-included", "true")
        return response

    async def _answer_to_folded(self, request: Request, original: bytes, foldable: Foldable) -> Answer:
        """Send the folded request. If it is refused for a reason that a fold can cure, cure that and try again."""
        await _attempt(request, foldable.fold_if_due)
        folded = await _attempt(request, foldable.body)
        answer = await self._connection.send(request, folded or original, is_rewritten=bool(folded))
        for _ in range(MAX_RETRIES):
            if answer.status == 413 or re.search(_TOO_LONG, answer.refusal):
                await _attempt(request, partial(foldable.fold_if_due, was_too_long=True))
            elif re.search(_STALE_THINKING, answer.refusal):
                await _attempt(request, foldable.drop_all_thinking)
            elif folded and answer.status == 400:
                return await self._unless_original_passes(request, original, answer)
            else:
                break
            refused, folded = folded, await _attempt(request, foldable.body)
            if not folded or folded == refused:
                break
            answer = await self._connection.send(request, folded, is_rewritten=True)
        return answer

    async def _unless_original_passes(self, request: Request, original: bytes, refusal: Answer) -> Answer:
        """The fold may be what the provider objects to, so the original request gets its chance."""
        answer = await self._connection.send(request, original)
        if httpx2.codes.is_success(answer.status):
            _log(request, FoldmemError("the provider refused a folded request, and took the original."))
            return answer
        await answer.close()
        return refusal


async def _attempt(request: Request, step: Callable[[], T]) -> T | None:
    """Run a step of folding in a thread. If it fails or is slow, log that for `doctor` and return None."""
    try:
        return await asyncio.wait_for(asyncio.to_thread(step), FOLD_SECONDS + 1)
    except Exception as error:
        _log(request, error)
        return None


def _log(request: Request, error: Exception) -> None:
    host, _ = host_and_session(request.headers)
    log_failure(host, error)


def _refusal(request: Request) -> Response | None:
    """Return the answer to a request that is not to be passed on."""
    headers = request.headers
    is_from_page = "origin" in headers or "sec-fetch-site" in headers
    if is_from_page or not re.fullmatch(_LOOPBACK_HOST, headers.get("host", "").lower()):
        return _error(403, "requests from a web page, or for a host other than 127.0.0.1, are refused.")
    if not request.scope["raw_path"].startswith(b"/"):
        return _error(400, "this is not a forward proxy. Give the client its address as the base URL.")
    if headers.get("upgrade", "").lower() == "websocket":
        # A websocket carries only what is new, which cannot be folded. At this status Codex turns to HTTP at once.
        return _error(426, "websockets are not passed on. Use HTTP.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return _too_large()
    return None


async def _read_body(request: Request) -> bytes | None:
    """Return a request's body, or None as soon as it is over the limit."""
    chunks = []
    size = 0
    async for chunk in request.stream():
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_BODY_BYTES:
            return None
    return b"".join(chunks)


def _too_large() -> Response:
    return _error(413, f"the request is over {MAX_BODY_BYTES // MB} MB. Start a new session.")


def _error(status: int, message: str) -> Response:
    """Return an error of our own, in a shape that the clients of all three APIs can read."""
    error = {"type": "proxy_error", "message": f"foldmem proxy: {message}"}
    return JSONResponse({"type": "error", "error": error}, status)
