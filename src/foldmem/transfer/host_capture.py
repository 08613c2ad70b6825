"""Storing what is new in agents' transcripts. Hooks and imports both come this way, so nothing is stored twice."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from foldmem.conversation import host_branches, placeholders, validation
from foldmem.conversation.append import NewTurn, append
from foldmem.core.errors import BadInput
from foldmem.core.ids import id_from_source
from foldmem.core.limits import MB
from foldmem.core.text import one_line
from foldmem.core.times import now, to_micros
from foldmem.core.turns import Turn
from foldmem.machine import pause
from foldmem.readers.base import MISSING_OUTPUT, Batch, SessionDetails
from foldmem.readers.content import with_usage
from foldmem.readers.registry import agent_reader
from foldmem.store import known_copies, sessions, sources, working_folders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer.host_filing import Filing
from foldmem.transfer.host_privacy import Originals
from foldmem.transfer.host_reading import CleanedBatch, Reading, file_size
from foldmem.transfer.host_rules import submit_new_rules
from foldmem.transfer.host_sessions import after_erasure, choose_branch, session_and_parent, update_session

HOOK_TURN_CHARS = 8 * MB  # Redacting and indexing a longer turn could outlast a hook's timeout.
# About so much is stored in one transaction, so that the lock is never held for as long as a hook will wait.
WRITE_CHARS = MB // 2
_TURN_CHARS = 2_000  # What a turn counts for in a transaction, beside its text.

_LIVE_MICROS = 3_600_000_000  # A session that had a prompt within the last hour may still be running.
_ROW_KIND_CHARS = 60


class Unrecognised(BadInput):
    """A file looks like an agent's transcript, but none of its rows gave a turn."""


