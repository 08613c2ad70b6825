"""Merging two namespaces of this store that turn out to be one project."""

from itertools import islice

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.reports import Imported
from foldmem.core.text import quoted
from foldmem.formats import bundles
from foldmem.maintenance import erase
from foldmem.merge import mutes
from foldmem.merge.apply import apply, prepare
from foldmem.recall import indexing, items
from foldmem.store import injections, namespaces, operations, peers
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer import export
from foldmem.transfer.merge_order import MergeOrder
from foldmem.transfer.report import Report

_RECORDS_AT_A_TIME = 1_000
_NO_SIZE = 0  # These batches go by their number of records.


def check(*names: str) -> None:
    """Raise `BadInput` if one of these namespaces may not be merged."""
    if namespaces.USER in names:
        raise BadInput(
            "every project reads the namespace user, so it cannot be merged with one. To copy it here, run: "
            "foldmem export --namespace user | foldmem import -"
        )


def merge(source: OpenNamespace, target: OpenNamespace) -> Imported:
    """Move all of the source into the target, in one transaction. Its name and aliases lead there afterwards."""
    with target.db.write(alone=True), target.write(), source.read():
        if not source.row:
            raise NotFound(f"there is no namespace {quoted(source.name)}. See: foldmem namespaces list")
        check(source.name, target.name)
        source.lock_for_writing()
        if source.row == target.row:
            asked_for = source.owner  # Its name now is the target's.
            raise BadInput(f"{target.name} and {asked_for} are one namespace already.")
        muted = injections.muted(source) | injections.muted(target)

        report = Report(target)
        report.add_erased(_apply_erasures_of(target, source))
        _merge_records(source, target, report)
        operations.record(target, "merge", source.name)
        # The two logical clocks never met, so an old unmute in one may sort after a new mute in the other.
        for item in sorted(muted - injections.muted(target)):
            operations.record(target, "mute", item)
        mutes.mute_duplicates(target)
        peers.inherit(target, source)

        indexing.remove(source, items.all_refs(source))
        namespaces.merge_into(source.db, source.row, target.row)
    return report.result()


def _apply_erasures_of(target: OpenNamespace, source: OpenNamespace) -> list[str]:
    """Erase in the source what the target has erased, so that nothing derived from it comes over. Return the names."""
    plan = erase.plan_for_ids(source, operations.ids_listed_by(target, "erase"))
    if not (plan.rows or plan.others):
        return []
    removed = erase.carry_out(source, lambda: plan, "erased", dry_run=False)
    return removed.turns + removed.others


def _merge_records(source: OpenNamespace, target: OpenNamespace, report: Report) -> None:
    """Merge all of the source's records in batches, as an import of its export would, with its erasures applied."""
    order = MergeOrder()  # It puts turns before the records that name them, and collects the ids of the source's facts.
    sized = ((record, _NO_SIZE) for record in export.records(source))
    # An export holds only what a bundle can. The test is for the type checker.
    remaining = (record for record, _ in order.of(sized) if isinstance(record, bundles.Record))
    while batch := list(islice(remaining, _RECORDS_AT_A_TIME)):
        # Within one store, a pruned turn stays pruned, and is no placeholder that a later import may fill.
        merged = apply(target, prepare(target, batch), known_facts=order.fact_ids, is_local=True)
        report.add_merge(batch, merged)
