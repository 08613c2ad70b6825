"""Importing the records of an export, or of another tool's store, through the merge engine that `sync` uses."""

from foldmem.core.facts import Proposal
from foldmem.core.records import Pin
from foldmem.core.turns import Turn
from foldmem.formats import bundles
from foldmem.merge.apply import apply, prepare
from foldmem.readers.foreign import FollowedSession
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer import foreign_records
from foldmem.transfer.merge_order import Part
from foldmem.transfer.report import Report


class StoredRecords:
    """Some records of one file, redacted and ready to merge. Their erasures apply here only if `may_erase`."""

    def __init__(self, namespace: OpenNamespace, part: Part, may_erase: bool) -> None:
        self.namespace = namespace
        self.may_erase = may_erase
        self.known_facts = part.order.fact_ids
        self.foreign: list[foreign_records.Foreign] = []
        mergeable: list[bundles.Record] = []
        for record in part.records:
            if isinstance(record, FollowedSession | Proposal) or (isinstance(record, Pin) and not part.is_export):
                self.foreign.append(record)
            elif isinstance(record, bundles.Record):
                mergeable.append(record)
        if part.is_export and part.order.session_count == 1:
            mergeable = self._filed_as_here(mergeable)
        self.prepared = prepare(namespace, mergeable)

    def write(self, report: Report) -> None:
        """Store the records inside the caller's transaction, and count them in the report."""
        if self.prepared.records:
            merged = apply(self.namespace, self.prepared, self.known_facts, may_erase=self.may_erase)
            report.add_merge(self.prepared.records, merged)
        for record in self.foreign:
            foreign_records.write(self.namespace, record, report)

    def _filed_as_here(self, records: list[bundles.Record]) -> list[bundles.Record]:
        """Leave the turns that we have with their sessions. The export of one session files its whole path under it."""
        with self.namespace.read():
            known = turns.known_ids(self.namespace, [record.id for record in records if isinstance(record, Turn)])
            filed = []
            for record in records:
                if isinstance(record, Turn) and record.id in known:
                    [ours] = turns.load(self.namespace, turns.rows_of_handle(self.namespace, record.id))
                    if ours.at == record.at:
                        record = record._replace(session=ours.session)
                filed.append(record)
        return filed
