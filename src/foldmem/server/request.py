"""What a route is handed: one namespace, for a token that may use it so. And how its writes are recorded."""

from collections.abc import AsyncIterator, Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, cast

from fastapi import Depends, Header, HTTPException, Query, Request, Security
from fastapi.dependencies.models import Dependant
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool

from foldmem.api.base import confined, namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.ids import content_hash
from foldmem.core.text import encode, quoted, to_json
from foldmem.display.json import plain
from foldmem.memory import Memory
from foldmem.server.responses import Answer
from foldmem.store import access_log
from foldmem.store.access import Grant
from foldmem.store.access_log import Attempt

P = ParamSpec("P")
R = TypeVar("R")

_BEARER = HTTPBearer(bearerFormat="JWT", scheme_name="token", auto_error=False)  # For OpenAPI. The gate checks it.
_NAMESPACE = Query(description="Whose memory. It may be left out if the token is for one namespace.")
_KEY = Header(
    max_length=200, description="Any text. A retry with the same key gets the first answer, and adds nothing."
)


class Visit(NamedTuple):
    memory: Memory  # It sees the one namespace alone.
    namespace: str
    grant: Grant
    attempt: Attempt | None = None  # If the request has an Idempotency-Key.

    def record(self, action: str, receipt: object) -> None:
        """Add to the audit log, within the write that it is about. `receipt` must hold no text that can be erased."""
        access_log.add(
            namespace_of(self.memory).db, self.grant.id, self.namespace, action, plain(receipt), self.attempt
        )

    def earlier_receipt(self) -> dict[str, Any] | None:
        """If this is a retry of a write that succeeded. Ask under the namespace's lock."""
        found = self.attempt and access_log.earlier(namespace_of(self.memory).db, self.attempt.key)
        if found and found[0] != self.attempt:
            raise HTTPException(409, "this Idempotency-Key came with another request before. Use a new key.")
        return found[1] if found else None


def recorded(route: Callable[P, R]) -> Callable[P, R]:
    """Make a route's write, its audit row and its Idempotency-Key one transaction. Its first parameter is `visit`."""

    @wraps(route)
    def once(*given: P.args, **named: P.kwargs) -> R:
        visit = cast(Visit, named["visit"])
        with namespace_of(visit.memory).write():
            if (earlier := visit.earlier_receipt()) is not None:
                return cast(R, Answer(earlier, headers={"Idempotent-Replayed": "true"}))
            visit.record(route.__name__, receipt := route(*given, **named))
        return receipt

    return once


def require(grant: Grant, right: str) -> None:
    if right not in grant.scopes:
        raise HTTPException(403, f"this needs a token with the scope {right}.")


def needs(right: str, *, writes: bool = True) -> Any:
    """The dependency that gives a `Visit`. Its connection goes back when the route returns: do not stream from it."""

    async def visit(
        request: Request,
        grant: Caller,
        store: Store,
        key: Annotated[str | None, Depends(_key if writes else _no_key)],
        namespace: Annotated[str | None, _NAMESPACE] = None,
    ) -> Visit:
        require(grant, right)
        memory, name = await run_in_threadpool(_confined, store, grant, namespace)
        _check_query(request)
        return Visit(memory, name, grant, _attempt(request, to_json([grant.id, name, key])) if key else None)

    return Depends(visit, scope="function")


def _confined(store: Memory, grant: Grant, asked: str | None) -> tuple[Memory, str]:
    """The name that counts is the one it leads to, or a merge would open a namespace to another's tokens."""
    if asked is None:
        if not grant.namespaces or len(grant.namespaces) > 1:
            raise BadInput("this token is for several namespaces. Add ?namespace=NAME.")
        asked = grant.namespaces[0]
    memory = confined(store, asked)
    if not grant.covers(name := memory.namespace):
        raise HTTPException(403, f"this token is not for the namespace {quoted(asked)}.")
    return memory, name


def _check_query(request: Request) -> None:
    """Passed over, a misspelt `namespace` or a misplaced `dry_run` would do what nobody asked for."""
    known = sorted(_query_names(request.scope["route"].dependant))
    if stray := request.query_params.keys() - known:
        raise HTTPException(
            422, f"this route has no query parameter {quoted(min(stray))}. It takes: {', '.join(known)}."
        )


def _query_names(dependant: Dependant) -> set[str]:
    return {each.alias for each in dependant.query_params}.union(*map(_query_names, dependant.dependencies))


def _attempt(request: Request, key: str) -> Attempt:
    """The key is not kept, and salts the other hash: nobody can test a guess at erased text against that."""
    target = to_json([key, request.method, request.scope["path"], sorted(request.query_params.multi_items())])
    return Attempt(content_hash(encode(key)), content_hash(encode(target) + request.state.body))


async def _key(idempotency_key: Annotated[str | None, _KEY] = None) -> str | None:
    return idempotency_key


async def _no_key() -> None:
    return None


async def _caller(request: Request, _: Annotated[object, Security(_BEARER)]) -> Grant:
    return cast(Grant, request.state.grant)


async def _store(request: Request) -> AsyncIterator[Memory]:
    async with request.app.state.pool.lend() as memory:
        yield memory


Caller = Annotated[Grant, Depends(_caller)]
Store = Annotated[Memory, Depends(_store, scope="function")]  # The whole store: not for data routes.
Reader = Annotated[Visit, needs("read", writes=False)]
Writer = Annotated[Visit, needs("write")]
Reviewer = Annotated[Visit, needs("review")]