class Capture:
    """Stores any number of transcripts, and counts what it stored and what it left out.

    Each goes to the namespace of the folder in which its agent ran, unless `namespace` was asked for by name.
    Unless it `finds_rules`, the caller searches the new turns for those afterwards.
    """

    def __init__(self, namespace: OpenNamespace, *, finds_rules: bool = True) -> None:
        self._finds_rules = finds_rules
        self.new_turns = 0  # How many were new.
        self.known_turns = 0  # How many were stored already.
        self.corrected_turns = 0  # How many of those now have better token counts, or more of their text.
        self.skipped: Counter[str] = Counter()  # How many things were left out, by the reason.
        self.files_by_reason: dict[str, dict[str, None]] = {}  # Where the rows that could not be read are, in order.
        self.branches: dict[str, str] = {}  # The session that turns went to, by the host's name for it.
        self.sessions: dict[str, None] = {}  # The names of those that were given turns, as a set that keeps its order.
        self.filing = Filing(namespace)
        self._namespace = namespace
        self._originals = Originals()
        self._visited: dict[int, OpenNamespace] = {}  # By row id, as is the next.
        self._given_turns: dict[int, OpenNamespace] = {}

    @property
    def visited(self) -> list[OpenNamespace]:
        """The namespaces that the transcripts belong to."""
        return [namespace for row, namespace in self._visited.items() if row]

    @property
    def namespaces(self) -> list[str]:
        """The names of the namespaces that were given turns."""
        return [namespace.name for namespace in self._given_turns.values()]

    def source(self, host: str, path: str, session: str = "") -> Source:
        """Return the key under which a transcript's progress is saved. `session` is for a file that holds many."""
        return Source(host, os.path.realpath(path), session, self.filing.requested_name)

    def store(
        self,
        source: Source,
        *,
        ended: bool,
        folder: str | None = None,
        deadline: float | None = None,
        from_start: Iterator[CleanedBatch] | None = None,
    ) -> bool:
        """Store what is new in a transcript, and return whether that was all of it.

        `ended` says that its agent has stopped writing, and `folder` is for a transcript that names none. With a
        `deadline`, a time of the monotonic clock, what is left then waits for the next call, and a huge turn for one
        without a deadline. `from_start` has its batches, if another process has read them.
        """
        with self._namespace.db.read():
            saved = sources.read_position(self._namespace.db, source)
        reading = Reading(source, saved, self._originals, ended=ended, is_hurried=deadline is not None)
        has_turns = False
        for batch, is_last in reading.batches(from_start):
            details = batch.details._replace(folder=batch.details.folder or folder)
            namespace = self.filing.namespace_of(source, details, saved.namespace)
            if not namespace:
                self.skipped["sessions in excluded folders"] += 1
                return True
            has_turns = has_turns or bool(batch.messages)
            if is_last and batch.unknown and not (has_turns or reading.cursor or reading.is_hurried):
                kinds = one_line(", ".join(batch.unknown), _ROW_KIND_CHARS)
                raise Unrecognised(f"{source.path}: no turn of {source.host} can be read in it. Its rows are: {kinds}")
            self._count_unread(source, batch)
            has_moved = batch.cursor != reading.cursor
            if batch.messages or batch.rewinds or has_moved or ended:
                self._store(namespace, reading, batch, is_last)
            self._visited[namespace.row] = namespace
            if deadline and time.monotonic() > deadline and has_moved and not is_last:
                return False
        return True

    def is_unread(self, source: Source) -> bool:
        """Return whether nothing of a transcript has been stored yet."""
        with self._namespace.db.read():
            return not sources.read_position(self._namespace.db, source).cursor

    def grown_subagents(self, source: Source, session: str) -> list[Source]:
        """Return the transcripts of a session's sub-agents that have changed since they were last read."""
        find = agent_reader(source.host).subagents
        grown = []
        for path in find(source.path, session) if find else ():
            subagent = source._replace(path=os.path.realpath(path))
            with self._namespace.db.read():
                if sources.read_position(self._namespace.db, subagent).coverage.size != file_size(path):
                    grown.append(subagent)
        return grown

    def _count_unread(self, source: Source, batch: Batch) -> None:
        for kind, count in batch.unknown.items():
            reason = f"rows that could not be read ({one_line(kind, _ROW_KIND_CHARS)})"
            if kind == MISSING_OUTPUT:
                reason = "large outputs of which the host has kept only a preview"
            self.skipped[reason] += count
            self.files_by_reason.setdefault(reason, {})[source.path] = None

    def _store(self, namespace: OpenNamespace, reading: Reading, batch: Batch, is_last: bool) -> None:
        """Store a batch in several writes: choose its branch, append its turns, and record how far it got."""
        details = batch.details
        late_usage = {id_from_source(details.host, key): usage for key, usage in (batch.late_usage or {}).items()}
        incoming = []
        for turn in self._storable_turns(namespace, reading, batch):
            incoming.append(turn._replace(message=with_usage(turn.message, late_usage.pop(turn.id, None))))
        for session in session_and_parent(details):
            incoming = after_erasure(namespace, session, incoming)
        if reading.withholding.has_withheld:
            details = details._replace(title=None)  # A host makes one from all that was said.

        if batch.rewinds:
            from foldmem.transfer.host_rewinds import mark_rewinds  # Few hooks need it.

            with namespace.write():
                mark_rewinds(namespace, details, batch.rewinds, incoming, reading.last_turns.get(details.session, ""))
        if late_usage or not reading.is_hurried:
            from foldmem.transfer import host_corrections

            host_corrections.add_late_usage(namespace, late_usage)
            if not reading.is_hurried:
                filled, corrected = host_corrections.correct(namespace, incoming, with_counts=not reading.cursor)
                self.new_turns += filled
                self.known_turns -= filled
                self.corrected_turns += corrected
            if reading.is_review:
                incoming = host_corrections.without_doubles(namespace, details.session, incoming)
        new = self._add(namespace, reading, details, incoming) if incoming else []

        with namespace.write():
            trunk = sessions.find(namespace, details.session)
            last_turn = reading.last_turns.get(details.session, "")
            branch = host_branches.own_branch(namespace, trunk, last_turn) if trunk else None
            if branch:
                update_session(namespace, branch, details, new, reading.ended)
            session = details.parent or details.session
            sources.save(
                namespace, reading.source, session, batch.cursor, reading.last_turns, reading.coverage(is_last)
            )

    def _storable_turns(self, namespace: OpenNamespace, reading: Reading, batch: Batch) -> Iterator[Turn]:
        """Yield the batch's messages as turns, less those that are over a limit or were said while foldmem was off."""
        for turn in reading.withholding.allowed(namespace, batch, self.skipped):
            try:
                if turn.id not in reading.cleaned:
                    validation.check(turn.message, turn.priority)
            except BadInput as error:
                self.skipped[f"turns that cannot be stored ({error})"] += 1
                continue
            if reading.is_hurried and _chars_in(turn) > HOOK_TURN_CHARS:
                self.skipped["turns too large for a hook, which wait for `foldmem import`"] += 1
                reading.has_postponed = True
                yield placeholders.postponed(turn)
            else:
                yield turn

    def _add(
        self, namespace: OpenNamespace, reading: Reading, details: SessionDetails, incoming: list[Turn]
    ) -> list[Turn]:
        """Add turns to the transcript's branch of its session, and return those that were new, as they were stored."""
        with namespace.write():
            last_turn = reading.last_turns.get(details.session, "")
            branch_name, last_turn = choose_branch(namespace, details, incoming, last_turn, reading.is_review)
            known_copies.add(namespace, reading.source.path)
            if details.folder:
                working_folders.save(namespace, branch_name, details.folder)
        new = []
        for some in _in_writes(incoming):
            new += self._append(namespace, branch_name, some, reading)
        reading.last_turns[details.session] = new[-1].id if new else last_turn
        self.branches[details.session] = branch_name
        self.sessions[branch_name] = None
        self._given_turns[namespace.row] = namespace
        return new

    def _append(self, namespace: OpenNamespace, session: str, incoming: list[Turn], reading: Reading) -> list[Turn]:
        """Append turns at the session's head in one transaction, and return those that were new."""
        new_turns = []
        for turn in incoming:
            cleaned = reading.cleaned.get(turn.id)
            new_turns.append(NewTurn(turn.message, turn.at, id=turn.id, removal=turn.removal, cleaned=cleaned))
        new = append(namespace, session, new_turns, proposer=reading.source.host)
        if self._finds_rules:
            submit_new_rules(namespace, new)
        added = len(new)
        if added < len(incoming):
            whole = {turn.id: turn.message for turn in incoming if not turn.removal}
            with namespace.write():
                added += len(placeholders.fill(namespace, whole))
        self.new_turns += added
        self.known_turns += len(incoming) - added
        return new


