"""What the tool calls in a span of turns did, in the short lines that a digest keeps."""

import re
from collections import Counter
from collections.abc import Sequence

from foldmem.activity import tools
from foldmem.activity.calls import Action, Activity
from foldmem.activity.commands import Command
from foldmem.activity.errors import first_line
from foldmem.activity.paths import file_name
from foldmem.activity.person import typed_words
from foldmem.core.text import one_line, utf8_size
from foldmem.window.digest_parts import Run

PATH_BYTES = 200
COMMAND_BYTES = 220  # A command that is longer is given in outline, and can no longer be pasted.
OUTLINE_BYTES = 70
ERROR_BYTES = 120
COMMIT_BYTES = 100
NO_HASH = "?"
LATEST_STEPS = 4
LATEST_TURNS = 12  # Those steps are looked for among this many turns.
_ADDRESS_BYTES = 100

_PREPARING_PROGRAMS = ("cd", "export", "source", ".")  # The commands after these may not work without them.
_NOT_ON_ITS_OWN = r"<<|(?:^|&& )(?:do|then|else) "  # It needs its here-document, or the loop around it.
_FOLDERS_OF_A_PLACE = r"^\S*[/\\](?=[^\s/\\]+[:(]\d)"  # As in `src/shop/cart.py:12:`.
_STEP_ARGUMENTS = ("description", "pattern", "query", "url", "skill")
_VERBOSE_FLAGS = ("-v", "-vv", "--verbose", "-q", "--quiet")
_MARKS = {"failed": " (failed)", "refused": " (refused)", "interrupted": " (interrupted)"}


def files_changed(activities: Sequence[Activity]) -> Counter[str]:
    """Count the changes to each file. One that was written whole and removed again was only scratch."""
    counts: Counter[str] = Counter()
    written_whole: dict[str, str] = {}  # By name, as a command may spell the path another way.
    for activity in activities:
        if activity.kind not in ("edit", "shell"):
            continue
        for path in activity.files_changed:
            name = file_name(path)
            if name in written_whole and _removes(activity, name):
                del counts[written_whole.pop(name)]
                continue
            if "<<" in activity.command or tools.argument(activity.call, tools.WHOLE_CONTENT):
                written_whole[name] = path
            counts[path] += 1
    return Counter({one_line(path, PATH_BYTES): count for path, count in counts.items()})


def files_read(activities: Sequence[Activity]) -> Counter[str]:
    """Count how often each file was read or searched."""
    counts: Counter[str] = Counter()
    for activity in activities:
        if not activity.work:
            counts.update(one_line(path, PATH_BYTES) for path in activity.files_read)
    return counts


def commits(activities: Sequence[Activity]) -> list[str]:
    """Return the hash and subject of each commit, in order."""
    lines = []
    for activity in activities:
        lines += [f"{commit.hash or NO_HASH} {one_line(commit.subject, COMMIT_BYTES)}" for commit in activity.commits]
    return lines


def tools_used(activities: Sequence[Activity]) -> Counter[str]:
    """Count the calls to unknown tools that passed. For an agent with no shell, they are all of its work."""
    return Counter(
        one_line(activity.call.name, OUTLINE_BYTES)
        for activity in activities
        if activity.kind == "other" and activity.call.name and activity.outcome == "passed"
    )


def runs(activities: Sequence[Activity]) -> list[Run]:
    """Return the commands that did some work, in order, and the calls to unknown tools that failed."""
    found = []
    for activity in activities:
        if activity.outcome in ("unknown", "interrupted") or (activity.failed and activity.never_ran):
            continue
        if activity.outcome == "refused" and activity.result and typed_words(activity.result):
            continue  # It is listed among the requests, with the person's reason.
        if activity.work and (run := _shell_run(activity)):
            found.append(run)
        elif activity.kind == "other" and (activity.call.name or activity.failed):
            name = one_line(activity.call.name, OUTLINE_BYTES)
            command = "" if activity.outcome == "passed" else name  # A pass only settles a failure.
            found.append(Run(command, [name], [], activity.outcome, _note(activity)))
    return found


def latest_steps(activities: Sequence[Activity]) -> list[str]:
    """Return a few words for each of the last distinct calls, oldest first, with a mark on any that did not pass."""
    steps: list[str] = []
    for activity in reversed(activities):
        if len(steps) == LATEST_STEPS:
            break
        if activity.kind == "bookkeeping" or not activity.call.name:
            continue
        mark = " (no result)" if activity.result is None else _MARKS.get(activity.outcome, "")
        step = _description(activity) + mark
        if step not in steps:
            steps.append(step)
    return steps[::-1]


