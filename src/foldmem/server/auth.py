"""What every request passes before a route sees it: its host and origin, its token, and that token's limits."""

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
from foldmem.server.errors import EXPECTED, problem
from foldmem.server.pool import Pool
from foldmem.store import access
from foldmem.store.access import Grant
from foldmem.store.database import Database

LOOPBACK = "localhost", "127.0.0.1", "[::1]"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Every path needs a token, except the few that hold no data. No body is read until its token has passed."""

    def __init__(self, app: ASGIApp, pool: Pool, key: bytes, hosts: Collection[str]) -> None:
        self._app, self._pool, self._key = app, pool, key
        self._sites = {host.lower().split("://")[-1].rstrip("/") for host in hosts}.difference(LOOPBACK)
        self._names = {*LOOPBACK, *map(_name_in, self._sites)}

    async def __call__(self, namespace: Scope, receive: Receive, send: Send) -> None:
        if namespace["type"] == "lifespan":
            return await self._app(namespace, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request, path = Request(namespace, receive), namespace["path"]
        try:
            if path != "/health":  # A load balancer asks by address.
                self._check_source(request)
            if not (path in ("/", "/health", "/openapi.json") or path.startswith("/dashboard/")):
                request.state.grant = grant = await self._grant_of(request)
                request.state.body = body = await _body_of(request, grant.max_bytes)
                receive = _replaying(body, receive)
        except EXPECTED as error:
            refusal = await problem(request, error)
            return await refusal(namespace, receive, send_guarded)
        except ClientDisconnect:
            return None
        return await self._app(namespace, receive, send_guarded)

    def _check_source(self, request: Request) -> None:
        """A page elsewhere can reach this machine by a name of its own, or send requests from its own origin."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if _name_in(host) not in self._names:
            raise HTTPException(421, f"this server does not go by {quoted(host)}. Start it with --allow-host.")
        site = host if origin is None else origin.lower().partition("://")[2]
        if site != host and site not in self._sites:  # A proxy may have rewritten the host.
            raise HTTPException(403, f"requests from pages at {quoted(origin)} are refused.")

    async def _grant_of(self, request: Request) -> Grant:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise tokens.BadToken('this needs the header "Authorization: Bearer TOKEN". See: foldmem token create -h')
        token_id = tokens.id_of(token.strip(), self._key)
        async with self._pool.lend() as memory:
            return await run_in_threadpool(_admitted, namespace_of(memory).db, token_id)


def _admitted(db: Database, token_id: str) -> Grant:
    grant = tokens.current(db, token_id)
    if grant.requests_per_minute:
        with db.write():
            requests, left = access.count_request(db, token_id)
        if requests > grant.requests_per_minute:
            limit, wait = counted(grant.requests_per_minute, "request"), ceil(left.total_seconds())
            advice = f"this token may make {limit} a minute. Try again in {counted(wait, 'second')}."
            raise HTTPException(429, advice, {"Retry-After": str(wait)})
    return grant


async def _body_of(request: Request, most: int) -> bytes:
    too_large = HTTPException(413, f"this token may send {counted(most, 'byte')} in a request. Send less at a time.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():  # A chunked body declares no length.
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _name_in(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdecimal() else host
