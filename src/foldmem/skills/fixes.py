"""Finding a fix in an agent's work: a command that failed, what was done about it, and the retry that passed."""

import re
from collections.abc import Iterator, Sequence
from posixpath import normpath
from typing import NamedTuple

from foldmem.activity import errors
from foldmem.activity.calls import Action
from foldmem.activity.commands import Command
from foldmem.activity.paths import is_prose
from foldmem.skills.earlier_edits import EarlierEdits, EditHistory

# Counted in actions after the failure. Further on, too much else has happened to say what helped.
MAX_ACTIONS_TO_RETRY = 12
MAX_ACTIONS_TO_SUCCESS = 47

# Committing, fetching a page and formatting are routine between two tries, and fix nothing.
_ROUTINE = r"git (?:commit|push|tag)|curl (?!.*-\w*[oO]\b)|.*\b(?:prettier|black|\w*fmt|format)\b"


class Fix(NamedTuple):
    """A command that failed, and how the agent got past the error."""

    failure: Action
    error: str
    steps: Sequence[Action]  # What was edited or run between the failure and the retry.
    retry: Action  # The first try that got past the error.
    success: Action  # The retry, or if that met another error, the later try that passed.
    before: EarlierEdits  # What the agent had changed in the episode before the failure.

    @property
    def changes_command(self) -> bool:
        """Whether the retry was another command than the one that failed."""
        return not _is_same_command(self.failure, self.retry)

    @property
    def edited(self) -> set[str]:
        """The files that the steps changed."""
        paths: set[str] = set()
        for step in self.steps:
            paths.update(map(normpath, step.edited))
        return paths

    @property
    def first_versions(self) -> list[Action]:
        """The actions that had last written whole, before the failure, a file that the steps changed."""
        writers = filter(None, map(self.before.writer_of, self.edited))
        return sorted(writers, key=lambda action: action.answer.number)

    @property
    def edits_only_agents_files(self) -> bool:
        """Whether each file that the steps changed is one that the agent had written whole before the failure."""
        return all(map(self.before.writer_of, self.edited))


def find_fixes(done: Sequence[Action]) -> Iterator[Fix]:
    """Yield the fix for each failed action that has one."""
    history = EditHistory(done)
    for index, action in enumerate(done):
        if action.work and action.failed:
            later = done[index + 1 : index + 1 + MAX_ACTIONS_TO_SUCCESS]
            if fix := _fix(action, later, EarlierEdits(history, index)):
                yield fix


def main_command(action: Action, like: Action | None = None) -> Command:
    """Return the part of the action's script that it was run for: its first check, or else its last part.

    Given another action to be `like`, prefer the part that runs the same program as that one's main part.
    """
    if like:
        program = main_command(like).program
        for part in action.work:
            if part.program == program:
                return part
    for part in action.work:
        if part.check:
            return part
    return action.work[-1]


def lead_up(action: Action, command: Command) -> list[str]:
    """Return what the action's script does before this command's program: other commands, variables and wrappers."""
    earlier = []
    for part in action.parts[: action.parts.index(command)]:
        if part.words[0] == "cd" or part in action.work:
            earlier.append(part.text)
    variables_and_wrappers = command.text[: command.text.find(command.words[0])]
    return [*earlier, variables_and_wrappers, *command.launcher]


def only_changes_folder(action: Action) -> bool:
    """Say whether the action's whole command is one `cd`."""
    return len(action.parts) == 1 and action.parts[0].words[0] == "cd"


def _fix(failure: Action, later: Sequence[Action], before: EarlierEdits) -> Fix | None:
    """Return the fix for a failed action, or None if the next try did not get past its error.

    If the same error comes again, what was tried did not help, and that later failure is the one to learn from.
    """
    retry = _first_retry(failure, later[:MAX_ACTIONS_TO_RETRY])
    if not retry or not failure.error:
        return None
    retry_at = later.index(retry)
    success = _success(failure, retry, later[retry_at:])
    if not success:
        return None
    steps = [action for action in later[:retry_at] if not action.failed and _may_help(action)]
    return Fix(failure, failure.error, steps, retry, success, before)


def _first_retry(failure: Action, later: Sequence[Action]) -> Action | None:
    for action in later:
        if action.work and action.outcome != "unknown" and _has_same_aim(failure, action):
            return action
    return None


def _success(failure: Action, retry: Action, later: Sequence[Action]) -> Action | None:
    """Return the action which shows that the retry got past the failure's error, if there is one."""
    if not retry.failed:
        lost_its_status = failure.error in retry.output  # As in a pipe.
        return None if lost_its_status else retry

    # Getting as far as another error counts, if the same command passes in the end.
    if not _is_same_command(failure, retry) or errors.kind_of(retry.error) == errors.kind_of(failure.error):
        return None
    for action in later:
        if action.work and action.outcome == "passed" and _is_same_command(retry, action):
            return action
    return None


def _has_same_aim(failure: Action, other: Action) -> bool:
    """Say whether the other action tries to do what the failed one tried, though perhaps with another program."""
    old = main_command(failure)
    new = main_command(other, like=failure)
    if old.is_query or new.is_query:
        return old.words == new.words
    if old.program == new.program:
        if old.check or new.check:
            return old.check == new.check
        return old.subcommand in (None, new.subcommand)
    if old.runs_tests and new.runs_tests:
        return True
    if old.check and not new.check:
        return False
    old_subjects = set(map(_stem, old.operands))
    new_subjects = set(map(_stem, new.operands))
    if not (old_subjects and new_subjects):
        return False
    return old_subjects <= new_subjects or new_subjects <= old_subjects


def _is_same_command(first: Action, second: Action) -> bool:
    old = main_command(first)
    new = main_command(second, like=first)
    return old.words == new.words and lead_up(first, old) == lead_up(second, new)


def _may_help(action: Action) -> bool:
    """Say whether the action could have fixed something, as opposed to being an experiment or routine."""
    if action.edited:
        return not all(map(is_prose, action.edited))
    if only_changes_folder(action):
        return True
    for part in action.work:
        is_routine = re.match(_ROUTINE, " ".join(part.words)) and "|" not in action.command  # `curl | sh` installs.
        is_experiment = (part.only_reports or part.check) and not part.builds
        if not (is_routine or is_experiment):
            return True
    return False


def _stem(operand: str) -> str:
    """Return the name that tests/test_cart.py and tests.test_cart have in common."""
    without_extension = re.sub(r"\.\w{1,3}$", "", operand)
    return re.split(r"[./]", without_extension)[-1]
