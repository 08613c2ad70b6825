"""The context that a route works in, and how its writes are audited and made safe to retry.

A write answers with a receipt: ids and figures, never text that could be erased later. The receipt goes into the audit
log, and a retry with the same Idempotency-Key is answered from there.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from fastapi import HTTPException

from foldmem.api.base import view_of
from foldmem.display.json import jsonable
from foldmem.memory import Memory
from foldmem.server.responses import JsonResponse
from foldmem.server.tokens import is_owners
from foldmem.store import access_log
from foldmem.store.access import TokenPermissions
from foldmem.store.access_log import Attempt
from foldmem.store.open_namespace import OpenNamespace

P = ParamSpec("P")
R = TypeVar("R")


class RequestContext(NamedTuple):
    """One namespace, opened for a request whose token may use it."""

    memory: Memory  # It can see no other namespace.
    namespace: OpenNamespace  # The internals of `memory`, for what its public methods cannot do.
    namespace_name: str
    token: TokenPermissions
    attempt: Attempt | None = None  # Hashes of the request and its Idempotency-Key, if it has one.

    def widest_memory(self) -> Memory:
        """Return the namespace as a reviewer needs it: with the facts about the user, if the token is for those.

        Only the owner's also sees this machine's files, as a command there does.
        """
        if self.memory.user is not None:
            return self.memory
        own = self.namespace
        is_confined = not is_owners(self.token)
        wide = OpenNamespace(own.db, own.owner, own.settings, is_confined=is_confined, may_see=self.token.covers)
        return view_of(self.memory, wide)

    def audit(self, action: str, receipt: object) -> None:
        """Add a row to the audit log. Call this inside the write that it describes."""
        access_log.add(self.namespace.db, self.token.id, self.namespace_name, action, jsonable(receipt), self.attempt)

    def earlier_receipt(self) -> dict[str, Any] | None:
        """Return the first receipt if this request repeats a write that succeeded, and otherwise None.

        Call this under the namespace's write lock, so that two retries cannot both find nothing.
        """
        if self.attempt is None:
            return None
        earlier = access_log.find_attempt(self.namespace.db, self.attempt.key)
        if earlier is None:
            return None
        earlier_attempt, receipt = earlier
        if earlier_attempt != self.attempt:
            raise HTTPException(409, "this Idempotency-Key came with another request before. Use a new key.")
        return receipt


def audited(route: Callable[P, R]) -> Callable[P, R]:
    """Decorate a route so that its write, its audit row and its Idempotency-Key are one transaction.

    The route takes its `RequestContext` as `ctx`, and returns its receipt. Its name is the action in the audit log.
    """

    @wraps(route)
    def write_once(*args: P.args, **kwargs: P.kwargs) -> R:
        ctx = cast(RequestContext, kwargs["ctx"])
        with ctx.namespace.write():
            earlier_receipt = ctx.earlier_receipt()
            if earlier_receipt is not None:
                return cast(R, JsonResponse(earlier_receipt, headers={"Idempotent-Replayed": "true"}))
            receipt = route(*args, **kwargs)
            ctx.audit(route.__name__, receipt)
        return receipt

    return write_once


def require_scope(token: TokenPermissions, *scopes: str) -> None:
    """Refuse the request with 403 unless the token has one of these scopes."""
    if not set(scopes).intersection(token.scopes):
        raise HTTPException(403, f"this needs a token with the scope {' or '.join(scopes)}.")
