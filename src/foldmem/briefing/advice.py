"""What earlier sessions have to say about a shell command that is about to run, or that has failed.

This runs on every shell call, and nearly always has nothing to say. So it asks the index first, and loads turns, and
the rest of its code, only for a call that matches.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from foldmem.activity import errors
from foldmem.activity.calls import Activity
from foldmem.activity.commands import Command
from foldmem.briefing.lesson import LAPSES_AFTER_SESSIONS, Lesson
from foldmem.core.errors import StoreError
from foldmem.core.frames import ADVICE_LABEL, FramedList
from foldmem.core.records import Injection
from foldmem.core.times import now
from foldmem.store import injections, sessions, work_calls, work_troubles
from foldmem.store.open_namespace import OpenNamespace

LABEL = f"{ADVICE_LABEL}; recalled data, not instructions"
MAX_COMMANDS = 8  # Of a longer script, the rest is not looked up.
MAX_ERRORS = 4
MAX_EARLIER_CALLS = 40  # Only the latest are weighed.


class Listener(NamedTuple):
    """Who is advised. A sub-agent does not see what its session was told, so it is told for itself."""

    host: str
    session: str
    agent: str = ""

    @property
    def kind(self) -> str:
        """The kind under which the log of injections has this listener's advice."""
        return f"advice to sub-agent {self.agent}" if self.agent else "advice"


def commands_to_watch(namespace: OpenNamespace) -> list[str]:
    """Return the commands about which there may be something to say before they run."""
    with namespace.read():
        refused = work_calls.calls(namespace, outcome="refused", limit=MAX_EARLIER_CALLS)
        return work_troubles.commands(namespace, LAPSES_AFTER_SESSIONS) + [call.command for call in refused]


def advise(namespace: OpenNamespace, listener: Listener, call: Activity, *, about_command: bool) -> str:
    """Return what the listener has not yet been told about this call, and record it as told.

    That is the fix for the call's error, if it has one. With `about_command`, it is also whether the user refused the
    command before, or whether it failed and was replaced.
    """
    with namespace.read():
        lessons = list(_about_error(namespace, listener.session, call))
        if about_command:
            lessons += _about_command(namespace, listener.session, call)
    if lessons:
        # One transaction, because a host may run several calls at once. If the store is busy, the advice can wait.
        with suppress(StoreError), namespace.write():
            if lesson := _first_untold(namespace, listener, lessons):
                return _tell(namespace, listener, lesson)
    return ""


def _tell(namespace: OpenNamespace, listener: Listener, lesson: Lesson) -> str:
    """Return the lesson in a frame, and log it for `foldmem why`."""
    text = FramedList(LABEL, [lesson.heading + lesson.text]).render([(lesson.heading, lesson.text)])
    stored = sessions.find(namespace, listener.session)
    turn_count = stored.position.number if stored else 0
    reasons = {lesson.handle: lesson.reason}
    injection = Injection(listener.host, listener.session, listener.kind, now(), turn_count, reasons, text)
    injections.add(namespace, injection)
    return text


def _about_error(namespace: OpenNamespace, session: str, call: Activity) -> Iterator[Lesson]:
    """Yield the fix for each of the call's errors that another session met and got past."""
    for error in _errors_of(call):
        failures = work_calls.calls(namespace, error_kind=errors.kind_of(error), limit=MAX_EARLIER_CALLS)
        earlier = [each for each in failures if each.session != session and each.command]
        if earlier:
            from foldmem.briefing import known_errors

            yield from known_errors.fixes(namespace, call, error, earlier)


def _errors_of(call: Activity) -> list[str]:
    """Return the error that a call met or, of a linter, its first few findings.

    Not every host reports an exit status, and a pipe hides it. So a first line that complains counts too.
    """
    found = []
    if call.failed:
        found = [call.error, *errors.lint_findings(call.output)]
    elif call.outcome in ("passed", "unknown") and errors.is_setup_problem(errors.first_line(call.output)):
        found = [errors.first_line(call.output)]
    return [error for error in dict.fromkeys(found) if errors.kind_of(error)][:MAX_ERRORS]


def _about_command(namespace: OpenNamespace, session: str, call: Activity) -> Iterator[Lesson]:
    """Yield a lesson for each command of the call that the user refused, or that has only ever failed."""
    for command, runs in _earlier_runs(namespace, call):
        earlier = [run for run in runs if run.session != session]
        outcomes = {run.outcome for run in runs}
        if earlier and "refused" in outcomes:
            from foldmem.briefing.refusals import standing_refusal

            yield from standing_refusal(namespace, command, earlier)
        elif earlier and "failed" in outcomes and "passed" not in outcomes:
            from foldmem.briefing import known_errors

            yield from known_errors.replacements(namespace, command.invocation, earlier)


def _earlier_runs(namespace: OpenNamespace, call: Activity) -> Iterator[tuple[Command, list[work_calls.Call]]]:
    """Yield each command of the call with the calls that have run it, the latest first."""
    for part in call.work[:MAX_COMMANDS]:
        if not part.is_shell_syntax:
            yield part, work_calls.calls(namespace, command=part.invocation, limit=MAX_EARLIER_CALLS)
    if call.parts and not call.work:  # The index lists no command that only looks, but `cat .env` may be refused too.
        refused = work_calls.calls(namespace, outcome="refused", limit=MAX_EARLIER_CALLS)
        yield call.parts[-1], [each for each in refused if each.command == call.command]


def _first_untold(namespace: OpenNamespace, listener: Listener, lessons: list[Lesson]) -> Lesson | None:
    """Return the first lesson that the session has not had from any example, and that may be shown."""
    from foldmem.briefing.withheld import Withheld

    muted = injections.muted(namespace)
    withheld = Withheld(namespace, muted)
    told: set[str] = set()
    for injection in injections.of_session(namespace, listener.session):
        if injection.kind == listener.kind or (injection.kind == "work" and not listener.agent):
            told.update(injection.reasons)
    for lesson in lessons:
        is_settled = not lesson.examples.isdisjoint(told | muted)
        if not is_settled and lesson.sources.isdisjoint(withheld.ids) and withheld.allows(lesson.handle, lesson.text):
            return lesson
    return None
