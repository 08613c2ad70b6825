"""Routes about access: what a token allows, which namespaces it may see, and what has been done with tokens."""

from typing import Annotated, NamedTuple

from fastapi import Query

from foldmem.server import responses, tokens
from foldmem.server.dependencies import Reader, Token, WholeDatabase, needs
from foldmem.server.request import RequestContext, require_scope
from foldmem.store import access_log, housekeeping, namespaces
from foldmem.store.access import TokenPermissions
from foldmem.store.access_log import AuditEntry

router = responses.router("access")

Auditor = Annotated[RequestContext, needs("review", writes=False)]


class SignedIn(NamedTuple):
    """The owner's new token."""

    token: str


class SignedOut(NamedTuple):
    """Whether the token was revoked."""

    revoked: bool


class Holdings(NamedTuple):
    """How many records of each kind a namespace has."""

    namespace: str
    counts: dict[str, int]


@router.get("/token")
def describe_token(token: Token) -> TokenPermissions:
    """Return the caller's own scopes, namespaces and limits."""
    return token


@router.post("/sign-in")
def sign_in(token: Token, db: WholeDatabase) -> SignedIn:
    """Exchange the token in the link that `foldmem serve` printed for the owner's token. This works once."""
    require_scope(token, tokens.SIGN_IN_SCOPE)
    return SignedIn(tokens.exchange(db, token))


@router.post("/sign-out")
def sign_out(token: Token, db: WholeDatabase) -> SignedOut:
    """Revoke the caller's token if it came from a sign-in link. Any other may be in use elsewhere, and stays."""
    if tokens.is_owners(token):
        tokens.revoke(db, token.id)
    return SignedOut(revoked=tokens.is_owners(token))


@router.get("/namespaces")
def list_namespaces(token: Token, db: WholeDatabase) -> list[str]:
    """List the namespaces that the token is for, whether or not they hold anything yet."""
    require_scope(token, "read")
    if token.namespaces is not None:
        return sorted(token.namespaces)
    with db.read():
        return sorted(namespaces.names(db).values())


@router.get("/status")
def status(ctx: Reader) -> Holdings:
    """Count the namespace's sessions, turns, notes, facts and waiting tickets."""
    with ctx.namespace.read():
        return Holdings(ctx.namespace_name, housekeeping.namespace_counts(ctx.namespace))


@router.get("/audit")
def audit(ctx: Auditor, limit: Annotated[int, Query(ge=1, le=1_000)] = 100) -> list[AuditEntry]:
    """List the namespace's writes and reviews, newest first."""
    with ctx.namespace.read():
        return access_log.latest(ctx.namespace.db, ctx.namespace_name, limit)
