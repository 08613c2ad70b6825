"""How a project is tested, linted and built, judged by the commands that passed in its latest sessions."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from foldmem.briefing.history import History
from foldmem.briefing.part import Line
from foldmem.core.text import utf8_size
from foldmem.store import work_history
from foldmem.store.work_history import Run
from foldmem.worklog.paths import is_inside, relative

MAX_SESSIONS = 100  # A command that so many sessions have done without has been replaced.
MAX_LINES = 8
MAX_COMMAND_BYTES = 200  # A longer one was for one occasion. None is ever cut short.
# A task must pass in this share as many sessions as the commonest. One that never took the same form twice needs more.
MIN_SHARE = 1 / 40
MIN_SHARE_IF_VARIED = 1 / 5
TASK_WORDS = 4  # A task's name ends within so many words, as in `bundle exec rake test`.

# What a command is for, by the words of its name. The first that fits counts, and the brief has them in this order.
PURPOSES = {
    "test": r"\w*tests?|r?spec|e2e|jest|mocha|ava|[tn]ox|\w+unit|pest|bats",
    "lint": r"\w*lint\w*|vet|clippy|ruff|flake8|rubocop|mypy|\w*pyright|tsc|typecheck|analy[sz]e",
    "format": r"\w*fmt|format|prettier|black|isort|spotless\w*",
    "build": r"\w*build|compile|assemble|package|make$",
    "set up": r"install|ci|sync|restore|tidy|setup|bootstrap|generate|codegen|migrate",
    "run": r"dev|start|serve|runserver|up|^(?:go|cargo|dotnet|swift) run",
}
_OTHER_CHECK = "check"
_NEVER_TASKS = ("git", "gh", "glab", "jj", "rm", "mv", "cp", "mkdir", "touch", "chmod", "kill", "pkill", "curl", "ssh")
_PREPARING = ("source", ".", "export", "nvm", "conda")  # What these do is lost unless the same call does it again.


class Task(NamedTuple):
    """One of the things that a project's commands do, by the form of it that passed most widely."""

    purpose: str
    command: str  # Whole, with any folder or environment that it needs.
    sessions: int  # In how many sessions this form passed.
    reach: int  # In how many any form did.
    turn_id: str  # A call in which it passed.
    last_outcome: str  # That of the last call which ran it and nothing else.


class _Use(NamedTuple):
    run: Run
    command: str
    is_alone: bool  # Whether its call did no other work, so that the outcome is surely its own.


def lines(history: History, purposes: Collection[str] | None = None) -> list[Line]:
    """Return a line for each of the project's main commands, or for those with one of these purposes."""
    namespace = history.namespace
    runs = work_history.runs(namespace, [each.row for each in history.all_sessions if each.uses_tools][:MAX_SESSIONS])
    if not runs:
        return []
    found = []
    for task in main_tasks(runs, history.roots, history.withheld.ids):
        if (purposes is None or task.purpose in purposes) and not history.withheld.repeats_blocked(task.command):
            found.append(_line(task))
    return found


def main_tasks(latest_first: Sequence[Run], roots: Collection[str], withheld: Collection[str]) -> list[Task]:
    """Return the tasks that passed most widely, with at least one for each purpose that has any, by purpose."""
    uses_by_task = defaultdict(list)
    for use in _uses(latest_first, roots, withheld):
        uses_by_task[_task_name(use)].append(use)
    tasks = [task for uses in uses_by_task.values() if (task := _task(uses))]
    tasks.sort(key=lambda task: (-task.reach, task.command))
    common = [task for task in tasks if _is_common(task, tasks[0])]

    best_of_purpose = {task.purpose: task for task in reversed(common)}
    chosen = sorted(common, key=lambda task: task not in best_of_purpose.values())[:MAX_LINES]
    order = [*PURPOSES, _OTHER_CHECK]
    return sorted(chosen, key=lambda task: (order.index(task.purpose), -task.sessions))


def is_task(run: Run) -> bool:
    """Return whether a command may do some of a project's work, as opposed to keeping its files or asking for help."""
    return run.program not in (*_NEVER_TASKS, *_PREPARING) and "--help" not in run.command


