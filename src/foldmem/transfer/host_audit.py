"""Comparing an agent's newest transcripts with the store, to show whether capture works. It stores nothing."""

import time
from collections import Counter
from contextlib import suppress

from foldmem.core.errors import BadInput
from foldmem.core.turns import Turn
from foldmem.readers.base import MISSING_OUTPUT, REVISION, AgentReader, Batch
from foldmem.store import sources, turns, whereabouts
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Coverage, Source
from foldmem.transfer import host_backlog
from foldmem.transfer.host_capture import Capture
from foldmem.transfer.host_history import IDLE_SECONDS, Transcript, transcripts_in
from foldmem.transfer.host_privacy import Originals, Withholding
from foldmem.transfer.host_sessions import after_erasure, session_and_parent

TRANSCRIPTS_COMPARED = 5


class Audit:
    """What an agent's newest transcripts hold, and how much of that the store has."""

    def __init__(self, namespace: OpenNamespace, reader: AgentReader) -> None:
        self.last_used = 0.0  # When its history last changed, in seconds since 1970.
        self.version: str | None = None  # The agent's, as its newest transcript gives it.
        self.transcripts = 0
        self.stored_turns = 0
        self.missing_turns = 0
        self.unread_rows: Counter[str] = Counter()  # By their kind.
        self.unreadable: list[str] = []  # What is wrong with each file that could not be read.
        self._namespace = namespace
        self._reader = reader
        self._capture = Capture(namespace)
        self._originals = Originals()
        # A session whose host is at work on a prompt is captured after the reply.
        self._at_work = {entry.session for entry in host_backlog.listing() if not entry.is_due and _is_recent(entry.at)}
        for transcript in self._newest():
            self.last_used = max(self.last_used, transcript.changed)
            try:
                self._compare(transcript)
            except BadInput as error:
                self.unreadable.append(str(error))

    def _newest(self) -> list[Transcript]:
        found: list[Transcript] = []
        for path in self._reader.history() if self._reader.history else ():
            try:
                with suppress(FileNotFoundError):
                    found += transcripts_in(self._capture, self._reader, path)
            except (BadInput, OSError) as error:
                self.unreadable.append(str(error))
        found.sort(key=lambda transcript: transcript.changed, reverse=True)
        return found[:TRANSCRIPTS_COMPARED]

    def _compare(self, transcript: Transcript) -> None:
        source = transcript.source
        withholding = Withholding(source, Coverage(REVISION), self._originals)
        for batch in self._reader.batches(source.path, None, source.part or None):
            if self._capture.filing.is_excluded(source, batch.details):
                return
            self.version = self.version or batch.details.version
            self.unread_rows.update({kind: count for kind, count in batch.unknown.items() if kind != MISSING_OUTPUT})
            expected = [turn for turn, is_withheld in withholding.judged(batch) if not is_withheld]
            missing = self._missing(source, batch, expected)
            self.stored_turns += len(expected) - len(missing)
            if self._at_work.isdisjoint(session_and_parent(batch.details)):
                # No hook follows a command that the host carries out itself, so only a reply proves that one was due.
                self.missing_turns += len(missing) if _is_overdue(missing, transcript) else 0
        self.transcripts += 1

    def _missing(self, source: Source, batch: Batch, expected: list[Turn]) -> list[Turn]:
        """Return the turns that are in none of the namespaces which have the session, and were not erased with it."""
        db = self._namespace.db
        with db.read():
            found = whereabouts.namespaces_with_session(db, source.host, batch.details.session)
            pinned = sources.read_position(db, source).namespace
        for namespace_id in {pinned, *(each for each, _, _ in found)} - {None}:
            namespace = self._namespace.other(str(namespace_id))
            for session in session_and_parent(batch.details):
                expected = after_erasure(namespace, session, expected)
            with namespace.read():
                known = turns.known_ids(namespace, [turn.id for turn in expected])
            expected = [turn for turn in expected if turn.id not in known]
        return expected


def _is_overdue(missing: list[Turn], transcript: Transcript) -> bool:
    is_only_commands = all(turn.role == "system" or turn.text.startswith(("/", "!")) for turn in missing)
    return not (is_only_commands and _is_recent(transcript.changed))


def _is_recent(moment: float) -> bool:
    return time.time() - moment < IDLE_SECONDS
