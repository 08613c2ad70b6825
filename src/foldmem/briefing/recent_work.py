"""The sections of the brief that say what the latest sessions did, and what they left unfinished."""

from functools import cached_property
from typing import NamedTuple

from foldmem.briefing import describe, relatedness
from foldmem.briefing.history import History
from foldmem.briefing.part import Line
from foldmem.core.text import one_line
from foldmem.facts import entries
from foldmem.store import checkpoints, turns, work_calls, work_history, work_sessions
from foldmem.store.work_sessions import SessionWork

MAX_SESSIONS = 3
MAX_OF_A_TRUNK = 2  # A trunk's sessions must not hide all later work on other branches.
SESSIONS_WEIGHED = 12  # These are candidates, and say which files are in use.
MAX_FILES = 6

OUTCOME_BYTES = 80
LINE_BYTES = 130
MAX_ERRORS = 2
MAX_TODOS = 4
TODO_BYTES = 70


class _LooseEnd(NamedTuple):
    id: str
    label: str
    text: str


class RecentWork:
    """The few latest sessions, this branch's first. Make and use it inside a read."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.namespace = history.namespace
        self.withheld = history.withheld

    def sessions(self) -> list[Line]:
        """Return a line for each session, with its title, its outcome and the main files that it changed."""
        history = self.history
        weights = relatedness.session_weights(history.earlier, history.branch, alike={}, term_count=0)
        ranked = [path for path, _ in relatedness.file_weights(weights, self._changes).most_common()]
        rows = [session.row for session in self._shown]
        files = relatedness.files_by_session(rows, self._changes, history.still_there(ranked), MAX_FILES)
        found: list[Line] = []
        for session, title in self._shown.items():
            changed = describe.changed_files(files[session.row], len(self._changes.get(session.row, ())))
            is_here = session.branch and session.branch == history.branch
            is_near = is_here or not found or not history.branch  # Of the others, how they ended is enough.
            text = title + (self._outcome(session, title) if is_near else "") + changed
            heading = describe.session_heading(self.namespace, session, history.branch)
            reason = f"session {session.name} is among the latest{' on this branch' if is_here else ''}"
            found.append(Line(session.handle, heading, text, reason))
        return found

    def unfinished(self) -> list[Line]:
        """Return what the last session of each branch left open. What earlier ones left, it has likely taken up."""
        last_by_branch = {session.branch: session for session in reversed(self._shown)}
        found = []
        for session in self._shown:
            if session is not last_by_branch[session.branch]:
                continue
            place = describe.place(self.namespace, session, self.history.branch)
            loose_ends = self._open_requests(session) + self._open_todos(session)
            loose_ends += self._failing_check(session) + self._recorded(session)
            for item_id, label, text in loose_ends:
                if self.withheld.allows(item_id, text):
                    reason = f"session {session.name} left it"
                    found.append(Line(item_id, f"{item_id} {place}, {label}", one_line(text, LINE_BYTES), reason))
        return found

    @cached_property
    def _candidates(self) -> list[int]:
        """The row ids of the latest sessions, with those of this branch first."""
        branch = self.history.branch
        here = [session.row for session in self.history.earlier if branch and session.branch == branch]
        if not relatedness.is_feature_branch(branch):
            here = here[:MAX_OF_A_TRUNK]
        latest = [session.row for session in self.history.earlier[:SESSIONS_WEIGHED]]
        return list(dict.fromkeys(here + latest))[:SESSIONS_WEIGHED]

    @cached_property
    def _changes(self) -> dict[int, set[str]]:
        return self.history.changes(set(self._candidates))

    @cached_property
    def _shown(self) -> dict[SessionWork, str]:
        """The sessions to show, with their titles. One that only says hello gives way to any that did more."""
        by_row = {session.row: session for session in work_sessions.recent(self.namespace, rows=self._candidates)}
        candidates = [by_row[row] for row in self._candidates]
        telling = [session for session in candidates if session.row in self._changes or describe.is_telling(session)]
        shown = {}
        for session in telling or candidates:
            title = describe.title(self.withheld, session)
            if title is not None:
                shown[session] = title
            if len(shown) == MAX_SESSIONS:
                break
        return shown

    def _outcome(self, session: SessionWork, title: str) -> str:
        """Return the line that gives a session's last commit, or else its last reply, or "" if it has neither."""
        commits = work_sessions.commits(self.namespace, session_rows=[session.row])
        for commit in [commit for commit in commits if not commit.subject.startswith("Merge ")][-1:]:
            subject = one_line(commit.subject, OUTCOME_BYTES)
            if subject and subject != title and self.withheld.allows(commit.turn_id, subject):
                return f"\n commit {commit.hash} {subject}"
        if session.reply_row is None or session.ending in ("unanswered", "interrupted"):
            return ""  # Its last words answer an earlier request, or only say what it was about to do.
        [reply] = turns.load(self.namespace, [session.reply_row])
        words = describe.conclusion(self.withheld, reply, OUTCOME_BYTES)
        return f"\n said {words}" if words else ""

    def _open_requests(self, session: SessionWork) -> list[_LooseEnd]:
        """Return the request that a session stopped in. If that is small talk, the one before it comes first."""
        if session.ending not in ("unanswered", "interrupted"):
            return []
        from foldmem.recall.query import parse
        from foldmem.recall.requests import is_small_talk

        found: list[_LooseEnd] = []
        for request in reversed(work_sessions.requests(self.namespace, session_rows=[session.row])):
            is_enough = not is_small_talk(parse(request.text, request.at))
            if is_enough or not found:
                found.insert(0, _LooseEnd(request.id, "stopped during", request.gist or request.text))
            if is_enough:
                break
        return found

    def _open_todos(self, session: SessionWork) -> list[_LooseEnd]:
        rows = work_history.list_keeping_turns(self.namespace, session.row)
        if not rows:
            return []
        from foldmem.activity.calls import activities  # Its patterns are slow to compile.
        from foldmem.activity.todos import open_todos

        keeping = turns.load(self.namespace, rows)
        last_id = next(turn.id for turn in reversed(keeping) if turn.tool_calls)
        todos = open_todos(activities(turn for turn in keeping if turn.id not in self.withheld.ids))
        if not todos:
            return []
        text = "; ".join(one_line(todo.text, TODO_BYTES) for todo in todos[:MAX_TODOS])
        if len(todos) > MAX_TODOS:
            text += f" (+{len(todos) - MAX_TODOS})"
        return [_LooseEnd(last_id, "still to do", text)]

    def _failing_check(self, session: SessionWork) -> list[_LooseEnd]:
        if session.ending != "failing":
            return []
        runs = work_history.runs(self.namespace, [session.row])
        failed = [run for run in runs if run.check and run.outcome == "failed"]
        for call in work_calls.calls(self.namespace, session_row=session.row, outcome="failed"):
            if failed and call.row == failed[0].call_row and call.answer_id not in self.withheld.ids:
                return [_LooseEnd(call.asked_id, "failed", f"{failed[0].command}: {call.error}")]
        return []

    def _recorded(self, session: SessionWork) -> list[_LooseEnd]:
        """Return the session's last checkpoint, and the last errors that were recorded in it."""
        found = []
        for checkpoint in checkpoints.listing(self.namespace, session.name)[-1:]:
            found.append(_LooseEnd(checkpoint.id, "checkpoint", checkpoint.reason))
        errors = [error for error in entries.listing(self.namespace, "error") if error.session == session.name]
        for error in errors[-MAX_ERRORS:]:
            found.append(_LooseEnd(error.id, "error", error.text))
        return found
