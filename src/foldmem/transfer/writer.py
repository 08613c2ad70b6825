"""Writing imported records into a namespace, a batch at a time.

A transcript's turns are appended to their sessions. Every other record, and so the whole of an export, is merged.
"""

from collections.abc import Sequence
from typing import Protocol

from foldmem.conversation import append, placeholders
from foldmem.core.records import SessionInfo, Skipped
from foldmem.formats.bundles import Block
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.merge_order import Part
from foldmem.transfer.report import Report
from foldmem.transfer.validation import Checked, TranscriptTurn


class _Write(Protocol):
    """Records whose slow work, redaction and analysis, is done."""

    def write(self, report: Report) -> None:
        """Store them inside the caller's transaction, and count them in the report."""


class Writer:
    """Writes batches into one namespace, and keeps the report of what they did.

    An export's erasures apply to text that is here only if `may_erase`.
    """

    def __init__(self, namespace: OpenNamespace, *, may_erase: bool) -> None:
        self.namespace = namespace
        self.may_erase = may_erase
        self.report = Report(namespace)

    def write(self, batch: Sequence[Part]) -> None:
        """Write the parts in one transaction, whose lock is taken only after the slow work."""
        writes = []
        for part in batch:
            writes += self._prepare(part)
        with self.namespace.write():
            for each in writes:
                each.write(self.report)

    def _prepare(self, part: Part) -> list[_Write]:
        """Sort the records by how they are written. A transcript's turns go first, since others may cite them."""
        transcripts: dict[str, list[TranscriptTurn]] = {}
        others: list[Checked | Block] = []
        for record in part.records:
            if isinstance(record, TranscriptTurn):
                transcripts.setdefault(record.session, []).append(record)
            elif isinstance(record, Skipped):
                self.report.skipped.append(record.what)
            else:
                others.append(record)
        writes: list[_Write] = [_Transcript(self.namespace, turns) for turns in transcripts.values()]
        if others:
            from foldmem.transfer.moved_records import with_stored_ids
            from foldmem.transfer.stored_records import StoredRecords  # A transcript need not load the merge engine.

            if not part.is_export:
                others = list(with_stored_ids(self.namespace, part._replace(records=others)))
            writes.append(StoredRecords(self.namespace, part._replace(records=others), self.may_erase))
        return writes


class _Transcript:
    """Turns of one session, ready to be appended to it."""

    def __init__(self, namespace: OpenNamespace, turns: list[TranscriptTurn]) -> None:
        self.namespace = namespace
        self.turns = turns
        self.session = SessionInfo(turns[0].session, turns[0].at, turns[0].at)
        self.prepared = append.prepare(namespace, self.session.name, [turn.to_append() for turn in turns])

    def write(self, report: Report) -> None:
        """Append the turns that are new, and fill any placeholders among the others."""
        stored = append.write(self.namespace, self.session, self.prepared) if self.prepared else []
        filled = []
        if len(stored) < len(self.turns):
            filled = placeholders.fill(self.namespace, {turn.id: turn.message for turn in self.turns})
        report.add_transcript(self.turns, stored, len(filled))
