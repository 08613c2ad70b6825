"""Adding up what an import or a merge of namespaces did, and putting it into words."""

from collections import Counter
from collections.abc import Sequence

from foldmem.core.facts import Entry, Fact, Ticket, noun_of
from foldmem.core.notes import Note
from foldmem.core.records import Pin
from foldmem.core.reports import Imported
from foldmem.core.text import ERASED, counted, quoted
from foldmem.core.turns import Turn
from foldmem.facts import entries
from foldmem.formats.bundles import Block, Record
from foldmem.merge.result import Merged
from foldmem.store import pins, records
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.mismatches import Mismatches
from foldmem.transfer.validation import TranscriptTurn

_NAMES_SHOWN = 10


class Report:
    """What has been written into one namespace so far. Create it before the first write."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace = namespace
        self.turns_read = 0
        self.turns_added = 0
        self.others = Counter[str]()  # How many notes, tickets and so on were new.
        self.skipped: list[str] = []
        self._sessions: dict[str, None] = {}  # An ordered set.
        self._mismatches = Mismatches(namespace)
        self._merged = Merged()  # The sum of all merges, but for the records that were added.
        self._new_masters: list[Entry] = []
        with namespace.read():
            self._master_before = entries.master(namespace)

    @property
    def has_added(self) -> bool:
        """Whether any text came in."""
        return bool(self.turns_added or self.others)

    def add_transcript(self, transcript: Sequence[TranscriptTurn], stored: Sequence[Turn], filled: int) -> None:
        """Count turns of one session: all that were read, those that were `stored`, and `filled` placeholders."""
        self._sessions[transcript[0].session] = None
        self.turns_read += len(transcript)
        self.turns_added += len(stored) + filled
        self._mismatches.compare(transcript, stored)

    def add_merge(self, arriving: Sequence[Record], merged: Merged) -> None:
        """Count what merging these records did."""
        for record in arriving:
            if isinstance(record, Turn):
                self._sessions[record.session] = None
                self.turns_read += 1
        for record in merged.added:
            self._count_added(record)
        self._sessions |= dict.fromkeys(merged.branches)
        self._merged.updated += merged.updated
        self._merged.branches += merged.branches
        self._merged.our_branches += merged.our_branches
        self._merged.rewound += merged.rewound
        self._merged.conflicts += merged.conflicts
        self._merged.erased += merged.erased
        self._merged.kept += merged.kept
        self._merged.unplaced_summaries += merged.unplaced_summaries

    def add_erased(self, names: Sequence[str]) -> None:
        """Name more things that lost their text."""
        self._merged.erased += names

    def result(self) -> Imported:
        """Return the report in its public form."""
        with self.namespace.read():
            master = entries.master(self.namespace)
            current_text = master.text if master else ""
            skipped = [*self.skipped, *self._skipped_in_merges(current_text), *self._mismatches.skipped()]
            notices = [*self._changes(), *self._master_notices(current_text), *self._mismatches.notices()]
        notices += self._erasures()
        known = self.turns_read - self.turns_added - self._mismatches.left_out.total()
        sessions = list(self._sessions)
        return Imported(self.turns_added, known, sessions, skipped, dict(self.others), [self.namespace.name], notices)

    def _count_added(self, record: Record) -> None:
        if isinstance(record, Turn):
            self.turns_added += 1
        elif isinstance(record, Block):
            self.others["summary"] += 1
        elif isinstance(record, Note | Ticket | Fact | Entry | Pin) and record.text not in ("", ERASED):
            self.others[noun_of(record)] += 1
        if isinstance(record, Entry) and record.kind == "master" and record.live:
            self._new_masters.append(record)

    def _skipped_in_merges(self, current_master: str) -> list[str]:
        skipped = []
        if self._merged.unplaced_summaries:
            summaries = counted(self._merged.unplaced_summaries, "summary")
            skipped.append(f"{summaries}, whose notes do not make a block of this tree")
        for entry in self._new_masters:
            if entry.text != current_master:
                skipped.append(f"the master context {quoted(entry.text)}: a later one is current")
        return skipped

    def _master_notices(self, current_master: str) -> list[str]:
        before = self._master_before
        if not (self._new_masters and before and before.text != current_master):
            return []
        return [f"A later master context came in, and replaced {quoted(before.text)}. It is kept as {before.id}."]

    def _changes(self) -> list[str]:
        """Describe what changed that was here before, or needs a person's attention."""
        merged = self._merged
        notices = [f"Session {name} was rewound, as it was there." for name in dict.fromkeys(merged.rewound)]
        for name in merged.branches:
            side = "here" if name in merged.our_branches else "elsewhere"
            notices.append(f"A session went on in two places. What was said {side} is now in {name}.")

        unpinned = [pin.id for pin in merged.updated if isinstance(pin, Pin) and not pin.active]
        if unpinned:
            notices.append(f"Unpinned, as there: {_listed(unpinned)}.")
        updated = {record.id: record for record in merged.updated if isinstance(record, Ticket | Fact | Entry)}
        counts = Counter(noun_of(record) for record in updated.values() if record.text != ERASED)
        if counts:
            notices.append(f"Updated {', '.join(counted(count, noun) for noun, count in counts.items())}.")

        if self.others["pin"]:
            distinct = {pin.text for pin in pins.pinned(self.namespace)}
            waiting = len(distinct) - len(pins.shown(self.namespace))
            if waiting:
                notices.append(f"Windows have no room for the latest {counted(waiting, 'pin')}. Run: foldmem unpin")
        if merged.conflicts:
            live = {ticket.id for ticket in records.listing(self.namespace, Ticket, live=True)}
            conflicts = [ticket_id for ticket_id in dict.fromkeys(merged.conflicts) if ticket_id in live]
            if conflicts:
                notices.append(f"Facts conflict, and wait for you: {_listed(conflicts)}. See: foldmem tickets list")
        return notices

    def _erasures(self) -> list[str]:
        notices = []
        if self._merged.erased:
            notices.append(f"Erased, as on the other side: {_listed(self._merged.erased)}.")
        if self._merged.kept:
            notices.append(
                f"Erased in the export, but the text stays here: {_listed(self._merged.kept)}. "
                "To erase it here too, import again with --apply-erasures."
            )
        return notices


def _listed(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    text = ", ".join(distinct[:_NAMES_SHOWN])
    if len(distinct) > _NAMES_SHOWN:
        text += f" and {len(distinct) - _NAMES_SHOWN:,} more"
    return text