def subjects(activities: Sequence[Activity]) -> dict[int, str]:
    """Return what the person may be answering in a result, by its turn's number: a call they refused, or a question."""
    found = {}
    for activity in activities:
        if not isinstance(activity, Action) or (activity.outcome == "passed" and activity.kind != "bookkeeping"):
            continue
        match activity.call.input:
            case {"questions": [{"question": str(question)}, *_]}:
                found[activity.answer.number] = one_line(f"to: {question}", COMMIT_BYTES)
            case {"plan": str(plan)}:
                found[activity.answer.number] = one_line(first_line(plan).lstrip("# "), COMMIT_BYTES)
            case _ if activity.outcome == "refused":
                found[activity.answer.number] = _description(activity)
    return found


def _removes(activity: Activity, name: str) -> bool:
    return any(part.words[0] == "rm" and name in map(file_name, part.moved_or_removed) for part in activity.parts)


def _shell_run(activity: Activity) -> Run | None:
    if activity.outcome == "refused":  # Even an `rm` is worth knowing of, so as not to try it again.
        parts = [part for part in activity.work if not part.is_query]
    else:
        parts = [part for part in activity.work if not (part.is_housekeeping or part.is_query)]
    if activity.outcome == "passed":  # A commit is listed as such.
        parts = [part for part in parts if (part.program, part.subcommand) != ("git", "commit")]
    if not parts:
        return None
    checks = [part for part in parts if part.check]
    keys = [_key(part) for part in checks or parts]
    topics = []
    for part in checks or parts:
        topics += _topics(part, activity)
    return Run(_runnable(activity, parts), keys, topics, activity.outcome, _note(activity), is_check=bool(checks))


def _key(command: Command) -> str:
    words = [word for word in command.words if word not in _VERBOSE_FLAGS]
    return one_line(" ".join(words), COMMAND_BYTES) if command.check else one_line(command.outline, COMMAND_BYTES)


def _topics(command: Command, activity: Activity) -> list[str]:
    """Return the kinds of work that a command is. Tests that pass show that the build works too."""
    if command.runs_tests:
        return ["tests", "build"] if activity.outcome == "passed" else ["tests"]
    if command.builds:
        return ["build"]
    if command.check and "lint" in command.check:
        return ["lint"]
    return [one_line(f"{command.program} {command.subcommand or ''}", OUTLINE_BYTES)]


def _runnable(activity: Activity, parts: Sequence[Command]) -> str:
    """Return the commands as they can be run again, without what only filters their output, or else in outline."""
    up_to_last = activity.parts[: activity.parts.index(parts[-1]) + 1]
    needed = [part for part in up_to_last if part in parts or part.words[0] in _PREPARING_PROGRAMS]
    script = " && ".join(part.text.removesuffix(" 2>&1") for part in needed)
    if utf8_size(script) <= COMMAND_BYTES and script.isprintable() and not re.search(_NOT_ON_ITS_OWN, script):
        return script
    return _outline(parts)


def _outline(parts: Sequence[Command]) -> str:
    return one_line(" && ".join(part.outline for part in parts), OUTLINE_BYTES)


def _note(activity: Activity) -> str:
    """Return a failed call's error, or the address that a command printed last, such as a new pull request's."""
    if activity.failed:
        error = activity.error or first_line(activity.output)
        return one_line(re.sub(_FOLDERS_OF_A_PLACE, "", error), ERROR_BYTES)
    last_line = activity.result.text[-_ADDRESS_BYTES:].rstrip().rpartition("\n")[2] if activity.result else ""
    return last_line if re.fullmatch(r"https?://[!-~]+", last_line) else ""


def _description(activity: Activity) -> str:
    if activity.is_edit:
        names = ", ".join(map(file_name, tools.edited_paths(activity.call)))
        return one_line(f"edit {names or activity.call.name}", OUTLINE_BYTES)
    if activity.kind == "shell":
        after_cd = [part for part in activity.parts if part.words[0] != "cd"]
        return f"`{_outline(activity.work or after_cd or activity.parts)}`"
    if activity.kind == "read":
        return one_line(f"read {file_name(tools.argument(activity.call, tools.PATH))}", OUTLINE_BYTES)
    verb = {"search": "search", "agent": "delegate", "web": "look up"}.get(activity.kind, activity.call.name)
    return one_line(f"{verb} {tools.argument(activity.call, _STEP_ARGUMENTS)}", OUTLINE_BYTES)
