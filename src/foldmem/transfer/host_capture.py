"""Storing what is new in agents' transcripts. Hooks and imports both come this way, so nothing is stored twice."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from foldmem.activity.person import typed_words
from foldmem.conversation import host_branches, lifecycle, placeholders, validation
from foldmem.conversation.append import NewTurn, append
from foldmem.core.errors import BadInput
from foldmem.core.ids import id_from_source
from foldmem.core.limits import MIN_BUDGET
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line
from foldmem.core.times import now, to_micros
from foldmem.core.turns import Turn
from foldmem.machine import pause
from foldmem.machine.repository import project_at
from foldmem.readers.base import Batch, SessionDetails
from foldmem.readers.content import with_quotations_marked
from foldmem.readers.registry import agent_reader
from foldmem.store import known_copies, operations, sessions, sources, turns, working_folders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.store.sources import Source
from foldmem.transfer.host_rules import submit_new_rules

UNFILED = "unfiled"  # The namespace for sessions whose folder is not known.

_LIVE_MICROS = 3_600_000_000  # A session that had a prompt within the last hour may still be running.
_GOAL_CHARS = 200
_REDACTED_GOAL_CHARS = 4_000  # More is redacted than is kept, so that no secret is cut before it is recognised.
_ROW_KIND_CHARS = 60


class Capture:
    """Stores any number of transcripts, and counts what it stored and what it left out.

    Each goes to the namespace of the folder in which its agent ran, unless `namespace` was asked for by name.
    """

    def __init__(self, namespace: OpenNamespace) -> None:
        self.new_turns = 0  # How many were new.
        self.known_turns = 0  # How many were stored already.
        self.new_tickets = 0  # How many rules that a person stated now wait for them.
        self.skipped: Counter[str] = Counter()  # How many things were left out, by the reason.
        self.branches: dict[str, str] = {}  # The session that turns went to, by the host's name for it.
        # These two are sets that keep their order: the names of the sessions and namespaces that were given turns.
        self.sessions: dict[str, None] = {}
        self.namespaces: dict[str, None] = {}
        self._namespace = namespace
        self._requested_name = namespace.owner if isinstance(namespace.owner, str) else ""
        self._namespace_by_folder: dict[str | None, OpenNamespace] = {}
        self._visited: dict[str, OpenNamespace] = {}

    def source(self, host: str, path: str, session: str = "") -> Source:
        """Return the key under which a transcript's progress is saved. `session` is for a file that holds many."""
        return Source(host, os.path.realpath(path), session, self._requested_name)

    def store(self, source: Source, *, ended: bool, folder: str | None = None, deadline: float | None = None) -> None:
        """Store what is new in a transcript. `ended` says that its agent has stopped writing.

        `folder` is for a transcript that names none. What is left at `deadline`, a time of the monotonic clock,
        waits for the next call.
        """
        with self._namespace.db.read():
            stored_in, cursor, last_turns = sources.read_position(self._namespace.db, source)
        for batch in agent_reader(source.host).batches(source.path, cursor, source.part or None, ended=ended):
            agent_folder = batch.details.folder or folder
            if agent_folder and pause.is_excluded(agent_folder, self._namespace.settings.exclude):
                self.skipped["sessions in excluded folders"] += 1
                return
            if stored_in and not self._requested_name:
                namespace = self._namespace.other(stored_in)
            else:
                namespace = self.namespace_for(agent_folder)
            self._visited[namespace.name] = namespace
            if batch.messages or batch.rewinds or batch.cursor != cursor or ended:
                self._store(namespace, source, batch, last_turns, ended)
            if deadline and time.monotonic() > deadline:
                return

    def search_for_rules(self) -> None:
        """Look for rules in the older turns too, in each namespace that a transcript belonged to. Not for a hook."""
        from foldmem.facts.rule_review import search_log

        for namespace in self._visited.values():
            self.new_tickets += search_log(namespace)

    def namespace_for(self, folder: str | None) -> OpenNamespace:
        """Return the namespace for what an agent did in this folder."""
        if self._requested_name:
            return self._namespace
        if folder not in self._namespace_by_folder:
            owner = project_at(folder) if folder else UNFILED
            self._namespace_by_folder[folder] = self._namespace.other(owner)
        return self._namespace_by_folder[folder]

    def _store(
        self, namespace: OpenNamespace, source: Source, batch: Batch, last_turns: dict[str, str], ended: bool
    ) -> None:
        """Store a batch in up to three writes: choose its branch, append its turns, and record how far it got."""
        details = batch.details
        for kind, count in batch.unknown.items():
            self.skipped[f"rows that could not be read ({one_line(kind, _ROW_KIND_CHARS)})"] += count
        incoming = list(self._storable_turns(batch))
        for session in _session_and_parent(details):
            incoming = _after_erasure(namespace, session, incoming)

        last_turn = last_turns.get(details.session, "")
        if batch.rewinds:
            from foldmem.transfer.host_rewinds import mark_rewinds  # Few hooks need it.

            with namespace.write():
                mark_rewinds(namespace, details, batch.rewinds, incoming, last_turn)
        new: list[Turn] = []
        if incoming:
            with namespace.write():
                branch_name, last_turn = _choose_branch(namespace, details, incoming, last_turn)
                known_copies.add(namespace, source.path)
                if details.folder:
                    working_folders.save(namespace, branch_name, details.folder)
            new = self._append(namespace, branch_name, incoming, details.host)
            if new:
                last_turn = new[-1].id
            last_turns[details.session] = last_turn
            self.branches[details.session] = branch_name

        with namespace.write():
            trunk = sessions.find(namespace, details.session)
            branch = host_branches.own_branch(namespace, trunk, last_turn) if trunk else None
            if branch:
                _update_session(namespace, branch, details, new, ended)
            sources.save(namespace, source, details.parent or details.session, batch.cursor, last_turns)

    def _storable_turns(self, batch: Batch) -> Iterator[Turn]:
        """Yield the batch's messages as turns, less those that are over a limit or were said while foldmem was off."""
        details = batch.details
        times_off = pause.uncaptured_ranges(_session_and_parent(details))
        for incoming in with_quotations_marked(batch.messages):
            at = incoming.at or now()
            if any(to_micros(at) in period for period in times_off):
                self.skipped["turns said while foldmem was paused or disabled"] += 1
                continue
            try:
                validation.check(incoming.message, incoming.priority)
            except BadInput as error:
                self.skipped[f"turns that cannot be stored ({error})"] += 1
                continue
            yield Turn(id_from_source(details.host, incoming.source_id or ""), details.session, at, incoming.message)

    def _append(self, namespace: OpenNamespace, session: str, incoming: list[Turn], host: str) -> list[Turn]:
        """Append turns at the session's head, and return those that were new, as they were stored."""
        new = append(
            namespace, session, [NewTurn(turn.message, turn.at, id=turn.id) for turn in incoming], proposer=host
        )
        self.new_tickets += submit_new_rules(namespace, new)
        added = len(new)
        if added < len(incoming):
            with namespace.write():
                added += len(placeholders.fill(namespace, {turn.id: turn.message for turn in incoming}))
        self.new_turns += added
        self.known_turns += len(incoming) - added
        self.sessions[session] = None
        self.namespaces[namespace.name] = None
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