def catch_up(namespace: OpenNamespace, session: str | None) -> str | None:
    """Capture the transcript of the agent that is calling, and return the name of its session.

    Hooks capture after a reply, so until then the prompt that the agent is answering is not stored.
    """
    with namespace.read():
        candidates = _prompted_transcripts(namespace, session)
    if not candidates or pause.is_disabled():
        return None
    for source, _ in candidates:
        with suppress(BadInput):  # The host has not written the file yet.
            Capture(namespace).store(source, ended=False, folder=os.getcwd())
    source, name = candidates[0]
    with namespace.read():
        branch = host_branches.current_branch(namespace, source, name)
    return branch.info.name if branch else None


def _prompted_transcripts(namespace: OpenNamespace, session: str | None) -> list[tuple[Source, str]]:
    """Return the transcripts that may be the caller's, each with its session's name, the last prompted first."""
    if session:
        own = sources.prompted_since(namespace, session, 0)
        if own:
            return own[:1]
    # Claude Code gives an MCP server a wrong id after --continue, so any live session may be the caller's.
    return sources.prompted_since(namespace, None, to_micros(now()) - _LIVE_MICROS)


def _in_writes(incoming: list[Turn]) -> Iterator[list[Turn]]:
    """Divide turns into groups that are each quick to write."""
    group: list[Turn] = []
    size = 0
    for turn in incoming:
        group.append(turn)
        size += _chars_in(turn) + _TURN_CHARS
        if size >= WRITE_CHARS:
            yield group
            group = []
            size = 0
    if group:
        yield group


def _chars_in(turn: Turn) -> int:
    return sum(map(len, turn.message.texts()))
