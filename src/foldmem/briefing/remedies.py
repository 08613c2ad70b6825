"""Finding what got an agent past an error, among the calls that it made next. No I/O.

Skills ask whether a fix is worth reading before any work starts. Here the same error is already on the screen, so
smaller things are worth saying too: a misremembered flag, or how this project satisfies a rule of its linter.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from foldmem.activity import edits, errors
from foldmem.activity.calls import Action, Activity
from foldmem.activity.commands import Command
from foldmem.activity.paths import file_name, is_settings
from foldmem.core.text import one_line
from foldmem.skills.shortcuts import bypasses_a_check, is_destructive, silences_a_check

MAX_STEPS = 2  # With more, nobody can tell which one helped.
MAX_COMMAND_CHARS = 240
MAX_DIFF_LINES = 6
DIFF_LINE_BYTES = 160
ENDING_LINES = 8  # Two outputs are compared by this much of their ends.
MIN_SHARED_WORDS = 0.6

# A linter names its rule after the message, as in "(errcheck)", or before it, as in "B904 ". A compiler names none.
_LINT_RULE = r"^\S+:\d+:.*(?: \((?!typecheck)[a-z][\w-]+\)$|: (?!F8)[A-Z]{1,4}\d{3} )"
_WRONG_PATH = r"(?i)no such file|directory not found|did not match any file|cannot access"
_RUNS_A_DOWNLOAD = r"\b(?:curl|wget)\b|://"


class Remedy(NamedTuple):
    """What was done about an error."""

    text: str
    calls: Sequence[Action]  # Those that the text draws on. The last shows that the error was gone.
    replaces: str = ""  # The simple command that failed, if another was run in its place.


def is_lint_finding(error: str) -> bool:
    """Say whether the error is a linter's, for a rule that it names."""
    return bool(re.search(_LINT_RULE, error))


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


def remedy_by_command(failure: Action, later: Sequence[Action]) -> Remedy | None:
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


def remedy_by_edit(failure: Action, later: Sequence[Action]) -> Remedy | None:
    """Return the one small edit after which the same command passed.

    It must be to the file that a linter's finding names, or else to settings. Other code was just the task going on.
    """
    changes = []
    for action in later:
        if action.edited:
            changes.append(action)
        elif set(action.checks) & set(failure.checks) or _texts(action) == _texts(failure):
            if action.outcome == "passed" and len(changes) == 1:
                return _shown_edit(failure, changes[0], action)
            break
    return None


def _shown_edit(failure: Action, change: Action, retry: Action) -> Remedy | None:
    name, *others = map(file_name, change.edited)
    if is_lint_finding(failure.error):
        is_related = name == file_name(failure.error.partition(":")[0])
    else:
        is_related = is_settings(name)
    diff = list(dict.fromkeys(edits.diff(change, earlier=[])))
    if others or not is_related or not 0 < len(diff) <= MAX_DIFF_LINES or silences_a_check(diff):
        return None
    lines = [f"  {one_line(line, DIFF_LINE_BYTES)}" for line in diff]
    return Remedy("\n".join([f"it passed after this change to {name}:", *lines]), [change, retry])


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
    commands = ", then ".join(f"`{action.command.strip()}`" for action in shown)
    text = f"it passed after {commands}" if is_same_script else f"this worked instead: {commands}"
    return Remedy(text, [*steps, retry], "" if is_same_script else old.invocation)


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
