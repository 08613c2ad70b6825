"""Exchanging bundles with `foldmem sync URL`."""

import json
from typing import Any, NamedTuple

from fastapi import Request, Response

from foldmem.api.base import namespace_of
from foldmem.core.fields import parse_json
from foldmem.core.limits import MB
from foldmem.core.records import Operation
from foldmem.formats.bundles import BUNDLE_BYTES, Identity, read_bundle, write_bundle
from foldmem.merge.apply import take
from foldmem.server import responses
from foldmem.server.request import Reader, Writer
from foldmem.sync.http_client import COVERS
from foldmem.sync.identity import identity
from foldmem.sync.outbox import next_page, tally
from foldmem.sync.permissions import take_unreviewed
from foldmem.sync.ranges import read_shared

router = responses.router("sync")

_BUNDLE = {"content": {"application/gzip": {"schema": {"type": "string", "format": "binary"}}}}


class Pushed(NamedTuple):
    received: dict[str, int]
    withheld: int  # Verdicts and shared facts that need the scope review.
    unerased: list[str]  # What the sender has erased and the server keeps, since erasing needs it too.
    shared: dict[str, list[list[int]]]
    origin: str


@router.get("/sync")
def identify(visit: Reader) -> Identity:
    """Which repository the namespace belongs to."""
    return identity(namespace_of(visit.memory))


@router.get("/sync/pull", responses={200: _BUNDLE})
def pull(visit: Reader, shared: str = "{}") -> Any:
    """The next bundle of what the caller lacks, or an empty one. `shared` joins the Foldmem-Covers of those before."""
    page = next_page(namespace_of(visit.memory), read_shared(parse_json(shared)))
    headers = {COVERS: json.dumps(page.covers)}
    return Response(write_bundle(page.bundle), media_type="application/gzip", headers=headers)


@router.post("/sync/push", openapi_extra={"requestBody": _BUNDLE})
def push(visit: Writer, request: Request) -> Pushed:
    """Take in a bundle. Twice is the same as once. `shared` is what the caller need not pull back."""
    bundle = read_bundle(request.state.body, min(BUNDLE_BYTES, 32 * MB + 16 * visit.grant.max_bytes))
    namespace = namespace_of(visit.memory)
    with namespace.write():
        if "review" in visit.grant.scopes:
            taken, withheld, unerased = take(namespace, bundle), 0, list[str]()
        else:
            taken, withheld, unerased = take_unreviewed(namespace, bundle)
        received = dict(tally(taken.news))
        erasures = (each for each in taken.news if isinstance(each, Operation) and each.kind == "erase")
        named = {"erased": [item for each in erasures for item in each.detail.get("ids", ())], "unerased": unerased}
        visit._replace(attempt=None).record("sync", received | {key: ids for key, ids in named.items() if ids})
        shared = {str(feed): list(map(list, spans)) for feed, spans in taken.shared.items()}
        return Pushed(received, withheld, unerased, shared, identity(namespace).origin)
