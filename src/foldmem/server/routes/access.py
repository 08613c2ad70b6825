"""What a token is, what it may see, and what has been done with tokens."""

from typing import Annotated, NamedTuple

from fastapi import Query

from foldmem.api.base import namespace_of
from foldmem.server import responses, tokens
from foldmem.server.request import Caller, Reader, Store, Visit, needs, require
from foldmem.store import access_log, namespaces, upkeep
from foldmem.store.access import Grant
from foldmem.store.access_log import Audited

router = responses.router("access")


class SignedIn(NamedTuple):
    token: str


class Holdings(NamedTuple):
    namespace: str
    counts: dict[str, int]


@router.get("/token")
def describe_token(grant: Caller) -> Grant:
    """The caller's own scopes, namespaces and limits."""
    return grant


@router.post("/sign-in")
def sign_in(grant: Caller, store: Store) -> SignedIn:
    """Exchange the token in the link that `foldmem serve` printed for the owner's. It works once."""
    require(grant, tokens.SIGN_IN)
    return SignedIn(tokens.exchange(namespace_of(store).db, grant))


@router.get("/namespaces")
def list_namespaces(grant: Caller, store: Store) -> list[str]:
    """Those that the token is for, whether or not they hold anything yet."""
    require(grant, "read")
    with namespace_of(store).db.read():
        return sorted(
            namespaces.names(namespace_of(store).db).values() if grant.namespaces is None else grant.namespaces
        )


@router.get("/status")
def status(visit: Reader) -> Holdings:
    """How many sessions, turns, notes, facts and waiting tickets the namespace has."""
    with namespace_of(visit.memory).read():
        return Holdings(visit.namespace, upkeep.namespace_counts(namespace_of(visit.memory)))


@router.get("/audit")
def audit(
    visit: Annotated[Visit, needs("review", writes=False)], limit: Annotated[int, Query(ge=1, le=1_000)] = 100
) -> list[Audited]:
    """The namespace's writes and reviews, the newest first."""
    with namespace_of(visit.memory).read():
        return access_log.latest(namespace_of(visit.memory).db, visit.namespace, limit)