def _session_and_parent(details: SessionDetails) -> list[str]:
    return [name for name in (details.session, details.parent) if name]


def _after_erasure(namespace: OpenNamespace, session: str, incoming: list[Turn]) -> list[Turn]:
    """Drop the turns from before the session was erased, if it was. That may be before its hooks have caught up."""
    if not incoming:
        return incoming
    with namespace.read():
        stored = sessions.find(namespace, session)
        if not stored or stored.info.state != "erased":
            return incoming
        state_changes = [change.at for change in operations.listing(namespace, "state") if change.subject == session]
    if not state_changes:
        return incoming
    erased_at = max(state_changes)
    return [turn for turn in incoming if turn.at > erased_at]


def _choose_branch(
    namespace: OpenNamespace, details: SessionDetails, incoming: list[Turn], last_turn: str
) -> tuple[str, str]:
    """Return the name of the session that the turns go to, and the id of this transcript's last stored turn."""
    trunk = sessions.find(namespace, details.session)
    if not trunk:
        return details.session, _start_session(namespace, details, incoming).position.id
    known = turns.known_ids(namespace, [turn.id for turn in incoming])
    repeated = [turn.id for turn in incoming if turn.id in known]
    if repeated:  # The transcript is being read from its start again, or its turns came from another machine.
        last_turn = _last_turn_after_rereading(namespace, details.host, repeated[-1], last_turn)
    branch = host_branches.own_branch(namespace, trunk, last_turn)
    if branch:
        return branch.info.name, last_turn
    for turn in incoming:
        if turn.id not in known:
            return host_branches.branch_off(namespace, trunk, last_turn, turn.id).info.name, last_turn
    return trunk.info.name, last_turn


