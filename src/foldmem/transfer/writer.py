"""Writing imported records into a namespace, a batch at a time.

A transcript's turns are appended to their sessions. What other tools' stores have of their own kind is handled by
`foreign_records`. Everything else, and so the whole of an export, goes to the merge engine that `sync` uses.
"""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.conversation import append, placeholders
from foldmem.core.facts import Proposal
from foldmem.core.records import Pin, SessionInfo, Skipped
from foldmem.core.turns import Turn
from foldmem.formats import bundles
from foldmem.merge import apply as merge
from foldmem.readers.foreign import Followed
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer import foreign_records
from foldmem.transfer.merge_order import MergeOrder
from foldmem.transfer.report import Report
from foldmem.transfer.validation import Checked, TranscriptTurn

Importable = Checked | bundles.Block


class Part(NamedTuple):
    """Some records of one file, in merge order."""

    records: list[Importable]
    order: MergeOrder
    is_export: bool


class Writer:
    """Writes batches into one namespace, and keeps the report of what they did.

    An export's erasures apply to text that is here only if `may_erase`.
    """

    def __init__(self, namespace: OpenNamespace, *, may_erase: bool) -> None:
        self.namespace = namespace
        self.may_erase = may_erase
        self.report = Report(namespace)

    def write(self, batch: Sequence[Part]) -> None:
        """Write the parts in one transaction. Redaction and analysis are slow, so they are done before it."""
        prepared = [_PreparedPart(self.namespace, part) for part in batch]
        with self.namespace.write():
            for part in prepared:
                part.write(self.report, self.may_erase)


class _PreparedPart:
    """A part's records, sorted by how they are written, with the slow work done."""

    def __init__(self, namespace: OpenNamespace, part: Part) -> None:
        self.namespace = namespace
        self.known_facts = part.order.fact_ids
        self.transcripts: dict[str, list[TranscriptTurn]] = {}  # By session.
        self.foreign: list[foreign_records.Foreign] = []
        self.skipped: list[str] = []
        mergeable: list[bundles.Record] = []
        for record in part.records:
            if isinstance(record, TranscriptTurn):
                self.transcripts.setdefault(record.session, []).append(record)
            elif isinstance(record, Skipped):
                self.skipped.append(record.what)
            elif isinstance(record, Followed | Proposal) or (isinstance(record, Pin) and not part.is_export):
                self.foreign.append(record)
            elif isinstance(record, bundles.Record):
                mergeable.append(record)

        if part.is_export and part.order.session_count == 1:
            mergeable = [self._filed_as_here(record) for record in mergeable]
        self.to_merge = merge.prepare(namespace, mergeable)
        self.to_append = {}
        for session, transcript in self.transcripts.items():
            self.to_append[session] = append.prepare(namespace, session, [turn.to_append() for turn in transcript])

    def write(self, report: Report, may_erase: bool) -> None:
        """Write the records inside the caller's transaction. Turns go first, since the others may cite them."""
        report.skipped += self.skipped
        for session, transcript in self.transcripts.items():
            filled = placeholders.fill(self.namespace, {turn.id: turn.message for turn in transcript})
            first = transcript[0]
            stored = []
            if self.to_append[session]:
                stored = append.write(self.namespace, SessionInfo(session, first.at, first.at), self.to_append[session])
            report.add_transcript(transcript, stored, len(filled))
        if self.to_merge.records:
            merged = merge.apply(self.namespace, self.to_merge, self.known_facts, may_erase=may_erase)
            report.add_merge(self.to_merge.records, merged)
        for record in self.foreign:
            foreign_records.write(self.namespace, record, report)

    def _filed_as_here(self, record: bundles.Record) -> bundles.Record:
        """The export of one session files every turn of its path under it. A turn that we have keeps its session."""
        if not isinstance(record, Turn):
            return record
        with self.namespace.read():
            position = turns.place(self.namespace, record.id)
            if not position:
                return record
            [ours] = turns.load(self.namespace, [position.row])
        return record._replace(session=ours.session) if ours.at == record.at else record
