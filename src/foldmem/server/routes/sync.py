"""Routes that exchange bundles of records with `foldmem sync URL`."""

import json
from typing import Any, NamedTuple

from fastapi import Request, Response

from foldmem.core.fields import parse_json
from foldmem.core.limits import MB
from foldmem.core.records import Pin
from foldmem.formats.bundles import BUNDLE_BYTES, Block, Identity, read_bundle, write_bundle
from foldmem.merge.apply import apply, prepare
from foldmem.merge.notes import id_of_block
from foldmem.merge.result import Merged
from foldmem.merge.slices import in_slices
from foldmem.server import responses
from foldmem.server.dependencies import Reader, Writer
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.http_client import COVERS
from foldmem.sync.identity import adopt, identity
from foldmem.sync.outbox import next_page, tally
from foldmem.sync.permissions import at_risk, needing_review, take_unreviewed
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
    namespace = ctx.namespace
    may_review = "review" in ctx.token.scopes
    with namespace.read():
        held_back = set() if may_review else needing_review(namespace, bundle.records)
    total = Merged()
    for records in in_slices(namespace, bundle.records):
        prepared = prepare(namespace, records)
        with namespace.write():
            adopt(namespace, bundle.source)
            targets = at_risk(namespace, prepared.records)
            if may_review:
                merged = apply(namespace, prepared, bundle.known_facts)
            else:
                merged = take_unreviewed(namespace, prepared, bundle.known_facts, ctx.token.id, held_back)
            # A merge is idempotent by itself, so an Idempotency-Key is not recorded.
            ctx._replace(attempt=None).audit("sync", _receipt(namespace, merged, targets))
        total.extend(merged)
    return Pushed(
        received=dict(tally(total.news)),
        withheld=len(held_back),
        unerased=sorted(set(total.kept)),
        shared=_shared_ranges(total),
        origin=identity(namespace).origin,
    )


def _receipt(namespace: OpenNamespace, merged: Merged, targets: set[str]) -> dict[str, object]:
    """Return how many records came, the pins and summaries among them, and which `targets` were erased or kept."""
    added = []
    for record in merged.added:
        if isinstance(record, Pin) and record.active:
            added.append(record.id)
        elif isinstance(record, Block):
            added.append(id_of_block(namespace, record))
    erased = targets.difference(merged.kept).union(merged.erased)
    lists = {"added": added, "erased": sorted(erased), "unerased": sorted(set(merged.kept))}
    return dict(tally(merged.news)) | {name: listed for name, listed in lists.items() if listed}


def _shared_ranges(merged: Merged) -> dict[str, list[list[int]]]:
    """Return, in JSON's types, the ranges that the merge added to each change stream and that the sender has."""
    by_stream = {}
    for stream, ranges in merged.shared.items():
        by_stream[str(stream)] = [[start, stop] for start, stop in ranges]
    return by_stream