def _last_turn_after_rereading(namespace: OpenNamespace, host: str, last_repeated: str, last_turn: str) -> str:
    """Return the id of the last turn read again, unless an undo has deleted later ones, which the session keeps."""
    repeated = turns.position_of(namespace, last_repeated) or turns.START
    if agent_reader(host).undo_deletes_messages:
        stored_to = turns.position_of(namespace, last_turn) or turns.START
        if turns.is_on_path(namespace, repeated, stored_to):
            return last_turn
    return repeated.id


def _start_session(namespace: OpenNamespace, details: SessionDetails, incoming: list[Turn]) -> SessionRow:
    """Start the transcript's session. A fork opens with turns that another session has, and starts after those."""
    position = turns.START
    for turn in incoming:
        shared = turns.position_of(namespace, turn.id)
        if not shared:
            break
        position = shared
    requests = [turn.message for turn in incoming if turn.role == "user"]
    tasks = (request.text for request in requests)  # For a sub-agent, whose requests no person typed.
    first_request = next(filter(None, map(typed_words, requests)), "") or next(tasks, "")
    goal = details.title or first_request
    goal = one_line(namespace.redacted(goal[:_REDACTED_GOAL_CHARS]), _GOAL_CHARS)
    started = incoming[0].at
    info = SessionInfo(details.session, started, started, goal, host=details.host, parent=details.parent)
    return lifecycle.start(namespace, info, position)


def _update_session(
    namespace: OpenNamespace, session: SessionRow, details: SessionDetails, new: list[Turn], ended: bool
) -> None:
    """Record the session's model and sizes, where its host last compacted it, and whether it has ended."""
    context_size = _context_size(session, details)
    sessions.update_details(namespace, session.row, details.model, context_size, details.branch, details.used_tokens)
    summaries = [turn for turn in new if _is_compaction_summary(turn)]
    if summaries:
        position = turns.position_of(namespace, summaries[-1].id) or session.position
        sessions.mark_compacted(namespace, session.row, position.number)
    if session.info.state != "erased" and (new or ended):
        has_ended = ended or details.parent  # A sub-agent's session is never offered for resuming.
        lifecycle.set_state(namespace, session, "ended" if has_ended else "open")


def _context_size(session: SessionRow, details: SessionDetails) -> int | None:
    """Return the context size to record. It becomes the session's default budget, so one too small is ignored."""
    context_size = details.context_size
    look_up = agent_reader(details.host).context_size
    if look_up and details.model and not context_size and not session.info.context_size:
        context_size = look_up(details.model)
    if context_size and context_size >= MIN_BUDGET:
        return context_size
    return None


def _is_compaction_summary(turn: Turn) -> bool:
    meta = turn.message.meta or {}
    return bool(meta.get("compaction"))
