"""Routes that exchange bundles of records with `foldmem sync URL`."""

import json
from typing import Any, NamedTuple

from fastapi import Request, Response

from foldmem.core.fields import parse_json
from foldmem.core.limits import MB
from foldmem.core.records import Operation
from foldmem.formats.bundles import BUNDLE_BYTES, Identity, read_bundle, write_bundle
from foldmem.merge.result import Merged
from foldmem.server import responses
from foldmem.server.dependencies import Reader, Writer
from foldmem.server.request import RequestContext
from foldmem.sync.http_client import COVERS
from foldmem.sync.identity import identity
from foldmem.sync.inbox import taking
from foldmem.sync.outbox import next_page, tally
from foldmem.sync.permissions import take_unreviewed
from foldmem.sync.ranges import read_shared

router = responses.router("sync")

# A pushed bundle is compressed. It may unpack to a fixed size plus a multiple of what its token may send.
UNPACKED_BASE_BYTES = 32 * MB
UNPACKED_RATIO = 16

_OPENAPI_BUNDLE = {"content": {"application/gzip": {"schema": {"type": "string", "format": "binary"}}}}


class Pushed(NamedTuple):
    """What the server did with a pushed bundle."""

    received: dict[str, int]  # How many records of each kind were new.
    withheld: int  # How many verdicts and shared facts were left out, since they need the scope review.
    unerased: list[str]  # What the sender has erased and the server keeps, since erasing needs that scope too.
    shared: dict[str, list[list[int]]]  # The ranges of the server's change streams that the sender has already.
    origin: str


@router.get("/sync")
def identify(ctx: Reader) -> Identity:
    """Return which repository the namespace belongs to."""
    return identity(ctx.namespace)


@router.get("/sync/pull", responses={200: _OPENAPI_BUNDLE})
def pull(ctx: Reader, shared: str = "{}") -> Any:
    """Return the next bundle of what the caller lacks, or an empty one.

    `shared` is what the caller has: the union of the Foldmem-Covers headers of the bundles before.
    """
    page = next_page(ctx.namespace, read_shared(parse_json(shared)))
    headers = {COVERS: json.dumps(page.covers)}
    return Response(write_bundle(page.bundle), media_type="application/gzip", headers=headers)


@router.post("/sync/push", openapi_extra={"requestBody": _OPENAPI_BUNDLE})
def push(ctx: Writer, request: Request) -> Pushed:
    """Merge a bundle into the namespace. This is safe to repeat. `shared` is what the caller need not pull back."""
    max_unpacked_bytes = min(BUNDLE_BYTES, UNPACKED_BASE_BYTES + UNPACKED_RATIO * ctx.token.max_bytes)
    bundle = read_bundle(request.state.body, max_unpacked_bytes)
    if "review" in ctx.token.scopes:
        with taking(ctx.namespace, bundle) as merged:
            return _finish_push(ctx, merged, withheld=0, unerased=[])
    with ctx.namespace.write():
        merged, withheld, unerased = take_unreviewed(ctx.namespace, bundle)
        return _finish_push(ctx, merged, withheld, unerased)


def _finish_push(ctx: RequestContext, merged: Merged, withheld: int, unerased: list[str]) -> Pushed:
    """Audit the merge and return the response. Call this inside the merge's transaction."""
    _audit_push(ctx, merged, unerased)
    return Pushed(
        received=dict(tally(merged.news)),
        withheld=withheld,
        unerased=unerased,
        shared=_shared_ranges(merged),
        origin=identity(ctx.namespace).origin,
    )


def _audit_push(ctx: RequestContext, merged: Merged, unerased: list[str]) -> None:
    """Audit how many records came, the ids that they erased, and the ids that the token was not allowed to erase."""
    erased: list[str] = []
    for record in merged.news:
        if isinstance(record, Operation) and record.kind == "erase":
            erased += record.detail.get("ids", ())

    receipt: dict[str, object] = dict(tally(merged.news))
    if erased:
        receipt["erased"] = erased
    if unerased:
        receipt["unerased"] = unerased
    # A merge is idempotent by itself, so an Idempotency-Key is not recorded.
    ctx._replace(attempt=None).audit("sync", receipt)


def _shared_ranges(merged: Merged) -> dict[str, list[list[int]]]:
    """Return, in JSON's types, the ranges that the merge added to each change stream and that the sender has."""
    by_stream = {}
    for stream, ranges in merged.shared.items():
        by_stream[str(stream)] = [[start, stop] for start, stop in ranges]
    return by_stream
