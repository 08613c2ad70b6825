"""Keeping out what was said while foldmem was off, also where a fork copies it or a compaction sums it up."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.times import to_micros
from foldmem.core.turns import Turn
from foldmem.machine import pause
from foldmem.readers.base import REVISION, AgentReader, Batch, SessionDetails
from foldmem.readers.registry import agent_reader
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Coverage, Source
from foldmem.transfer.host_sessions import is_compaction_summary, session_and_parent, turns_of

_SUMMARY_LEFT_OUT = "[The host's summary is left out, since it covers what was said while foldmem was off.]"


class _Transcript(NamedTuple):
    source: Source
    changed: float  # In seconds since 1970.


class Originals:
    """The transcripts that a fork may have copied private turns from. Each is read at most once."""

    def __init__(self) -> None:
        self._private: dict[tuple[str, str], list[_Transcript]] = {}  # By the host, and the folder of the fork.
        self._withheld: dict[Source, set[Hashable]] = {}

    def withheld_from(self, fork: Source, details: SessionDetails, first_turn: Turn) -> set[Hashable]:
        """Return the marks of the turns that are kept out of any transcript that this one may be a fork of."""
        reader = agent_reader(fork.host)
        if reader.transcript_of:
            path = reader.transcript_of(details.copy_of, fork.path) if details.copy_of else None
            originals = [Source(fork.host, path)] if path else []
        else:
            # A copy keeps its time, so a session that was over before this one's first turn is not its original.
            since = first_turn.at.timestamp()
            originals = [each.source for each in self._private_beside(reader, fork.path) if each.changed >= since]
        marks: set[Hashable] = set()
        for original in originals:
            if original != fork._replace(requested_namespace=""):
                marks |= self._withheld_in(original)
        return marks

    def _withheld_in(self, source: Source) -> set[Hashable]:
        if source not in self._withheld:
            marks = self._withheld[source] = set()
            withholding = Withholding(source, Coverage(REVISION), self)
            with suppress(BadInput):
                for batch in agent_reader(source.host).batches(source.path, None, source.part or None, ended=True):
                    for turn, is_withheld in withholding.judged(batch):
                        if is_withheld:
                            marks.update(_marks(turn))
        return self._withheld[source]

    def _private_beside(self, reader: AgentReader, path: str) -> list[_Transcript]:
        """Return the host's transcripts of sessions that were ever switched off."""
        key = reader.name, os.path.dirname(path)
        if key not in self._private:
            paths = {path, *(reader.history() if reader.history else ())}
            with suppress(OSError, BadInput):
                if not reader.list_sessions:
                    paths.update(entry.path for entry in os.scandir(os.path.dirname(path)))
            self._private[key] = [each for other in paths for each in _private_in(reader, os.path.realpath(other))]
        return self._private[key]


class Withholding:
    """Decides which turns of one transcript stay out of the store. Give it the batches in order."""

    def __init__(self, source: Source, coverage: Coverage, originals: Originals) -> None:
        self.has_withheld = coverage.has_withheld
        self._source = source
        self._originals = originals
        self._is_from_older_reader = coverage.revision < REVISION
        # A fork's copies are at its start, so a transcript that has once been read to its end has no more.
        self._copied: set[Hashable] | None = None if coverage.size < 0 else set()

    def allowed(self, namespace: OpenNamespace, batch: Batch, skipped: Counter[str]) -> Iterator[Turn]:
        """Yield the turns that may be stored, and count the others. A summary leaves a notice, to mark its place."""
        judged = list(self.judged(batch))
        withheld = [turn.id for turn, is_withheld in judged if is_withheld]
        stored_earlier: set[str] = set()
        if withheld:
            with namespace.read():
                stored_earlier = turns.known_ids(namespace, withheld)
        for turn, is_withheld in judged:
            if not is_withheld:
                yield turn
            elif turn.id in stored_earlier:
                yield turn._replace(message=turn.message.stub("pruned"), removal="pruned")  # It only keeps its place.
            elif is_compaction_summary(turn) and not _was_off(batch, turn):
                skipped["summaries of what was said while foldmem was paused or disabled"] += 1
                yield turn._replace(message=turn.message._replace(text=_SUMMARY_LEFT_OUT, thinking=()))
            else:
                skipped["turns said while foldmem was paused or disabled"] += 1

    def judged(self, batch: Batch) -> Iterator[tuple[Turn, bool]]:
        """Yield each of a batch's turns, and whether it is withheld."""
        times_off = pause.uncaptured_ranges(session_and_parent(batch.details))
        if self._is_from_older_reader and pause.was_switched_off(batch.details.session):
            self.has_withheld = True  # That reader kept no record of it.
        for turn in turns_of(batch):
            if self._copied is None:
                self._copied = set()
                if pause.was_ever_off():
                    self._copied = self._originals.withheld_from(self._source, batch.details, turn)
            is_withheld = (
                any(to_micros(turn.at) in period for period in times_off)
                or not self._copied.isdisjoint(_marks(turn))
                or (self.has_withheld and is_compaction_summary(turn))
            )
            self.has_withheld = self.has_withheld or is_withheld
            yield turn, is_withheld


def _was_off(batch: Batch, turn: Turn) -> bool:
    return any(to_micros(turn.at) in period for period in pause.uncaptured_ranges(session_and_parent(batch.details)))


def _marks(turn: Turn) -> tuple[Hashable, Hashable]:
    """Return what a copy of a turn is known by: its id, or if the host gave it another, its time and its content."""
    return turn.id, (turn.at, turn.role, hash(tuple(turn.message.texts())))


def _private_in(reader: AgentReader, path: str) -> Iterator[_Transcript]:
    """Yield the sessions in a file that were ever switched off. A file of one session is named after it."""
    with suppress(OSError, BadInput):
        sessions = reader.list_sessions(path) if reader.list_sessions else None
        for session, changed in (sessions or {}).items():
            if pause.was_switched_off(session):
                yield _Transcript(Source(reader.name, path, session), changed)
        if sessions is None and pause.was_switched_off(os.path.splitext(os.path.basename(path))[0]):
            yield _Transcript(Source(reader.name, path), os.path.getmtime(path))
