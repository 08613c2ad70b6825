"""The plain case: a command that failed, and the change that made it pass."""

import re
from collections.abc import Sequence
from itertools import chain
from os.path import normpath
from typing import NamedTuple

from foldmem.activity import edits, errors
from foldmem.activity.calls import Action
from foldmem.activity.shell import Part, is_prose

REACH = 12  # Actions, from a failure to the try that gets past it.
_ASIDE = r"git (?:commit|push|tag)|curl (?!.*-\w*[oO]\b)|.*\b(?:prettier|black|\w*fmt|format)\b"


class Repair(NamedTuple):
    failure: Action
    error: str
    steps: Sequence[Action]  # What was edited or run in between.
    retry: Action  # The first try that got past the error.
    success: Action  # That, or a later one that passed.
    before: Sequence[Action]

    @property
    def is_another_way(self) -> bool:
        return not _is_same(self.failure, self.retry)

    @property
    def edited(self) -> set[str]:
        return {normpath(path) for step in self.steps for path in step.edited}

    @property
    def own(self) -> dict[str, Action]:
        """The files that the agent had written whole, and the last time that it did."""
        return {path: each for each in self.before for path in edits.written(each)}


def repair_of(done: Sequence[Action], failed_at: int) -> Repair | None:
    """If the same error comes again, what was tried did not help, and that later failure is the one to learn from."""
    failure, after = done[failed_at], done[failed_at + 1 : failed_at + 4 * REACH]
    at = next((at for at, each in enumerate(after[:REACH]) if _has_same_aim(failure, each)), None)
    if at is None or not (error := errors.error_in(failure.output)):
        return None
    success = retry = after[at]
    if retry.failed:  # Getting as far as another error counts, if the same command passes in the end.
        if not _is_same(failure, retry) or errors.kind_of(errors.error_in(retry.output)) == errors.kind_of(error):
            return None
        passing = (each for each in after[at:] if each.work and _is_same(retry, each) and _passed(each))
        if (success := next(passing, retry)) is retry:
            return None
    elif error in retry.output:  # Only its status was lost, as in a pipe.
        return None
    steps = [each for each in after[:at] if not each.failed and _may_help(each)]
    return Repair(failure, error, steps, retry, success, done[:failed_at])


def main_part(action: Action, like: Action | None = None) -> Part:
    """The part of a command that it was run for."""
    program = like and main_part(like).program
    alike = (part for part in action.work if part.program == program)
    return next(chain(alike, (part for part in action.work if part.check)), action.work[-1])


def _has_same_aim(failure: Action, other: Action) -> bool:
    if not (other.work and other.is_judged):
        return False
    old, new = main_part(failure), main_part(other, like=failure)
    if old.is_query or new.is_query:
        return old.words == new.words
    if old.program == new.program:
        return old.check == new.check and (bool(old.check) or old.verb in (None, new.verb))
    before, now = ({_stem(word) for word in part.operands} for part in (old, new))
    has_same_subject = before and now and (before <= now or now <= before) and (new.check or not old.check)
    return bool((old.runs_tests and new.runs_tests) or has_same_subject)


def _is_same(failure: Action, other: Action) -> bool:
    old, new = main_part(failure), main_part(other, like=failure)
    return old.words == new.words and setting(failure, old) == setting(other, new)


def _passed(action: Action) -> bool:
    return action.is_judged and not action.failed


def _may_help(action: Action) -> bool:
    """Rather than being an experiment, or housekeeping."""
    if action.edited:
        return not all(map(is_prose, action.edited))
    acts = (part for part in action.work if not re.match(_ASIDE, " ".join(part.words)) or "|" in action.command)
    return action.only_moves or any(not (part.is_query or part.check) or part.builds for part in acts)


def setting(action: Action, part: Part) -> list[str]:
    """What comes before the program: other commands, variables and wrappers."""
    earlier = action.parts[: action.parts.index(part)]
    leading = [each.text for each in earlier if each.words[0] == "cd" or not (each.only_looks or each.written)]
    return [*leading, part.text[: part.text.find(part.words[0])], *part.launcher]


def _stem(operand: str) -> str:
    """The same for tests/test_cart.py and tests.test_cart."""
    return re.split(r"[./]", re.sub(r"\.\w{1,3}$", "", operand))[-1]
