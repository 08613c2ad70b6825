"""One piece of earlier work as lines: what the user asked for, and what came of it."""

from collections.abc import Sequence

from foldmem.briefing import describe
from foldmem.briefing.history import History
from foldmem.briefing.part import Line
from foldmem.core.text import one_line
from foldmem.core.titles import says_enough
from foldmem.store import turns, work_calls, work_files, work_history
from foldmem.store.work_sessions import Request

MAX_TRIED = 3
REQUEST_BYTES = 100
CONCLUSION_BYTES = 160
COMMAND_BYTES = 100  # Of one that was refused, and is not to be run.
MIN_REQUEST_WORDS = 5  # A shorter one, such as "yes, do it", says nothing without what went before.


def request_lines(history: History, best_first: Sequence[Request], title: str) -> list[Line]:
    """Return the lines of the first request that came to something. `title` is that of its session, shown already."""
    allowed = [request for request in best_first if history.withheld.allows(request.id, request.text)]
    for request in allowed[:MAX_TRIED]:
        results = _commands(history, request) + _conclusion(history, request)
        if results:
            return _asked(request, title) + results
    return _asked(allowed[0], title) if allowed else []


def _asked(request: Request, title: str) -> list[Line]:
    words = one_line(request.gist or request.text, REQUEST_BYTES)
    is_terse = len(words.split()) < MIN_REQUEST_WORDS if words.isascii() else not says_enough(words)
    if is_terse or words.startswith(title.removesuffix("…")):
        return []
    return [Line(request.id, f"{request.id} user", words, "the work on this request is most like the prompt")]


def _conclusion(history: History, request: Request) -> list[Line]:
    """Return the agent's last words on a request. Words that more calls follow conclude nothing."""
    namespace = history.namespace
    if request.reply_row is None:
        return []
    if work_calls.calls(namespace, request_row=request.row, after_row=request.reply_row - 1, limit=1):
        return []
    [reply] = turns.load(namespace, [request.reply_row])
    words = describe.conclusion(history.withheld, reply, CONCLUSION_BYTES)
    if not words:
        return []
    return [Line(reply.id, f"{reply.id} concluded", words, f"it is the last reply to {request.id}")]


def _commands(history: History, request: Request) -> list[Line]:
    """For work that changed no file, return the last command that passed, and a refused one that it took over from."""
    namespace = history.namespace
    if work_files.changed_by_request(namespace, [request.row]):
        return []
    calls = work_calls.calls(namespace, request_row=request.row)
    refused = [call for call in calls if call.command and call.outcome == "refused"][:1]
    call_rows = {call.row for call in calls}
    if refused:  # The user may have answered the refusal with a new request.
        after = work_calls.calls(
            namespace, session_row=request.session_row, after_row=refused[0].asked_row, oldest_first=True, limit=1
        )
        call_rows.update(call.row for call in after)

    found = []
    for call in refused:
        command = one_line(call.command, COMMAND_BYTES)
        found.append(Line(call.asked_id, f"{call.asked_id} refused", command, f"it was refused after {request.id}"))
    if call_rows:
        runs = [run for run in work_history.runs(namespace, [request.session_row]) if run.call_row in call_rows]
        found += _last_passed(history, runs, request)
    return [line for line in found if history.withheld.allows(line.id, line.text)]


def _last_passed(history: History, latest_first: Sequence[work_history.Run], request: Request) -> list[Line]:
    """Return the last command that did what was asked. Tests that follow it only confirm it."""
    from foldmem.briefing.project_commands import is_task, whole_command

    passed = [run for run in latest_first if run.outcome == "passed" and is_task(run)]
    for run in sorted(passed, key=lambda run: bool(run.check)):
        call = [other for other in latest_first if other.call_row == run.call_row]
        if command := whole_command(run, call, history.roots):
            return [Line(run.turn_id, f"{run.turn_id} passed", command, f"it passed after {request.id}")]
    return []
