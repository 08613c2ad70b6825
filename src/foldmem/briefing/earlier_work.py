"""The earlier work that a prompt continues: what was asked, what came of it, and the files that it changed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence

from foldmem.briefing import describe, relatedness
from foldmem.briefing.history import History
from foldmem.briefing.part import Line
from foldmem.briefing.prompt_match import Hit, PromptMatch
from foldmem.briefing.request_lines import request_lines
from foldmem.core.text import one_line
from foldmem.recall.analysis import terms
from foldmem.store import work_history, work_sessions
from foldmem.store.work_sessions import Request, SessionWork

SESSIONS_WEIGHED = 30  # The rest add too little to any file's weight to be worth reading.
MAX_SESSIONS = 4
MAX_FILES = 10
FILES_CONSIDERED = 40
MAX_FILES_UNDER_WAY = 4  # A session that is at work has found its files.

# A message's clarity is its share of the weight of the prompt's terms, times their rarity.
MIN_CLARITY = 0.7
MIN_CLARITY_UNDER_WAY = 2.0

NEARLY_AS_GOOD = 0.75  # As a share of the best match.

OTHER_TITLE_BYTES = 50


class EarlierWork:
    """The sessions that are nearest to a prompt. Make and use it inside a read."""

    def __init__(self, history: History, match: PromptMatch, prompt: str, known: Collection[str]) -> None:
        """Weigh the sessions. The model has been told of the items whose ids are `known`."""
        self.history = history
        self.namespace = history.namespace
        self.match = match
        self.known = known
        names = relatedness.file_names_in(prompt)
        self.named = relatedness.named_files(names, work_history.repository_paths(self.namespace)) if names else set()

    def at_start(self) -> list[Line]:
        """Return the nearest work in full, and other work that changed the files which this one is likely to need."""
        is_clear = bool(self.match.hits) and self._clarity(self.match.hits[0]) >= MIN_CLARITY
        if not is_clear and not self.named:
            return []
        weights, changes = self._weighed()
        files = relatedness.with_names(relatedness.file_weights(weights, changes), self._term_counts(), self.named)
        ranked = self.history.still_there([path for path, _ in files.most_common(FILES_CONSIDERED)])

        nearest = self._nearest(MIN_CLARITY)
        wanted = {path: files[path] for path in ranked[:MAX_FILES]}
        rows = relatedness.covering_sessions(nearest, weights, changes, wanted, MAX_SESSIONS)
        titled = self._titled(rows)
        given = relatedness.files_by_session([session.row for session in titled], changes, ranked, MAX_FILES)
        found = []
        for session, title in titled.items():
            changed = changes.get(session.row, set())
            if session.row in nearest:
                found += self._in_full(session, title, given[session.row], changed)
            elif given[session.row]:
                found.append(self._in_short(session, title, given[session.row], changed))
        return found

    def under_way(self) -> list[Line]:
        """Return only work that the prompt very clearly turns to. Most prompts of a session go on with its own."""
        found = []
        for session, title in self._titled(self._nearest(MIN_CLARITY_UNDER_WAY)).items():
            changes = self.history.changes({session.row})
            files = relatedness.file_weights({session.row: 1}, changes)
            ranked = [path for path, _ in relatedness.with_names(files, self._term_counts(), self.named).most_common()]
            shown = self.history.still_there(ranked)[:MAX_FILES_UNDER_WAY]
            found += self._in_full(session, title, shown, changes.get(session.row, set()))
        return found

    def _clarity(self, hit: Hit) -> float:
        return self.match.share(hit) * self.match.rarity(hit)

    def _session_weights(self) -> dict[int, float]:
        history = self.history
        term_count = len(self.match.term_counts)
        return relatedness.session_weights(history.earlier, history.branch, self.match.likeness, term_count)

    def _nearest(self, min_clarity: float) -> list[int]:
        """Return the weightiest of the sessions with a clear match, as a list, which is empty if there is none."""
        hits = self.match.hits
        if not hits:
            return []
        floor = max(min_clarity, self._clarity(hits[0]) / 2)
        clear = {hit.session_row for hit in hits if self._clarity(hit) >= floor}
        at_work = [session.row for session in self.history.earlier if session.row in clear and session.uses_tools]
        weights = self._session_weights()
        return sorted(at_work, key=lambda row: weights[row] * self.match.likeness[row], reverse=True)[:1]

    def _weighed(self) -> tuple[dict[int, float], dict[int, set[str]]]:
        """Return the weight of each near session that changed files, and those files."""
        weights = self._session_weights()
        by_weight = sorted(weights, key=weights.__getitem__, reverse=True)
        changers = {
            self.history.owners.get(row) for row in work_history.sessions_that_changed(self.namespace, self.named)
        }
        candidates = by_weight[:SESSIONS_WEIGHED] + [row for row in by_weight if row in changers][:SESSIONS_WEIGHED]
        changes = self.history.changes({*candidates, *self._nearest(MIN_CLARITY)})
        return relatedness.with_named_files(weights, changes, self.named), changes

    def _term_counts(self) -> dict[str, int]:
        """Return how often the prompt has each term. The name of a feature branch counts as much as any."""
        counts = dict(self.match.term_counts)
        if self.history.branch and relatedness.is_feature_branch(self.history.branch):
            most = max(counts.values(), default=1)
            counts.update(dict.fromkeys(terms(self.history.branch.rpartition("/")[2]), most))
        return counts

    def _titled(self, rows: Sequence[int]) -> dict[SessionWork, str]:
        """Return these sessions in the same order with their titles, except those withheld or told of already."""
        by_row = {session.row: session for session in work_sessions.recent(self.namespace, rows=rows)}
        titled = {}
        for row in rows:
            title = describe.title(self.history.withheld, by_row[row])
            if title is not None and by_row[row].handle not in self.known:
                titled[by_row[row]] = title
        return titled

    def _in_short(self, session: SessionWork, title: str, files: Sequence[str], changed: set[str]) -> Line:
        why, reason = self._why(session, changed)
        day = describe.day(self.namespace, session)
        text = one_line(title, OTHER_TITLE_BYTES) + describe.changed_files(files, len(changed))
        return Line(session.handle, f"{session.handle} {day}, {why}", text, f"session {session.name} {reason}")

    def _why(self, session: SessionWork, changed: set[str]) -> tuple[str, str]:
        """Return why a session is shown: in a few words for the model, and in more for `foldmem why`."""
        if shared := sorted(self.named & changed):
            return f"also changed {one_line(shared[0].rpartition('/')[2], 60)}", "changed a file that the prompt names"
        if relatedness.is_feature_branch(session.branch) and session.branch == self.history.branch:
            return "this branch", "was on this branch"
        if self.match.likeness.get(session.row, 0) > 1 / 2:
            return "similar", "had many of the prompt's words"
        return "recent", "was recent, and changed files that similar work did"

    def _in_full(self, session: SessionWork, title: str, files: Sequence[str], changed: set[str]) -> list[Line]:
        hits = [hit for hit in self.match.hits if hit.session_row == session.row]
        heading = f"{describe.session_heading(self.namespace, session, self.history.branch)}, same subject"
        reason = f"a message of session {session.name} has {self.match.share(hits[0]):.0%} of the prompt's words"
        found = [Line(session.handle, heading, title + describe.changed_files(files, len(changed)), reason)]
        return found + request_lines(self.history, self._matching_requests(session, hits), title)

    def _matching_requests(self, session: SessionWork, hits: Sequence[Hit]) -> list[Request]:
        """Return the session's requests after which its messages had the most of the prompt's terms, the best first."""
        requests = sorted(work_sessions.requests(self.namespace, session_rows=[session.row]))
        starts = [request.row for request in requests]
        masks: dict[Request, int] = defaultdict(int)
        for hit in hits:
            if following := bisect_right(starts, hit.turn_row):
                masks[requests[following - 1]] |= hit.mask
        weights = {request: self.match.matches[mask] for request, mask in masks.items()}
        floor = max(weights.values(), default=0) * NEARLY_AS_GOOD
        close = [request for request in weights if weights[request] >= floor]
        return sorted(close, key=weights.__getitem__, reverse=True)
