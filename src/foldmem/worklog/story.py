"""Following a session turn by turn: what it is about, which request it is on, and how it stands. No I/O."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from foldmem.activity.person import typed_words
from foldmem.core.frames import without_frames
from foldmem.core.text import one_line
from foldmem.core.titles import says_enough
from foldmem.core.turns import Turn
from foldmem.store.work_index import Progress, RequestEntry
from foldmem.worklog.titles import gist

if TYPE_CHECKING:
    from foldmem.store.work_call_entries import CallEntry

TEXT_BYTES = 600  # Of a request or a reply, the index keeps this much.

# How good a title is. The first of the best kind stays.
_TERSE = 1
_TELLING = 2


class Story:
    """Takes in a session's next turns, and gathers what the index is to be told of them.

    `inside` holds those of the calls' paths, as given, that are in the repository. Numbers are the row ids of turns.
    """

    def __init__(self, progress: Progress, inside: Collection[str]) -> None:
        self.progress = progress
        self.requests: list[RequestEntry] = []
        self.replies: dict[int, tuple[int, str]] = {}  # The latest to each request, with its text.
        self.calls: list[tuple[CallEntry, datetime, int | None]] = []  # Each with its time and its request.
        self._inside = inside

    def add(self, row: int, turn: Turn, calls: "Sequence[CallEntry]") -> None:
        """Take in a turn, with the calls that it answers, or that it makes and nothing answers."""
        self._update(last_turn=row)
        if turn.removal:
            if turn.role == "user":  # What follows must not be put down to the request before.
                self._update(request=None)
            return
        if turn.role == "user":
            self._add_request(row, turn)
        elif turn.role == "assistant":
            self._add_reply(row, turn)
        for call in calls:
            self._add_call(row, turn, call)

    def _add_request(self, row: int, turn: Turn) -> None:
        words = typed_words(turn.message)
        if not words:
            return
        summary = gist(words)
        self.requests.append(RequestEntry(row, turn.at, one_line(words, TEXT_BYTES), summary))
        self._update(request=row, ending="unanswered")
        if summary and not summary.startswith("!"):
            self._offer_title(row, summary, _TELLING if says_enough(summary) else _TERSE)

    def _add_reply(self, row: int, turn: Turn) -> None:
        text = _own_words(turn)
        is_summary = (turn.message.meta or {}).get("compaction")
        if not text or is_summary:
            return
        reply = one_line(text, TEXT_BYTES)
        if self.progress.request:
            self.replies[self.progress.request] = row, reply
        self._update(reply_turn=row, reply=reply)
        if not turn.tool_calls:
            self._update(ending=self._ending_after(text))

    def _add_call(self, row: int, turn: Turn, call: "CallEntry") -> None:
        self.calls.append((call, turn.at, self.progress.request))
        was_stopped = call.outcome in ("refused", "interrupted")
        self._update(ending="interrupted" if was_stopped else "unanswered")
        if call.outcome in ("passed", "failed") and any(command.check for command in call.commands):
            self._update(is_failing=call.outcome == "failed")
        if any(is_changed and path in self._inside for path, is_changed in call.files.items()):
            self._update(is_committed=False)
        for _, subject in call.commits:
            self._update(is_committed=True, is_failing=False)
            if subject:
                self._offer_title(row, subject, _TELLING)

    def _ending_after(self, reply: str) -> str:
        """Return how the session has ended, if this reply stays its last turn."""
        if self.progress.is_failing:
            return "failing"
        if self.progress.is_committed:
            return "committed"
        return "asked" if reply.endswith(("?", "？")) else "answered"

    def _offer_title(self, row: int, title: str, rank: int) -> None:
        if rank > self.progress.title_rank:
            self._update(title=title, title_turn=row, title_rank=rank)

    def _update(self, **fields: object) -> None:
        self.progress = self.progress._replace(**fields)  # type: ignore[arg-type]


def _own_words(reply: Turn) -> str:
    """Return a reply without what it quotes from memory, or proposes for it. The curator may refuse the proposals."""
    text = without_frames(reply.text)
    if reply.message.may_propose:
        from foldmem.formats.memory_blocks import without_blocks

        text = without_blocks(text)
    return text.strip()
