"""Telling what fixed an error that a prompt quotes, if a command has met that very error before."""

import re
from collections.abc import Sequence
from itertools import islice

from foldmem.briefing.history import History
from foldmem.briefing.part import Line
from foldmem.core.text import one_line
from foldmem.core.times import format_day
from foldmem.store import work_calls, work_history
from foldmem.store.work_calls import Call
from foldmem.store.work_history import Failure, Run

MAX_ERRORS = 500  # Only the latest are compared with the prompt.
MAX_TRIED = 3
MAX_PROMPT_CHARS = 8_000
MIN_MESSAGE_WORDS = 3  # A shorter message, such as "exit status 1", is that of many errors.
MIN_MESSAGE_CHARS = 20
MAX_STEPS = 20  # A command that passes more calls than this after it failed was not fixed by any one thing.
MAX_NAMED = 3  # Of commands, and again of files.
ERROR_BYTES = 100

_WORD = r"[^\W\d]+"


def fix_lines(history: History, prompt: str) -> list[Line]:
    """Return a line that says how the error in a prompt was fixed before, or no line."""
    quoted = f" {_message(prompt[:MAX_PROMPT_CHARS])} "
    failures = work_history.latest_errors(history.namespace, MAX_ERRORS)
    earlier = {session.row for session in history.earlier}
    met = (each for each in failures if history.owners.get(each.session_row) in earlier and _quotes(quoted, each.error))
    for failure in islice(met, MAX_TRIED):
        line = _fix(history, failure)
        if line and history.withheld.allows(line.id, line.text):
            return [line]
    return []


def _message(text: str) -> str:
    """Return the words of a text without its folders and numbers, which differ between machines and runs."""
    words = [word.rpartition("/")[2].rpartition("\\")[2] for word in text.casefold().split()]
    return " ".join(re.findall(_WORD, " ".join(words)))


def _quotes(quoted: str, error: str) -> bool:
    """Return whether a prompt's words hold an error, or what follows the error's place or label."""
    last_word = error.rpartition(" ")[2].casefold()
    if last_word.isalpha() and last_word not in quoted:  # This spares most errors the slower test.
        return False
    for text in (error, error.partition(": ")[2]):
        message = _message(text.removesuffix("…"))
        is_distinct = len(message) >= MIN_MESSAGE_CHARS and len(message.split()) >= MIN_MESSAGE_WORDS
        if is_distinct and f" {message} " in quoted:
            return True
    return False


def _fix(history: History, failure: Failure) -> Line | None:
    """Return what was done between a failure and the passing of the same program, if it passed soon."""
    namespace = history.namespace
    calls = work_calls.calls(namespace, session_row=failure.session_row, outcome="failed", limit=MAX_ERRORS)
    failed = next((call for call in calls if call.row == failure.call_row), None)
    if failed is None or not history.withheld.ids.isdisjoint((failed.asked_id, failed.answer_id)):
        return None
    following = work_calls.calls(
        namespace, session_row=failure.session_row, after_row=failed.asked_row, oldest_first=True, limit=MAX_STEPS
    )
    runs = work_history.runs(namespace, [failure.session_row])
    steps = _until_it_passes(failed, [call for call in following if call.asked_id not in history.withheld.ids], runs)
    remedy = _remedy(history, failed, steps, runs) if steps else ""
    if not remedy:
        return None
    handle = failed.answer_id or failed.asked_id
    heading = f"{handle} {format_day(failed.at, namespace.settings.zone)}, failed the same way"
    text = f"{one_line(failure.error, ERROR_BYTES)}\n fixed by {remedy}"
    return Line(handle, heading, text, f"the prompt quotes this error, and {steps[-1].asked_id} then passed")


def _until_it_passes(failed: Call, following: Sequence[Call], runs: Sequence[Run]) -> list[Call]:
    """Return the calls that passed, up to the one that does what the failed call did. Return none if none does."""
    own = [run for run in runs if run.call_row == failed.row]
    commands = {run.command for run in own}
    checks = {run.check for run in own if run.check}
    programs = {run.program for run in own}
    passed = [call for call in following if call.outcome == "passed"]
    again = {run.call_row for run in runs if run.command in commands or run.check in checks}
    reworded = {run.call_row for run in runs if run.program in programs and not checks}
    for retries in (again, reworded):
        for index, call in enumerate(passed):
            if call.row in retries:
                return passed[: index + 1]
    return []


def _remedy(history: History, failed: Call, steps: Sequence[Call], runs: Sequence[Run]) -> str:
    """Return the commands that ran and the files that changed on the way to the last step, which is the retry."""
    from foldmem.briefing.project_commands import is_task, whole_command

    failed_commands = {run.command for run in runs if run.call_row == failed.row}
    step_rows = {call.row for call in steps}
    step_ids = {call.asked_id for call in steps}
    edits = work_history.edits(history.namespace, [failed.session_row])
    paths = list(dict.fromkeys(edit.path for edit in edits if edit.turn_id in step_ids))

    commands: dict[str, None] = {}
    for run in reversed(runs):
        # After edits, a check only confirms them. Without any, it may be the command put right.
        is_remedy = run.call_row in step_rows and run.command not in failed_commands and not (run.check and paths)
        if is_remedy and is_task(run):
            command = whole_command(run, [other for other in runs if other.call_row == run.call_row], history.roots)
            commands[command] = None
    commands.pop("", None)

    remedies = []
    if commands:
        remedies.append("running " + ", then ".join(f"`{command}`" for command in list(commands)[-MAX_NAMED:]))
    if paths:
        others = f" (+{len(paths) - MAX_NAMED})" if len(paths) > MAX_NAMED else ""
        remedies.append(f"changing {', '.join(paths[:MAX_NAMED])}{others}")
    return " and ".join(remedies)
