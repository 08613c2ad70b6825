"""Taking in hosts' transcripts. Hooks and imports both come this way, so nothing is stored twice."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from foldmem.conversation import lifecycle, validation
from foldmem.core.errors import BadInput
from foldmem.core.ids import id_from_source
from foldmem.core.limits import LEAST_BUDGET
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line
from foldmem.core.times import now, to_micros
from foldmem.core.turns import Turn
from foldmem.machine import pause
from foldmem.machine.repository import project_at
from foldmem.readers.base import Batch, SessionDetails
from foldmem.readers.registry import read
from foldmem.store import known_copies, operations, sessions, sources, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer.transcript_writer import Arrivals

UNFILED = "unfiled"  # The namespace for sessions whose folder is not known.
LIVE_MICROS = 3_600_000_000


class Capture:
    """Any number of transcripts, each into the namespace of its repository, unless `scope` has one that was named."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace, self.settings = namespace, namespace.settings
        self.named = namespace.owner if isinstance(namespace.owner, str) else ""
        self.turns = self.known = 0
        self.sessions: dict[str, None] = {}
        self.branches: dict[str, str] = {}  # The session that turns went to, by the host's name for it.
        self.namespaces: dict[str, None] = {}
        self.passed = Counter[str]()  # What was left out, by why.
        self._scopes: dict[str, OpenNamespace] = {}

    def source(self, host: str, path: str, part: str = "") -> Source:
        return Source(host, os.path.realpath(path), part, self.named)

    def take(self, source: Source, *, ended: bool, folder: str | None = None, deadline: float | None = None) -> None:
        """`folder` is for a transcript that names none. What is left at the `deadline` waits for the next call."""
        with self.namespace.db.read():
            stored_in, cursor, last_turns = sources.progress(self.namespace.db, source)
        for reading in read(source.host, source.path, cursor, source.part or None, ended=ended):
            where = reading.details.folder or folder
            if where and pause.is_excluded(where, self.settings.exclude):
                self.passed["sessions in excluded folders"] += 1
                return
            namespace = self.namespace.other(stored_in) if stored_in and not self.named else self.scope_of(where)
            if reading.messages or reading.cursor != cursor or ended:
                self._store(namespace, source, reading, last_turns, ended)
            if deadline and time.monotonic() > deadline:
                return

    def scope_of(self, folder: str | None) -> OpenNamespace:
        if (folder or "") not in self._scopes and not self.named:
            self._scopes[folder or ""] = self.namespace.other(project_at(folder) if folder else UNFILED)
        return self._scopes.get(folder or "", self.namespace)

    def _store(
        self, namespace: OpenNamespace, source: Source, reading: Batch, last_turns: dict[str, str], ended: bool
    ) -> None:
        chat, said = reading.details, list(self._turns(reading))
        for session in filter(None, (chat.session, chat.parent)):
            said = _since_erasure(namespace, session, said)
        self.passed.update({f"rows that could not be read ({one_line(k, 60)})": n for k, n in reading.unknown.items()})
        arrivals, last = Arrivals(namespace), last_turns.get(chat.session, "")
        if said:
            with namespace.write():
                name, last = self._going_on(namespace, chat, said, last)
                known_copies.add(namespace, source.path)
            arrivals.write([(turn._replace(session=name), True) for turn in said])
            last_turns[chat.session] = last = arrivals.new[-1].id if arrivals.new else last
            self.sessions[name] = self.namespaces[namespace.name] = None
            self.branches[chat.session] = name
        with namespace.write():
            if head := _own(namespace, sessions.find(namespace, chat.session), last):
                self._update(namespace, head, chat, arrivals.new, ended)
            sources.save(namespace, source, chat.parent or chat.session, reading.cursor, last_turns)
        self.turns += arrivals.added
        self.known += len(said) - arrivals.added

    def _turns(self, reading: Batch) -> Iterator[Turn]:
        chat = reading.details
        silences = pause.silences([name for name in (chat.session, chat.parent) if name])
        for said in reading.messages:
            at = said.at or now()
            if any(to_micros(at) in silence for silence in silences):
                self.passed["turns said while foldmem was paused or disabled"] += 1
                continue
            try:
                validation.check(said.message, said.priority)
            except BadInput as error:
                self.passed[f"turns that cannot be stored ({error})"] += 1
                continue
            yield Turn(id_from_source(chat.host, said.source_id or ""), chat.session, at, said.message)

    def _going_on(self, namespace: OpenNamespace, chat: SessionDetails, said: list[Turn], last: str) -> tuple[str, str]:
        """The session that the new turns go to, and the last turn of this transcript that the store has."""
        if not (trunk := sessions.find(namespace, chat.session)):
            return chat.session, self._start(namespace, chat, said).position.id
        known = turns.known(namespace, [turn.id for turn in said])
        if again := [turn.id for turn in said if turn.id in known]:  # It is read anew, or came from another machine.
            found, before = (turns.place(namespace, each) or turns.START for each in (again[-1], last))
            is_undone = chat.host == "opencode" and turns.leads_to(
                namespace, found, before
            )  # Its undo deletes messages.
            last = last if is_undone else found.id
        head = _own(namespace, trunk, last)
        if not head and (first := next((turn for turn in said if turn.id not in known), None)):
            from foldmem.conversation.host_branches import branch_off

            head = branch_off(namespace, trunk, last, first.id)
        return (head or trunk).info.name, last

    def _start(self, namespace: OpenNamespace, chat: SessionDetails, said: list[Turn]) -> sessions.SessionRow:
        """A fork opens with turns that another session has, and goes on from the last of those."""
        place = turns.START
        for turn in said:
            if not (shared := turns.place(namespace, turn.id)):
                break
            place = shared
        asked = next((turn.text for turn in said if turn.role == "user"), "")
        goal = one_line(self.namespace.redacted((chat.title or asked)[:4_000]), 200)
        info = SessionInfo(chat.session, said[0].at, said[0].at, goal, host=chat.host, parent=chat.parent)
        return lifecycle.start(namespace, info, place)

    def _update(
        self, namespace: OpenNamespace, head: sessions.SessionRow, chat: SessionDetails, new: list[Turn], ended: bool
    ) -> None:
        context_size = chat.context_size or (chat.host == "opencode" and not head.info.context_size and _listed(chat))
        usable = context_size if (context_size or 0) >= LEAST_BUDGET else None  # It becomes the default budget.
        sessions.describe(namespace, head.row, chat.model, usable or None, chat.branch, chat.used_tokens)
        for summary in [turn for turn in new if (turn.message.meta or {}).get("compaction")][-1:]:
            sessions.mark_compacted(namespace, head.row, (turns.place(namespace, summary.id) or head.position).number)
        if head.info.state != "erased" and (new or ended):
            lifecycle.set_state(namespace, head, "ended" if ended or chat.parent else "open")
        if proposing := [t for t in new if t.message.may_propose and not (t.message.meta or {}).get("compaction")]:
            from foldmem.facts.curator import submit_blocks

            submit_blocks(namespace, proposing, chat.host)


