"""Making the index's entry for a tool call. No I/O."""

from collections.abc import Iterator, Sequence

from foldmem.activity import errors, tools
from foldmem.activity.calls import Action, Activity, activities
from foldmem.core.text import truncate_to_bytes
from foldmem.core.turns import Turn
from foldmem.store.work_call_entries import CallEntry, CommandEntry
from foldmem.worklog.paths import normalised

SCRIPT_BYTES = 1_000
COMMAND_BYTES = 300  # A longer simple command holds a message or a program, and is never run again as it is.
PATH_BYTES = 1_000  # Longer is no real path, and would not fit in one of PostgreSQL's indexes.
MAX_FILES = 200

_WORKING_FOLDER = ("workdir", "cwd", "dir_path", "directory")  # Hosts' names for where a command is to run.


def entries(numbered: Sequence[tuple[int, Turn]], folder: str) -> Iterator[CallEntry]:
    """Yield an entry for each tool call in consecutive turns, given with their row ids. The agent ran in `folder`."""
    row_by_id = {turn.id: row for row, turn in numbered}
    # Two calls can be equal in every field, so they are told apart by identity.
    places = {}
    for row, turn in numbered:
        for position, call in enumerate(turn.tool_calls):
            places[id(call)] = row, position

    for activity in activities(turn for _, turn in numbered):
        if id(activity.call) in places:  # A result without a call says nothing of what was done.
            asked, position = places[id(activity.call)]
            answer = row_by_id[activity.answer.id] if isinstance(activity, Action) else None
            yield _entry(activity, asked, position, answer, folder)


def _entry(activity: Activity, asked: int, position: int, answer: int | None, folder: str) -> CallEntry:
    asked_for = _folder_asked_for(activity, folder)
    files = {}
    for path in _located(activity.files_read, asked_for or folder):
        files[path] = False
    for path in _located(activity.files_changed, asked_for or folder):
        files[path] = True
    return CallEntry(
        asked=asked,
        position=position,
        answer=answer,
        tool=activity.call.name,
        kind=activity.kind,
        outcome=activity.outcome,
        command=truncate_to_bytes(activity.command, SCRIPT_BYTES),
        error=activity.error,
        error_kind=errors.kind_of(activity.error) if activity.error else "",
        files=files,
        commands=_commands(activity, _folder_of_work(activity, folder, asked_for)),
        commits=[(commit.hash, commit.subject) for commit in activity.commits],
    )


def _folder_asked_for(activity: Activity, folder: str) -> str:
    """Return the folder that a shell call's arguments tell it to start in, or "" if they name none."""
    asked_for = tools.argument(activity.call, _WORKING_FOLDER) if activity.kind == "shell" else ""
    return normalised(asked_for, folder) if asked_for else ""


def _folder_of_work(activity: Activity, folder: str, asked_for: str) -> str:
    """Return the folder that a script is in when its work begins, or "" if that is just the agent's own."""
    moved_to = asked_for
    for part in activity.parts:
        if part.words[0] == "cd" and len(part.words) > 1:
            moved_to = normalised(part.words[-1].strip("'\""), moved_to or folder)
        elif part.writes or not (part.only_looks or part.is_housekeeping):
            break
    return moved_to


def _located(paths: list[str], folder: str) -> list[str]:
    """Return the paths as seen from outside `folder`."""
    return [truncate_to_bytes(normalised(path, folder), PATH_BYTES) for path in paths[:MAX_FILES]]


def _commands(activity: Activity, folder: str) -> list[CommandEntry]:
    """Return the distinct simple commands of a call that do work."""
    found = {}
    for part in activity.work:
        text = truncate_to_bytes(part.invocation, COMMAND_BYTES)
        program = truncate_to_bytes(part.program, COMMAND_BYTES)
        found[text] = CommandEntry(text, program, part.check or "", folder)
    return list(found.values())
