"""Check every request before a route sees it: its host and origin, its token, and that token's limits."""

from collections.abc import Collection
from math import ceil

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foldmem.api.base import namespace_of
from foldmem.core.text import counted, quoted
from foldmem.server import tokens
from foldmem.server.errors import EXPECTED_ERRORS, error_response
from foldmem.server.pool import Pool
from foldmem.store import access
from foldmem.store.access import TokenPermissions
from foldmem.store.database import Database

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "[::1]"}
SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class AuthMiddleware:
    """ASGI middleware that refuses a request unless it has a valid token, or is for a path that holds no data.

    It reads no body until the token has passed. Routes find the token's permissions in `request.state.token`, and the
    body in `request.state.body`.
    """

    def __init__(self, app: ASGIApp, pool: Pool, key: bytes, hosts: Collection[str]) -> None:
        self._app = app
        self._pool = pool
        self._key = key
        # A site is a name with its port, if it has one.
        self._allowed_sites = {_site_of(host) for host in hosts} - LOOPBACK_NAMES
        self._allowed_names = {_without_port(site) for site in self._allowed_sites} | LOOPBACK_NAMES

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        send = _with_security_headers(send)
        request = Request(scope, receive)
        try:
            if scope["path"] != "/health":  # A load balancer asks by address, not by name.
                self._check_host_and_origin(request)
            if _needs_token(scope["path"]):
                request.state.token = await self._authenticate(request)
                request.state.body = await _read_body(request, request.state.token.max_bytes)
                receive = _replay_body(request.state.body, receive)
        except EXPECTED_ERRORS as error:
            refusal = await error_response(request, error)
            await refusal(scope, receive, send)
        except ClientDisconnect:
            pass  # Nobody is left to answer.
        else:
            await self._app(scope, receive, send)

    def _check_host_and_origin(self, request: Request) -> None:
        """Refuse requests from other sites' pages.

        Such a page can point a name of its own at this machine (DNS rebinding), or send a cross-origin request.
        """
        host = request.headers.get("host", "").lower()
        if _without_port(host) not in self._allowed_names:
            raise HTTPException(421, f"this server does not go by {quoted(host)}. Start it with --allow-host.")

        origin = request.headers.get("origin")
        if origin is None:
            return
        site = origin.lower().partition("://")[2]
        if site != host and site not in self._allowed_sites:  # A proxy may have rewritten the host.
            raise HTTPException(403, f"requests from pages at {quoted(origin)} are refused.")

    async def _authenticate(self, request: Request) -> TokenPermissions:
        """Return the permissions of the request's bearer token, and count the request against its rate limit."""
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise tokens.BadToken('this needs the header "Authorization: Bearer TOKEN". See: foldmem token create -h')
        token_id = tokens.verified_id(encoded.strip(), self._key)
        async with self._pool.lend() as memory:
            return await run_in_threadpool(_admit, namespace_of(memory).db, token_id)


def _needs_token(path: str) -> bool:
    is_public = path in ("/", "/health", "/openapi.json") or path.startswith("/dashboard/")
    return not is_public


def _admit(db: Database, token_id: str) -> TokenPermissions:
    """Return the token's permissions, unless it is revoked or over its rate limit."""
    token = tokens.look_up(db, token_id)
    if token.requests_per_minute:
        _count_request(db, token)
    return token


def _count_request(db: Database, token: TokenPermissions) -> None:
    requests, rest_of_minute = access.count_request(db, token.id)
    if requests > token.requests_per_minute:
        limit = counted(token.requests_per_minute, "request")
        seconds = ceil(rest_of_minute.total_seconds())
        advice = f"this token may make {limit} a minute. Try again in {counted(seconds, 'second')}."
        raise HTTPException(429, advice, {"Retry-After": str(seconds)})


async def _read_body(request: Request, max_bytes: int) -> bytes:
    """Return the request's body, or refuse it as soon as it is known to be too large."""
    advice = f"this token may send {counted(max_bytes, 'byte')} in a request. Send less at a time."
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise HTTPException(413, advice)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:  # A chunked body declares no length.
            raise HTTPException(413, advice)
    return bytes(body)


def _replay_body(body: bytes, receive: Receive) -> Receive:
    """Return a `receive` that first gives the body which was read already, so that the route can read it too."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        if unread:
            return unread.pop()
        return await receive()

    return replay


def _with_security_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(SECURITY_HEADERS)
        await send(message)

    return send_with_headers


def _site_of(host_or_url: str) -> str:
    """Return `example.com:8443` for `https://Example.com:8443/`."""
    return host_or_url.lower().split("://")[-1].rstrip("/")


def _without_port(site: str) -> str:
    name, colon, port = site.rpartition(":")
    if colon and port.isdecimal():
        return name
    return site
