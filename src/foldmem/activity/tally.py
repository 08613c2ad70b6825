"""Counting the files, commands and errors in a span of turns, for its digest."""

from collections import Counter
from collections.abc import Iterable

from foldmem.activity.calls import Activity, activities
from foldmem.activity.errors import first_line
from foldmem.core.text import one_line
from foldmem.core.turns import Turn

CHANGE_WEIGHT = 5  # A change to a file counts for as much as this many reads of it.
PATH_BYTES = 120
COMMAND_BYTES = 60
ERROR_BYTES = 110


class Tally:
    """How often each file was touched, each command run and each error met. Each is shortened to a brief line."""

    def __init__(self) -> None:
        self.files: Counter[str] = Counter()
        self.commands: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()

    def add(self, activity: Activity) -> None:
        """Count what one tool call did."""
        for path in activity.files_changed:
            self.files[one_line(path, PATH_BYTES)] += CHANGE_WEIGHT
        for path in activity.files_read:
            self.files[one_line(path, PATH_BYTES)] += 1
        for command in _commands_worth_naming(activity):
            self.commands[one_line(command, COMMAND_BYTES)] += 1
        if activity.failed:
            error = activity.error or first_line(activity.output)
            if error:
                self.errors[one_line(error, ERROR_BYTES)] += 1


def tally(turns: Iterable[Turn]) -> Tally:
    """Count what the tool calls in these turns did. Calls that never ran are left out."""
    counts = Tally()
    for activity in activities(turns):
        if not activity.never_ran:
            counts.add(activity)
    return counts


def _commands_worth_naming(activity: Activity) -> list[str]:
    """Return the commands that say what the work was for. Looking around, keeping lists and tidying up do not."""
    if activity.kind == "shell":
        return [command.outline for command in activity.work if not command.is_housekeeping]
    if activity.kind in ("agent", "web", "other") and activity.call.name and not activity.files_read:
        return [activity.call.name]  # With no command or file to show, the tool's name is all that there is.
    return []