def whole_command(run: Run, call: Iterable[Run], roots: Collection[str]) -> str:
    """Return a command of a call as it would run from the top of the repository, or "" if it would not."""
    folder = relative(run.folder, roots) if run.folder else "."
    steps = [other.command for other in call if other.program in _PREPARING and other != run]
    if folder != ".":
        steps.insert(0, f"cd {folder}" if " " not in folder else f'cd "{folder}"')
    command = " && ".join([*steps, run.command])
    has_variable = "$" in folder + run.command
    if not is_inside(folder) or has_variable or "\n" in command or utf8_size(command) > MAX_COMMAND_BYTES:
        return ""
    return command


def _is_common(task: Task, commonest: Task) -> bool:
    return task.reach >= commonest.reach * (MIN_SHARE if task.sessions > 1 else MIN_SHARE_IF_VARIED)


def _uses(runs: Sequence[Run], roots: Collection[str], withheld: Collection[str]) -> list[_Use]:
    """Return the runs that may be a project's task, without those that are withheld.

    To mute the call that a line cites, and not its result as well, is to mute the line. So its task is left out.
    """
    uses = []
    for _, group in groupby(runs, key=lambda run: run.call_row):
        call = list(group)
        work = [run for run in call if run.program not in _PREPARING]
        for run in work:
            if is_task(run) and (command := whole_command(run, call, roots)):
                uses.append(_Use(run, command, is_alone=len(work) == 1))
    muted_tasks = {_task_name(use) for use in uses if use.run.turn_id in withheld and use.run.answer_id not in withheld}
    kept = [use for use in uses if use.run.turn_id not in withheld]
    return [use for use in kept if _task_name(use) not in muted_tasks] if muted_tasks else kept


def _task_name(use: _Use) -> tuple[str, str]:
    """Return what the forms of one task share: its folder, and a name such as `go test` or `npm run dev`."""
    folder = use.command.partition(" && ")[0] if use.command.startswith("cd ") else ""
    if use.run.check:
        return folder, use.run.check
    words = [word for word in use.run.command.split() if "=" not in word][:TASK_WORDS]
    plain = takewhile(lambda word: word[0].isalpha() and "/" not in word, words[1:])
    return folder, " ".join([use.run.program, *plain])


def _task(uses: Sequence[_Use]) -> Task | None:
    """Return the task that these are the uses of, or None if it never passed or is no task of the project's."""
    sessions_by_form = defaultdict(set)
    for use in uses:
        if use.run.outcome == "passed":
            sessions_by_form[use.command].add(use.run.session_row)
    if not sessions_by_form:
        return None
    most = max(map(len, sessions_by_form.values()))
    usual = [form for form, rows in sessions_by_form.items() if len(rows) > most / 2]
    command = min(usual, key=len)  # The shortest has the fewest flags and files of one occasion.
    sessions = len(sessions_by_form[command])
    is_check = bool(uses[0].run.check)
    if not is_check and sessions == 1:  # Anything else has to be a habit.
        return None
    purpose = _purpose(_task_name(uses[0])[1], is_check)
    if not purpose:
        return None

    of_form = [use for use in uses if use.command == command]
    passed = [use for use in of_form if use.run.outcome == "passed"]
    cited = max(passed, key=lambda use: use.is_alone)
    last_outcome = next((use.run.outcome for use in of_form if use.is_alone or use in passed[:1]), "passed")
    reach = len(set().union(*sessions_by_form.values()))
    return Task(purpose, command, sessions, reach, cited.run.turn_id, last_outcome)


def _purpose(name: str, is_check: bool) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
    for purpose, pattern in PURPOSES.items():
        if re.search(rf"\b(?:{pattern})\b", words):
            return purpose
    return _OTHER_CHECK if is_check else ""


def _line(task: Task) -> Line:
    heading = f"{task.turn_id} {task.purpose}"
    if task.last_outcome in ("failed", "refused"):
        heading += f", last {task.last_outcome}"
    return Line(task.turn_id, heading, task.command, f"it passed in {task.sessions} of the latest sessions")
