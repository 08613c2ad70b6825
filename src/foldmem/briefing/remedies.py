"""Finding what got an agent past an error, among the calls that it made next. No I/O.

Skills ask whether a fix is worth reading before any work starts. Here the same error is already on the screen, so
smaller things are worth saying too: a misremembered flag, or how this project satisfies a rule of its linter.
"""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import NamedTuple

from foldmem.activity import edits, errors
from foldmem.activity.calls import Action, Activity
from foldmem.activity.commands import Command
from foldmem.activity.paths import file_name, is_settings
from foldmem.core.text import one_line
from foldmem.skills.shortcuts import bypasses_a_check, is_destructive, silences_a_check
from foldmem.worklog.paths import relative

MAX_ACTIONS_TO_RETRY = 8  # Further on, too much else has happened to say what helped.
MAX_NAMED = 3  # Of commands in an outline, and again of files.
QUOTED_LINES = 3  # A linter quotes the code at fault within so many lines of its finding.
MAX_STEPS = 2  # With more, nobody can tell which one helped.
MAX_COMMAND_CHARS = 240
MAX_DIFF_LINES = 8
DIFF_LINE_BYTES = 160
ENDING_LINES = 8  # Two outputs are compared by this much of their ends.
MIN_SHARED_WORDS = 0.6

_QUOTED_TEXT = r"""["'`]([^\s"'`]+)["'`]"""
_FORMATTER = r"fmt|format|prettier|black"
_WRONG_PATH = r"(?i)no such file|directory not found|did not match any file|cannot access"
_RUNS_A_DOWNLOAD = r"\b(?:curl|wget)\b|://"


class Remedy(NamedTuple):
    """What was done about an error."""

    text: str
    calls: Sequence[Action]  # Those that the text draws on. The last shows that the error was gone.
    replaces: str = ""  # The simple command that failed, if another was run in its place.

    @property
    def turn_ids(self) -> set[str]:
        """The ids of the turns that made and answered those calls."""
        return {turn.id for action in self.calls for turn in (action.asked, action.answer)}


def is_pitfall(failure: Activity, error: str) -> bool:
    """Say whether the error is about the tools or how they were called, and so may come again in other work."""
    if errors.is_compile_error(error) or errors.is_wrong_result(error, failure.output):
        return False
    if errors.is_vague(error) and failure.output.strip().count("\n") >= ENDING_LINES:
        return False  # What went wrong is further up than outputs are compared.
    return not errors.is_transient(error)


def fails_alike(first: Activity, second: Activity) -> bool:
    """Say whether two calls ran the same tool, and their outputs end in much the same words."""
    if not {part.program for part in _tried(first)} & {part.program for part in _tried(second)}:
        return False
    first_words = _ending_words(first.output)
    second_words = _ending_words(second.output)
    return len(first_words & second_words) > MIN_SHARED_WORDS * len(first_words | second_words)


def exact_remedy(failure: Action, later: Sequence[Action]) -> Remedy | None:
    """Return the few commands, or the one small edit, that plainly got past the failure's error."""
    soon = later[:MAX_ACTIONS_TO_RETRY]
    if errors.is_lint_finding(failure.error):
        return _remedy_for_finding(failure, later)
    if not is_pitfall(failure, failure.error):
        return None
    return _remedy_by_command(failure, soon) or _remedy_by_edit(failure, soon)


def outlined_remedy(failure: Action, later: Sequence[Action], roots: Collection[str]) -> Remedy | None:
    """Return what was run and which files were changed before the same command passed. Any of it may have helped."""
    steps = _until_it_passes(failure, later)
    if not steps or is_destructive(failure, steps):
        return None
    paths = list(dict.fromkeys(relative(path, roots) for step in steps for path in step.edited))
    # A check between the edits only confirms them.
    ran = [step for step in steps[:-1] if not (step.edited or (paths and step.checks))]
    commands = [step for step in ran if _changes_something(step) and _can_be_shown(step)]
    done = []
    if commands:
        done.append(f"running {_listed(commands[-MAX_NAMED:])}")
    if paths:
        others = f" (+{len(paths) - MAX_NAMED})" if len(paths) > MAX_NAMED else ""
        done.append(f"changing {', '.join(paths[:MAX_NAMED])}{others}")
    return Remedy(f"fixed by {' and '.join(done)}", steps) if done else None


def _until_it_passes(failure: Action, later: Sequence[Action]) -> list[Action]:
    """Return the actions that passed, up to the one that does what the failed one did. Return none if none does."""
    passed = [action for action in later if action.outcome == "passed"]
    for index, action in enumerate(passed):
        if _runs_again(failure, action):
            return passed[: index + 1]
    return []


def _runs_again(failure: Action, other: Action) -> bool:
    """Say whether a call repeats the one that failed, or a check in it. A formatter passes whatever else is wrong."""
    checks = {check for check in failure.checks if not re.search(_FORMATTER, check)}
    return not checks.isdisjoint(other.checks) or _texts(other) == _texts(failure)


def _remedy_by_command(failure: Action, later: Sequence[Action]) -> Remedy | None:
    """Return the commands after which the failed one passed, or the one that passed in its place."""
    steps: list[Action] = []
    for action in later:
        if action.edited:
            return None  # The edit is as likely to be what helped.
        pair = _same_job(failure, action)
        if pair and action.outcome == "passed" and failure.error not in action.output:
            return _checked_remedy(failure, steps, action, *pair)
        if not pair and action.outcome == "passed" and _changes_something(action):
            steps.append(action)
    return None


