"""Judging how much each part of a window is still worth to the agent, by what it is and not only by its age.

A worth is only a rank: a fold gives up the lowest first. It is a weight for the kind of content, divided by the
content's age in steps. What a file holds ages from the last time that the file was touched, so the file that is being
edited stays, however long ago it was read.
"""

from collections.abc import Sequence

from foldmem.activity import tools
from foldmem.activity.calls import Action, activities
from foldmem.core.text import to_json
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.window.steps import Step

BULKY_TOKENS = 120

SPENT = 0.0  # Output that a later step repeated or made stale, and the log of a check that passed.
OUTPUT = 0.5  # What a command or a search printed.
REPORT = 1.0  # A failure, or a sub-agent's answer.
# What was said, and tool calls without their output. They weigh the same, so they leave oldest first: a reply that
# stayed without the calls before it would teach the model to claim work that it has not done.
STEP = 1.0
FILE_READ = 5.0
FILE_READ_AND_CHANGED = 7.0
FILE_CHANGE = 12.0  # The text that a call put into a file. It is the likeliest to be changed again.

IN_USE = 0.4  # Only the text of a file is worth this much, and only if the file was touched in the last few steps.

_AGE_OF_NEWEST = 3  # Ages start here, so that the last few steps are worth about the same.
_RECENT_STEPS = 4
_OWN_AGE_SHARE = 0.2  # Of two reads of one file, this makes the older one worth a little less.
# A token of a long text is less likely to be needed than one of a short text: ten times as long, half as likely.
_USUAL_TOKENS = 500
_LENGTH_EXPONENT = -0.3


class Worth:
    """The worth of each step of a window, and of each tool's output in it."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.of_output: dict[str, float] = {}  # By the id of the result's turn.
        self.of_step: dict[Step, float] = {}  # No step is worth less than one of its outputs.
        self.file_reads: set[str] = set()  # The ids of the results that show a file.
        self.actions = {step: _actions_of(step) for step in steps}
        self._changed_files: set[str] = set()
        for actions in self.actions.values():
            for action in actions:
                self._changed_files.update(action.files_changed)

        # The steps are judged newest first, so these describe what came after the one in hand.
        self._later_outputs: set[str] = set()
        self._later_calls: set[tuple[str, str]] = set()
        self._shown_whole_later: set[str] = set()
        self._age_of_file: dict[str, int] = {}
        for age, step in enumerate(reversed(steps), _AGE_OF_NEWEST):
            self._judge_step(step, age)

    def _judge_step(self, step: Step, age: int) -> None:
        worth = STEP / age
        for action in reversed(self.actions[step]):
            files = _files_shown_by(action)
            for path in files:
                self._age_of_file.setdefault(path, age)
            if action.files_changed and not self._is_stale(files):
                change = FILE_CHANGE / self._age_of_content(files, age)
                worth = max(worth, change * _length_factor(step.first))
            output = self._judge_output(action, files, age) * _length_factor(action.answer)
            if files and not action.files_changed:
                self.file_reads.add(action.answer.id)
                if output > SPENT and any(map(self._is_being_edited, files)):
                    output = max(output, IN_USE)  # However long it is, and however long ago it was read.
            if files:
                worth = max(worth, output)
            self.of_output[action.answer.id] = min(output, worth)
            self._remember(action, files)
        self.of_step[step] = worth

    def _judge_output(self, action: Action, files: list[str], age: int) -> float:
        if action.answer.text in self._later_outputs or _signature(action) in self._later_calls:
            return SPENT
        if self._is_stale(files) or (action.checks and action.outcome == "passed"):
            return SPENT
        if action.failed or action.kind == "agent":
            return REPORT / age
        if action.files_changed or not files:
            return OUTPUT / age
        weight = FILE_READ if self._changed_files.isdisjoint(files) else FILE_READ_AND_CHANGED
        return weight / self._age_of_content(files, age)

    def _is_stale(self, files: list[str]) -> bool:
        """Return whether a later step has read or written the whole of each of these files."""
        return bool(files) and self._shown_whole_later.issuperset(files)

    def _is_being_edited(self, path: str) -> bool:
        return path in self._changed_files and self._age_of_file[path] < _AGE_OF_NEWEST + _RECENT_STEPS

    def _age_of_content(self, files: list[str], own_age: int) -> float:
        last_touched = min(self._age_of_file[path] for path in files)
        return (1 - _OWN_AGE_SHARE) * last_touched + _OWN_AGE_SHARE * own_age

    def _remember(self, action: Action, files: list[str]) -> None:
        self._later_outputs.add(action.answer.text)
        if action.never_ran:
            return
        # Another tool may well answer the same call differently, as when it is asked for the next page.
        if action.kind in ("shell", "read", "search"):
            self._later_calls.add(_signature(action))
        if not action.failed and _shows_whole_file(action):
            self._shown_whole_later.update(files)


def is_bulky(output: Turn) -> bool:
    """Return whether a tool's output is long enough that clipping it is worth the handle that it leaves."""
    return message_tokens(output.message) > BULKY_TOKENS


def _files_shown_by(action: Action) -> list[str]:
    """Return the files whose text the call or its result holds: those that it changed, or only looked at."""
    only_looks = action.kind == "read" or (action.kind == "shell" and not action.work)
    if action.files_changed or not only_looks:
        return action.files_changed
    return action.files_read


def _actions_of(step: Step) -> list[Action]:
    if len(step.turns) == 1:
        return []
    return [activity for activity in activities(step.turns) if isinstance(activity, Action)]


def _signature(action: Action) -> tuple[str, str]:
    """Return what is equal for two calls that ask for the same thing."""
    return action.call.name, action.command or to_json(action.call.input)


def _shows_whole_file(action: Action) -> bool:
    """Return whether the call read a file with no range, or wrote all of it."""
    if action.kind == "read":
        return isinstance(action.call.input, dict) and len(action.call.input) == 1
    return action.kind == "edit" and bool(tools.argument(action.call, tools.WHOLE_CONTENT))


def _length_factor(turn: Turn) -> float:
    tokens = message_tokens(turn.message)
    return float((tokens / _USUAL_TOKENS) ** _LENGTH_EXPONENT)
