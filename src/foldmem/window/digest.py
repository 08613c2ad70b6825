"""Digests: what a span of turns was about, extracted without a model. The digests of neighbours merge into one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from foldmem.activity.todos import Todo, TodoList, todo_list
from foldmem.core.text import one_line, utf8_size
from foldmem.core.times import to_micros
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.messages.portable import readable_text
from foldmem.window.digest_parts import (
    NO_OFFER,
    Offer,
    Request,
    Run,
    latest_runs,
    recurring_in,
    without_rejected_answers,
)
from foldmem.window.file_lists import project_files
from foldmem.window.replies import closing_text, gist

__all__ = ["Digest", "digest_of", "evenly_spaced", "gist", "in_context", "merge_digests"]

# A digest is saved with every layout, so each of its parts is bounded.
MAX_REQUESTS = 48
MAX_FILES = 24
MAX_OF_A_KIND = 12  # Of files read, commits and tools.
MAX_RUNS = 8  # Of commands that passed, and likewise of those that did not.
MAX_TODOS = 60
TODO_BYTES = 100
REMARK_BYTES = 220
_MIN_REMARK_BYTES = 100  # Between calls, a shorter text only announces the next one.


class Digest(NamedTuple):
    """A summary of a span of turns. It is stored by position, and `from_json` reads it back."""

    began: int  # The time of the first turn, in microseconds.
    finished: int
    tokens: int
    requests: int  # How many times the person spoke.
    tasks: list[Request]  # The rest of an earlier request's work, and then the requests, or a sample if they are many.
    offer: Offer  # What the last turn leaves for the person to answer.
    files: dict[str, int]  # Those changed. These three map an item to its count, the most telling first.
    read: dict[str, int]  # Files read, if none was changed.
    tools: dict[str, int]
    commits: list[str]  # The latest, oldest first.
    runs: list[Run]
    todos: TodoList
    steps: list[str]  # The last few calls, if the span ends in the middle of the work.
    remark: str  # Likewise, the last thing of substance that the agent said between calls.

    @property
    def ending(self) -> str:
        """The gist of the reply with which the span ends, or "" if it ends in the middle of the work."""
        return "" if self.steps else self.tasks[-1].answer

    @property
    def errors(self) -> list[str]:
        """The errors of the calls that failed, in order."""
        return [run.note for run in self.runs if run.outcome == "failed" and run.note]

    @staticmethod
    def from_json(values: list[Any]) -> "Digest":
        """Return the digest that was saved as these values. JSON has only lists, so the tuples are made again."""
        saved = dict(zip(Digest._fields, values, strict=True))
        saved["tasks"] = [Request(*request) for request in saved["tasks"]]
        saved["offer"] = Offer(*saved["offer"])
        saved["runs"] = [Run(*run) for run in saved["runs"]]
        todos, is_whole = saved["todos"]
        saved["todos"] = TodoList(tuple(Todo(*todo) for todo in todos), is_whole)
        return Digest(**saved)


def digest_of(turns: Sequence[Turn], tokens: int | None = None, *, goes_on: bool = False) -> Digest:
    """Return the digest of one or more consecutive turns. Erased and pruned turns add only their time and size.

    A caller that has counted the turns' `tokens` already can pass them, to save time. `goes_on` says that the next
    turn is the agent's, so that a last text with no call is no closing reply.
    """
    # Most windows need no new digest, and so need not load these.
    from foldmem.activity.calls import activities
    from foldmem.window import work
    from foldmem.window.requests import requests_in

    if tokens is None:
        tokens = sum(message_tokens(turn.message) for turn in turns)
    readable = [turn for turn in turns if not turn.removal]
    calls = list(activities(turns))
    tasks, offer = requests_in(readable, work.subjects(calls), goes_on=goes_on)
    unfinished = _unfinished_work(turns, tasks[-1], goes_on)
    files = work.files_changed(calls)
    return Digest(
        began=to_micros(turns[0].at),
        finished=to_micros(turns[-1].at),
        tokens=tokens,
        requests=len(tasks) - 1,
        tasks=_sample(tasks),
        offer=offer,
        files=_top_files([files], MAX_FILES),
        read={} if files else _top_files([work.files_read(calls)], MAX_OF_A_KIND),
        tools=_most_common([work.tools_used(calls)], MAX_OF_A_KIND),
        commits=_latest_commits(work.commits(calls)),
        runs=latest_runs(work.runs(calls), MAX_RUNS),
        todos=_bounded(todo_list(calls)),
        steps=work.latest_steps(list(activities(unfinished[-work.LATEST_TURNS :]))),
        remark=_last_remark(unfinished),
    )


def merge_digests(digests: Sequence[Digest]) -> Digest:
    """Return one digest for consecutive spans, from their own digests and without reading any turn again."""
    digests = in_context(digests)
    tasks = digests[0].tasks[:1]
    commits = []
    runs = []
    for digest in digests:
        continued, *requests = digest.tasks
        tasks[-1] = tasks[-1]._replace(answer=continued.answer) if continued.number else tasks[-1]
        tasks += requests
        commits += digest.commits
        runs += digest.runs
    return digests[-1]._replace(
        began=digests[0].began,
        tokens=sum(digest.tokens for digest in digests),
        requests=sum(digest.requests for digest in digests),
        tasks=_sample(tasks),
        files=_top_files((digest.files for digest in digests), MAX_FILES),
        read=_top_files((digest.read for digest in digests), MAX_OF_A_KIND),
        tools=_most_common((digest.tools for digest in digests), MAX_OF_A_KIND),
        commits=_latest_commits(commits),
        runs=latest_runs(runs, MAX_RUNS),
        todos=_bounded(digests[-1].todos),
    )


def in_context(digests: Sequence[Digest]) -> list[Digest]:
    """Return the digests of consecutive spans, each with what only the others show.

    That is what its first request was a reply to, whether its failures were fixed later, and the to-do list so far.
    """
    result = []
    offer = NO_OFFER
    todos = TodoList()
    recurring = recurring_in(chain.from_iterable(digest.tasks for digest in digests))
    passes = [[run for run in digest.runs if run.outcome == "passed"] for digest in digests]
    for index, digest in enumerate(digests):
        continued, *requests = without_rejected_answers(digest.tasks, recurring)
        if requests and continued.number == 0:
            requests[0] = requests[0].in_reply_to(offer)
        runs = [run.settled_by(chain.from_iterable(passes[index + 1 :])) for run in digest.runs]
        todos = todos.then(digest.todos)
        result.append(digest._replace(tasks=[continued, *requests], runs=runs, todos=todos))
        offer = digest.offer
    return result


def evenly_spaced(count: int, limit: int) -> list[int]:
    """Return at most `limit` indexes into a list of `count` items, evenly spaced, with the first and the last."""
    if limit >= count:
        return list(range(count))
    if limit == 1:
        return [0]
    return [index * (count - 1) // (limit - 1) for index in range(limit)]


def _unfinished_work(turns: Sequence[Turn], last_request: Request, goes_on: bool) -> list[Turn]:
    """Return the turns since the last request or closing reply. None are left if the span ends with either."""
    unfinished: list[Turn] = []
    for turn in reversed(turns):
        is_closing = turn.role == "assistant" and not (unfinished or goes_on) and closing_text(turn)
        if is_closing or (last_request.lines and turn.number <= last_request.number):
            break
        if turn.role in ("assistant", "tool"):
            unfinished.append(turn)
    return unfinished[::-1]


def _last_remark(turns: Sequence[Turn]) -> str:
    for turn in reversed(turns):
        is_agents = turn.role == "assistant" and not (turn.removal or (turn.message.meta or {}).get("compaction"))
        if is_agents and utf8_size(turn.text) >= _MIN_REMARK_BYTES:
            return gist(readable_text(turn.message), REMARK_BYTES)
    return ""


def _sample(tasks: list[Request]) -> list[Request]:
    """Keep the last of the requests that are alike, and if too many are left, an evenly spaced sample."""
    continued, *requests = without_rejected_answers(tasks, recurring_in(tasks))
    distinct = sorted({(*request.lines, request.context): request for request in requests}.values())
    return [continued, *(distinct[index] for index in evenly_spaced(len(distinct), MAX_REQUESTS))]


def _latest_commits(commits: list[str]) -> list[str]:
    """Return the last few commits. One that was amended or rebased has its subject again, and only the last counts."""
    by_subject = {commit.partition(" ")[2]: commit for commit in commits}
    return list(by_subject.values())[-MAX_OF_A_KIND:]


def _bounded(todos: TodoList) -> TodoList:
    """Return the list with short texts. A closed item matters only as a change to an earlier list."""
    items = [item for item in todos.items if item.is_open or not todos.is_whole]
    shortened = [item._replace(text=one_line(item.text, TODO_BYTES) if item.is_open else "") for item in items]
    return TodoList(tuple(shortened[-MAX_TODOS:]), todos.is_whole)


def _top_files(counts: Iterable[Mapping[str, int]], limit: int) -> dict[str, int]:
    totals = _most_common(counts, 2 * limit)  # Some of them will be left out.
    return {path: totals[path] for path in project_files(totals)[:limit]}


def _most_common(counts: Iterable[Mapping[str, int]], limit: int) -> dict[str, int]:
    """Add up the counts, and return the few items with the highest totals."""
    totals: Counter[str] = Counter()
    for count in counts:
        totals.update(count)
    return dict(totals.most_common(limit))
