"""The plain case: a command that failed, and the change that made it pass. Most such pairs teach nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from os.path import basename, normpath
from typing import NamedTuple

from foldmem.learn import edits, errors
from foldmem.learn.actions import Action, actions
from foldmem.learn.episodes import Episode
from foldmem.learn.shell import Part

REACH = 12  # Actions, from a failure to the try that gets past it.
MOST_STEPS = 3

_SETTINGS = (
    r"(?i)(?:\.(?:toml|cfg|ini|ya?ml|json|lock|gradle|mod|conf|properties)|rc|file|\.env.*|requirements.*\.txt)$|conf"
)
_UNDOING = r"git (?:checkout|restore|stash|reset|revert|apply)\b"
# Ways round a check or a guard, which nobody should be taught.
_DODGING = (
    r"-[fkt]|sudo|--(?:deselect|ignore|exclude|skip|no-verify|force|insecure|break-system|fix|dry-run|collect-only"
    r"|grep|filter).*"
)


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


def repairs(episode: Episode) -> Iterator[Repair]:
    done = list(actions(episode.turns))
    request = episode.turns[0].text.lower()
    for at, failure in enumerate(done):
        repair = _repair(failure, done[:at], done[at + 1 : at + 4 * REACH]) if failure.work and failure.failed else None
        if repair and _teaches(repair, request):
            yield repair


def _repair(failure: Action, before: Sequence[Action], after: Sequence[Action]) -> Repair | None:
    """If the same error comes again, what was tried did not help, and that later failure is the one to learn from."""
    at = next((at for at, each in enumerate(after[:REACH]) if _has_same_aim(failure, each)), None)
    if at is None or not (error := errors.error_in(failure.output)):
        return None
    success = retry = after[at]
    if retry.failed:  # Getting as far as another error counts, if the same command passes in the end.
        if not _is_same(failure, retry) or errors.kind_of(errors.error_in(retry.output)) == errors.kind_of(error):
            return None
        passing = (each for each in after[at:] if each.work and _is_same(retry, each) and not each.failed)
        if (success := next(passing, retry)) is retry:
            return None
    steps = [each for each in after[:at] if not each.failed and (each.edited or _prepares(each))]
    return Repair(failure, error, steps, retry, success, before)


def _teaches(repair: Repair, request: str) -> bool:
    """A trap of the project or its tools does. The task's own bug, a slip, and a test that was dodged do not."""
    failure, error, steps = repair[:3]
    if len(steps) > MOST_STEPS or any(re.search(_UNDOING, step.command) for step in steps):
        return False
    edited, own = repair.edited, set(repair.own)
    if {part.program for step in steps for part in step.work} & set(map(basename, own)):
        return False  # A script of the agent's made some change that we cannot see.
    if {part.program for part in failure.work} & set(map(basename, edited - own)) and "no such file" in error.lower():
        return False  # It ran a script before writing it.
    only_sets_up = all(re.search(_SETTINGS, basename(path)) for path in edited)
    if repair.is_another_way:
        return only_sets_up and _differs_in_manner(failure, repair.retry, error)
    if only_sets_up:
        return bool(steps)
    if errors.is_slip(error) or errors.gist(error) in request:
        return False
    if edited <= own:  # The project was not changed, so it had been used in the wrong way.
        return errors.is_complaint(error) or errors.is_particular(error)
    was_broken = not any(each.edited for each in repair.before)
    return was_broken and not repair.retry.failed and not any(re.search("test|spec", basename(p)) for p in edited)


def _differs_in_manner(failure: Action, retry: Action, error: str) -> bool:
    """By its program, variables, folder or flags. Another file to work on is a typo mended, or another job."""
    old, new = main_part(failure), main_part(retry, like=failure)
    if any(re.fullmatch(_DODGING, word) for word in set(new.text.split()) - set(old.text.split())):
        return False
    if old.program != new.program:
        return errors.is_complaint(error)
    is_set_up = _setting(retry, new) != _setting(failure, old)
    if _operands(old) == _operands(new):
        return is_set_up or not errors.is_slip(error)
    return (is_set_up or _operands(old) < _operands(new)) and errors.is_complaint(error)


def main_part(action: Action, like: Action | None = None) -> Part:
    """The part of a command that it was run for."""
    program = like and main_part(like).program
    alike = (part for part in action.work if part.program == program)
    return next(chain(alike, (part for part in action.work if part.check)), action.work[-1])


def _has_same_aim(failure: Action, other: Action) -> bool:
    if not other.work:
        return False
    old, new = main_part(failure), main_part(other, like=failure)
    if old.is_query or new.is_query:
        return old.words == new.words
    if old.program == new.program:
        return old.check == new.check and (bool(old.check) or _first(old) in ([], _first(new)))
    before, now = ({_stem(word) for word in _operands(part)} for part in (old, new))
    has_same_subject = before and now and (before <= now or now <= before) and (new.check or not old.check)
    return bool((old.runs_tests and new.runs_tests) or has_same_subject)


def _is_same(failure: Action, other: Action) -> bool:
    old, new = main_part(failure), main_part(other, like=failure)
    return old.words == new.words and _setting(failure, old) == _setting(other, new)


def _prepares(action: Action) -> bool:
    """Rather than being an experiment."""
    only_moves = [part.words[0] for part in action.parts] == ["cd"]
    return only_moves or any(not (part.is_query or part.check) or part.builds for part in action.work)


def _setting(action: Action, part: Part) -> list[str]:
    """What comes before the program: other commands, variables and wrappers."""
    earlier = action.parts[: action.parts.index(part)]
    leading = [each.text for each in earlier if each.words[0] == "cd" or not (each.only_looks or each.written)]
    return [*leading, part.text[: part.text.find(part.words[0])], *part.launcher]


def _operands(part: Part) -> set[str]:
    return {word for word in part.arguments if not word.startswith("-")}


def _first(part: Part) -> list[str]:
    return [word for word in part.arguments if not word.startswith("-")][:1]


def _stem(operand: str) -> str:
    """The same for tests/test_cart.py and tests.test_cart."""
    return re.split(r"[./]", re.sub(r"\.\w{1,3}$", "", operand))[-1]
