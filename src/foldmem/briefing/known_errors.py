"""Telling what got an earlier session past the same error, or what it ran in place of a command that failed."""

import re
from collections.abc import Iterator, Sequence

from foldmem.activity import errors
from foldmem.activity.calls import Action, Activity, actions
from foldmem.briefing import remedies
from foldmem.briefing.lesson import Lesson, turn_ids
from foldmem.briefing.remedies import Remedy
from foldmem.core.text import one_line
from foldmem.core.times import format_day
from foldmem.store import turns, work_calls
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_calls import Call

MAX_TRIED = 6  # So many earlier failures are read, the latest first.
MAX_FOLLOWING_CALLS = 20  # A command that passes later than this was not fixed by any one thing.
COMMAND_BYTES = 120
ERROR_BYTES = 160


def fixes(namespace: OpenNamespace, call: Activity, error: str, failures: Sequence[Call]) -> Iterator[Lesson]:
    """Yield the latest fix for a call's error. `failures` are earlier calls with that kind of error."""
    is_finding = errors.is_lint_finding(error)
    if not (is_finding or remedies.is_pitfall(call, error)):
        return
    same = [failure for failure in failures if _message(failure.error) == _message(error)]
    for failure, failed, later in with_what_followed(namespace, same):
        if (is_finding or remedies.fails_alike(call, failed)) and (remedy := remedies.exact_remedy(failed, later)):
            yield _lesson(namespace, failure, remedy, same, "a command met the same error")
            return


def replacements(namespace: OpenNamespace, command: str, runs: Sequence[Call]) -> Iterator[Lesson]:
    """Yield what last worked in place of a command. `runs` are the calls that held it, of which none passed."""
    failures = [run for run in runs if run.outcome == "failed"]
    for failure, failed, later in with_what_followed(namespace, failures):
        remedy = remedies.exact_remedy(failed, later)
        if remedy and remedy.replaces == command:
            yield _lesson(namespace, failure, remedy, failures, "the agent asked to run a command that had failed")
            return


def with_what_followed(
    namespace: OpenNamespace, failures: Sequence[Call]
) -> Iterator[tuple[Call, Action, list[Action]]]:
    """Yield each of the first few failures, its action, and the actions that came next."""
    for failure in [each for each in failures if not each.rewound][:MAX_TRIED]:
        following = work_calls.calls(
            namespace,
            session_row=failure.session_row,
            after_row=failure.asked_row,
            oldest_first=True,
            limit=MAX_FOLLOWING_CALLS,
        )
        rows: set[int] = set()
        for call in [failure, *following]:
            if call.answer_row and call.kind in ("shell", "edit") and not call.rewound:
                rows.update([call.asked_row, call.answer_row])
        done = actions(turns.load(namespace, sorted(rows)))
        if done and done[0].answer.id == failure.answer_id:
            yield failure, done[0], done[1:]


def _message(error: str) -> list[str]:
    """Return the words of an error, less the paths and numbers that differ from one time to the next."""
    return [word for word in error.split() if not re.search(r"[\d/\\]", word) or re.fullmatch(r"[A-Z]+\d+:?", word)]


def _lesson(namespace: OpenNamespace, failure: Call, remedy: Remedy, alike: Sequence[Call], reason: str) -> Lesson:
    handle = failure.answer_id or failure.asked_id
    what_failed = f"`{one_line(failure.command, COMMAND_BYTES)}` with: {one_line(failure.error, ERROR_BYTES)}"
    return Lesson(
        handle=handle,
        heading=f"{handle} {format_day(failure.at, namespace.settings.zone)}, failed",
        text=f"{what_failed}\n {remedy.text}",
        reason=f"{reason}; the fix passed in {remedy.calls[-1].answer.id}",
        sources=turn_ids([failure]) | remedy.turn_ids,
        examples=turn_ids(alike),
    )
