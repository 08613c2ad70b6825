"""Taking in notes, summaries and records from elsewhere. Twice is the same as once."""

from collections import Counter
from functools import cached_property

from foldmem.core.facts import Entry, Fact, Proposal, Ticket, noun_of
from foldmem.core.notes import Note, Summary, as_line, is_in_tree
from foldmem.core.text import ERASED, well_formed
from foldmem.facts import curator, entries, queries
from foldmem.maintenance import erase_derived
from foldmem.merge import reconcile
from foldmem.notes import write
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.redaction.standard import redact
from foldmem.store import notes, operations, records
from foldmem.store.open_namespace import OpenNamespace

Lasting = Note | Summary | Ticket | Fact | Entry | Proposal


class Settling:
    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace, self.settings = namespace, namespace.settings
        self.added = Counter[str]()
        self.misplaced = 0  # Summaries whose notes do not make a block here.
        # For each note of the source: its number here, and since where the numbers have run on without a break.
        self._numbers: list[int] = []
        self._runs: list[int] = []
        self._unindexed: list[int] = []
        self._proposals: list[Ticket] = []
        self._has_new_facts = False
        self._masters: list[Entry] = []
        self._own_master: Entry | None = None

    def add(self, record: Lasting) -> None:
        if isinstance(record, Note):
            self._note(record._replace(text=self._line(record.text)))
        elif isinstance(record, Summary):
            self._summary(record)
        elif isinstance(record, Proposal):
            self._proposals.append(record.ticket)
        else:
            self._record(record)

    def finish(self) -> None:
        """Call this once the turns that came along are indexed, since the curator looks for evidence there."""
        indexing.add(self.namespace, self._unindexed)
        if self._has_new_facts:
            reconcile.reconcile(self.namespace)
        for ticket in self._proposals:
            if not records.row_of(self.namespace, ticket.id):
                curator.submit(self.namespace, ticket)
                self.added["ticket"] += 1
        self._unindexed, self._proposals, self._has_new_facts = [], [], False

    def outdated_masters(self) -> tuple[list[Entry], list[Entry]]:
        """Master contexts that are not the current one: those that came in, and the one that was here."""
        if not self._masters:
            return [], []
        with self.namespace.read():
            current = entries.master(self.namespace)
        text, own = current.text if current else "", self._own_master
        return [entry for entry in self._masters if entry.text != text], [own] if own and own.text != text else []

    @cached_property
    def _forgotten(self) -> set[str]:
        return operations.named_by(self.namespace, "forget")

    def _note(self, note: Note) -> None:
        if not (here := notes.with_id(self.namespace, note.id)):
            here = note._replace(number=notes.count(self.namespace))
            self._unindexed.append(ref_of("note", notes.add(self.namespace, here)))
            self.added["note"] += 1
        del self._numbers[note.number :], self._runs[note.number :]  # Another source starts again from 0.
        follows = self._numbers[-1:] == [here.number - 1] and self._runs[-1] >= 0
        self._runs.append(-1 if here.text == ERASED else self._runs[-1] if follows else len(self._numbers))
        self._numbers.append(here.number)

    def _summary(self, summary: Summary) -> None:
        """It is kept only if the very notes that it describes make a block here too."""
        is_whole = summary.last < len(self._runs) and 0 <= self._runs[summary.last] <= summary.first <= summary.last
        block = range(self._numbers[summary.first], self._numbers[summary.last] + 1) if is_whole else range(0)
        text = self._line(summary.text)
        if not is_in_tree(block):
            self.misplaced += 1
        elif not (self._forgotten and write.summary_id(self.namespace, block, text) in self._forgotten):
            self.added["summary"] += notes.add_summary(self.namespace, block, text)

    def _record(self, record: Ticket | Fact | Entry) -> None:
        """A record only ever goes from live to ended, and then to erased. The later state wins."""
        here: Ticket | Fact | Entry | None = records.find(self.namespace, type(record), record.id)  # type: ignore[type-var]
        if here and record.text == ERASED != here.text:
            erase_derived.erase_record(self.namespace, here)
        elif not here or (here.live and not record.live):
            record = record._replace(text=self._cleaned(record.text))
            if isinstance(record, Entry) and record.kind == "master" and record.live:
                self._own_master = self._own_master if self._masters else entries.master(self.namespace)
                self._masters.append(record)
            if isinstance(record, Fact):
                queries.put(self.namespace, record._replace(why=self._cleaned(record.why)))
                self._has_new_facts |= record.live
            else:
                records.put(
                    self.namespace, curator.cleaned(record, self.settings) if isinstance(record, Ticket) else record
                )
            self.added[noun_of(record)] += not here

    def _cleaned(self, text: str) -> str:
        return well_formed(redact(text) if self.settings.redact else text)

    def _line(self, text: str) -> str:
        return as_line(self._cleaned(text))
