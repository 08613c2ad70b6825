"""Joining two namespaces that turn out to be one project."""

from itertools import islice

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.reports import Imported
from foldmem.core.text import quoted
from foldmem.maintenance import erase
from foldmem.merge import mutes
from foldmem.recall import indexing, items
from foldmem.store import injections, namespaces, operations, peers, pins
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.export import records
from foldmem.transfer.transcript_writer import Arrivals


def check(*names: str) -> None:
    if namespaces.USER in names:
        raise BadInput(
            "every project reads the namespace user, so it cannot be merged with one. To copy it here, run: "
            "foldmem export --namespace user | foldmem import -"
        )


def merge(source: OpenNamespace, target: OpenNamespace) -> Imported:
    """An export and an import in one transaction. Afterwards the source's name and aliases lead to the target."""
    with target.write(), source.read():
        if not source.row:
            raise NotFound(f"there is no namespace {quoted(source.name)}. See: foldmem namespaces list")
        check(source.name, target.name)
        source.hold()
        if source.row == target.row:
            raise BadInput(f"{target.name} and {source.owner} are one namespace already.")
        muted = injections.muted(source) | injections.muted(target)
        arrivals, arriving = Arrivals(target, is_strict=True), ((record, False) for record in records(source))
        while batch := list(islice(arriving, 1_000)):
            arrivals.write(batch)
        operations.record(target, "merge", source.name)
        # The two clocks never met, so an old unmute in one may sort after a new mute in the other.
        for item in sorted(muted - injections.muted(target)):
            operations.record(target, "mute", item)
        mutes.mute_twins(target, pins.pinned(source))
        peers.inherit(target, source)
        indexing.remove(source, items.every(source))
        namespaces.dissolve(source.db, source.row, target.row)
        # Both may have had one text, and only one have erased it.
        if (plan := erase.of_ids(target, operations.named_by(target, "erase"))).rows or plan.others:
            erase.carry_out(target, lambda: plan, "erased", dry_run=False)
    return arrivals.report()
