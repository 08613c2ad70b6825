"""The types that routes give their parameters, so that FastAPI checks a token's scope and opens its namespace."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any, cast

from fastapi import Depends, Header, HTTPException, Query, Request, Security
from fastapi.dependencies.models import Dependant
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool

from foldmem.api.base import confined, namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.fields import parse_json
from foldmem.core.ids import content_hash
from foldmem.core.text import encode, quoted, to_json
from foldmem.integrations.tools import READING_TOOLS
from foldmem.memory import Memory
from foldmem.server.pool import Pool
from foldmem.server.request import RequestContext, require_scope
from foldmem.store.access import TokenPermissions
from foldmem.store.access_log import Attempt
from foldmem.store.database import Database

# This only describes the token to OpenAPI. The middleware has checked it.
_BEARER = HTTPBearer(bearerFormat="JWT", scheme_name="token", auto_error=False)
_NAMESPACE_PARAMETER = Query(description="Whose memory. It may be left out if the token is for one namespace.")
_USER_PARAMETER = Query(description="An end user of the app that has this namespace, for that user's own memory.")
_KEY_HEADER = Header(
    max_length=200, description="Any text. A retry with the same key gets the first answer, and adds nothing."
)


async def _token(request: Request, _: Annotated[object, Security(_BEARER)]) -> TokenPermissions:
    return cast(TokenPermissions, request.state.token)


async def _connection(request: Request) -> AsyncIterator[Memory]:
    pool: Pool = request.app.state.pool
    lending = pool.lend_to_writer(_target(request)) if _may_write(request) else pool.lend()
    async with lending as memory:
        yield memory


def _target(request: Request) -> tuple[str | None, str | None]:
    """Return the namespace and the user that a request names, or means by its token. They are not checked yet."""
    token: TokenPermissions = request.state.token
    implied = token.namespaces[0] if token.namespaces else None
    return request.query_params.get("namespace", implied), request.query_params.get("user")


def _may_write(request: Request) -> bool:
    """Return whether the request may have to wait for a writer's lock."""
    path = request.scope["path"]
    if path == "/mcp":
        return _calls_writing_tool(request.state.body)
    return request.method not in ("GET", "HEAD") and path != "/v1/window"


def _calls_writing_tool(mcp_message: bytes) -> bool:
    with suppress(BadInput):  # The MCP transport answers that in its own way.
        match parse_json(mcp_message.decode(errors="replace")):
            case {"method": "tools/call", "params": {"name": name}}:
                return name not in READING_TOOLS
    return False


Token = Annotated[TokenPermissions, Depends(_token)]
_Connection = Annotated[Memory, Depends(_connection, scope="function")]


async def _database(connection: _Connection) -> Database:
    return namespace_of(connection).db


# It holds every namespace, so it is not for routes that read or write memory.
WholeDatabase = Annotated[Database, Depends(_database, scope="function")]


def needs(*scopes: str, writes: bool = True) -> Any:
    """Return a dependency that gives a `RequestContext`, if the token has one of these scopes.

    A route that `writes` accepts an Idempotency-Key. The context's connection goes back to the pool when the route
    returns, so a response must not stream from it.
    """
    read_key = _idempotency_key if writes else _no_key

    async def open_context(
        request: Request,
        token: Token,
        connection: _Connection,
        key: Annotated[str | None, Depends(read_key)],
        namespace: Annotated[str | None, _NAMESPACE_PARAMETER] = None,
        user: Annotated[str | None, _USER_PARAMETER] = None,
    ) -> RequestContext:
        require_scope(token, *scopes)
        ctx = await run_in_threadpool(_open_namespace, connection, token, namespace, user)
        _refuse_unknown_parameters(request)
        if not key:
            return ctx
        return ctx._replace(attempt=_hash_attempt(request, ctx, key))

    return Depends(open_context, scope="function")


async def _idempotency_key(idempotency_key: Annotated[str | None, _KEY_HEADER] = None) -> str | None:
    return idempotency_key


async def _no_key() -> None:
    return None


def _open_namespace(
    connection: Memory, token: TokenPermissions, requested: str | None, user: str | None
) -> RequestContext:
    """Open the requested namespace, or else the token's only one, or a user's in it. Refuse what is not the token's."""
    if requested is None:
        if not token.namespaces or len(token.namespaces) > 1:
            raise BadInput("this token is for several namespaces. Add ?namespace=NAME.")
        requested = token.namespaces[0]
    memory = confined(connection, requested)
    # After a merge, the old name leads to another namespace. The token must be for that one, not for the old name.
    actual_name = memory.namespace
    if not token.covers(actual_name):
        raise HTTPException(403, f"this token is not for the namespace {quoted(requested)}.")
    if user is not None:
        memory = memory.for_user(user)
        actual_name = memory.namespace
        was_merged = actual_name != namespace_of(memory).owner
        if was_merged and not token.covers(actual_name):
            raise HTTPException(403, "this user's memory was merged into a namespace that this token is not for.")
    return RequestContext(memory, namespace_of(memory), actual_name, token)


def _refuse_unknown_parameters(request: Request) -> None:
    """Answer 422 to a query parameter that the route does not take.

    If it were ignored, a misspelt `namespace` or a misplaced `dry_run` would do what nobody asked for.
    """
    known = _query_parameters(request.scope["route"].dependant)
    unknown = request.query_params.keys() - known
    if unknown:
        listed = ", ".join(sorted(known))
        raise HTTPException(422, f"this route has no query parameter {quoted(min(unknown))}. It takes: {listed}.")


def _query_parameters(dependant: Dependant) -> set[str]:
    """Return the names of the query parameters that a route and all of its dependencies take."""
    names = {parameter.alias for parameter in dependant.query_params}
    for dependency in dependant.dependencies:
        names |= _query_parameters(dependency)
    return names


def _hash_attempt(request: Request, ctx: RequestContext, idempotency_key: str) -> Attempt:
    """Return the hashes by which a retry is recognised: one of the key, and one of the request.

    The key itself is not stored, and it salts the request's hash, so nobody can test a guess at erased text on that.
    """
    key = to_json([ctx.token.id, ctx.namespace_name, idempotency_key])
    query = sorted(request.query_params.multi_items())
    target = to_json([key, request.method, request.scope["path"], query])
    return Attempt(content_hash(encode(key)), content_hash(encode(target) + request.state.body))


Reader = Annotated[RequestContext, needs("read", writes=False)]
Writer = Annotated[RequestContext, needs("write")]
Reviewer = Annotated[RequestContext, needs("review")]