def _remedy_by_edit(failure: Action, later: Sequence[Action]) -> Remedy | None:
    """Return the one edit after which the same command passed.

    It must be to settings, or take out what the error quotes. Any other was just the task going on.
    """
    steps = _until_it_passes(failure, later)
    changes = [step for step in steps if step.edited]
    if len(changes) != 1 or any(_changes_something(step) for step in steps[:-1] if not step.edited):
        return None
    removed = "\n".join(_removed_lines(changes[0]))
    takes_out_culprit = any(culprit in removed for culprit in re.findall(_QUOTED_TEXT, failure.error))
    if takes_out_culprit or all(map(is_settings, changes[0].edited)):
        return _shown_edit(changes[0], retry=steps[-1])
    return None


def _remedy_for_finding(failure: Action, later: Sequence[Action]) -> Remedy | None:
    """Return the edit that answered a linter's finding, if the linter then passed.

    Of several findings, it is the edit that changed the line of code which the linter quoted under this one.
    """
    steps = _until_it_passes(failure, later)
    name = file_name(failure.error.partition(":")[0])
    changes = [step for step in steps if name in map(file_name, step.edited)]
    if len(errors.lint_findings(failure.output)) > 1:
        below = failure.output.partition(failure.error.removesuffix("…"))[2].splitlines()[1 : 1 + QUOTED_LINES]
        quoted = "\n".join(takewhile(lambda line: not errors.is_lint_finding(line), below))
        changes = [change for change in changes if any(line in quoted for line in _removed_lines(change))]
    return _shown_edit(changes[0], retry=steps[-1]) if len(changes) == 1 else None


def _removed_lines(change: Action) -> list[str]:
    """Return the lines that an edit took out, less those that are mere punctuation."""
    removed = [line[1:].strip() for line in edits.diff(change, earlier=[]) if line.startswith("-")]
    return [line for line in removed if re.search(r"\w", line)]


def _shown_edit(change: Action, retry: Action) -> Remedy | None:
    """Return an edit as a remedy, unless it is too long to show, or only silences the check."""
    name, *others = map(file_name, change.edited)
    diff = edits.diff(change, earlier=[])
    if others or not 0 < len(diff) <= MAX_DIFF_LINES or silences_a_check(diff):
        return None
    lines = [f"  {one_line(line, DIFF_LINE_BYTES)}" for line in diff]
    return Remedy("\n".join([f"fixed by this change to {name}:", *lines]), [change, retry])


def _checked_remedy(
    failure: Action, steps: Sequence[Action], retry: Action, old: Command, new: Command
) -> Remedy | None:
    """Return the steps and the retry as a remedy, unless it was luck, a shortcut, or too long to show."""
    if len(steps) > MAX_STEPS or is_destructive(failure, [*steps, retry]) or bypasses_a_check(old, new):
        return None
    is_same_script = set(_texts(retry)) <= set(_texts(failure))
    if new.words == old.words:
        is_explained = bool(steps) or new.prefix != old.prefix or _has_new_lead_up(failure, retry, new)
    else:
        is_explained = _blames_what_changed(failure.error, old, new) and not re.search(_WRONG_PATH, failure.error)
        steps = []
    shown = [*steps] if is_same_script else [*steps, retry]
    if not (is_explained and all(map(_can_be_shown, shown))):
        return None
    commands = _listed(shown)
    text = f"fixed by running {commands}" if is_same_script else f"this worked instead: {commands}"
    return Remedy(text, [*steps, retry], "" if is_same_script else old.invocation)


def _listed(actions: Sequence[Action]) -> str:
    return ", then ".join(f"`{action.command.strip()}`" for action in actions)


def _same_job(failure: Action, other: Action) -> tuple[Command, Command] | None:
    """Return the command that failed, and the other call's that tries the same again, if it has one."""
    for old in reversed(_tried(failure)):
        for new in _tried(other):
            is_same_tool = old.program == new.program and old.subcommand == new.subcommand
            if is_same_tool and old.check == new.check and not {"--help", "-h"}.intersection(new.words):
                return old, new
            if old.program in failure.error and old.operands and old.arguments == new.arguments:
                return old, new  # As `pnpm install` does for `npm install`.
    return None


def _blames_what_changed(error: str, old: Command, new: Command) -> bool:
    """Say whether the error names a word that the retry left out or put right, or else the retry only added some."""
    dropped = [word.partition("=")[0] for word in old.words if word not in new.words]
    if not dropped:
        return errors.is_setup_problem(error)
    return any(len(word) > 1 and word in error for word in dropped)


def _has_new_lead_up(failure: Action, retry: Action, command: Command) -> bool:
    """Say whether the retry's script does something before this command that the failed script did not."""
    lead_up = takewhile(lambda part: part is not command, retry.work)
    return any(part.invocation not in _texts(failure) for part in lead_up)


def _changes_something(action: Action) -> bool:
    return any(part.builds or not (part.only_reports or part.check) for part in action.work)


def _can_be_shown(action: Action) -> bool:
    """Say whether the command is one short line, which fetches nothing from an address that anyone may have planted."""
    command = action.command.strip()
    return len(command) <= MAX_COMMAND_CHARS and command.isprintable() and not re.search(_RUNS_A_DOWNLOAD, command)


def _tried(activity: Activity) -> list[Command]:
    """Return the commands of a script that may be the one that failed."""
    return activity.work or [part for part in activity.parts if part.words[0] not in ("cd", "echo")]


def _texts(activity: Activity) -> list[str]:
    return [part.invocation for part in _tried(activity)]


def _ending_words(output: str) -> set[str]:
    """Return the words at the end of some output, without the paths and numbers that differ from run to run."""
    ending = " ".join(output.strip().splitlines()[-ENDING_LINES:])
    return {word for word in ending.split() if not re.search(r"[\d/\\]", word)} - {"Exit", "code"}