def catch_up(namespace: OpenNamespace, session: str | None) -> str | None:
    """Mid-turn, the prompt that an agent is answering has not been captured. Capture it, and say in which session."""
    with namespace.read():
        # Claude Code gives an MCP server a wrong id after --continue.
        found = sources.prompted(namespace, session, 0)[:1] if session else []
        found = found or sources.prompted(namespace, None, to_micros(now()) - LIVE_MICROS)
    if not found or pause.is_disabled():
        return None
    for source, _ in found:  # Any live session may be the caller's. The last to be prompted is the likeliest.
        with suppress(BadInput):  # The host has not written the file yet.
            Capture(namespace).take(source, ended=False, folder=os.getcwd())
    with namespace.read():
        source, name = found[0]
        trunk = sessions.find(namespace, name)
        head = _own(namespace, trunk, sources.progress(namespace.db, source).last_turns.get(name, "")) or trunk
    return head.info.name if head else None


def _since_erasure(namespace: OpenNamespace, session: str, said: list[Turn]) -> list[Turn]:
    """A live session may be erased before its hooks have caught up with it."""
    with namespace.read():
        if not (said and (head := sessions.find(namespace, session)) and head.info.state == "erased"):
            return said
        times = [each.at for each in operations.listing(namespace, "state") if each.subject == session]
    return [turn for turn in said if not times or turn.at > max(times)]


def _own(namespace: OpenNamespace, trunk: sessions.SessionRow | None, last: str) -> sessions.SessionRow | None:
    """Nearly always a session ends where its transcript does, and a hook is spared the import."""
    if not trunk or last in ("", trunk.position.id):
        return trunk
    from foldmem.conversation.host_branches import own_branch

    return own_branch(namespace, trunk, last)


def _listed(chat: SessionDetails) -> int | None:
    from foldmem.readers.opencode.sessions import context_size

    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return context_size(os.path.join(cache, "opencode", "models.json"), chat.model) if chat.model else None
