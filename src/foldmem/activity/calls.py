"""What a tool call did, as one value for every host: files read and changed, command, outcome and error."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

from foldmem.activity import errors, results, shell, tools
from foldmem.activity.commands import Command
from foldmem.activity.commits import Commit, commits_in
from foldmem.activity.paths import has_extension
from foldmem.core.turns import Message, ToolCall, Turn

CallOutcome = Literal["passed", "failed", "refused", "interrupted", "unknown"]

_UNRECORDED_CALL = ToolCall(id="", name="", input={})  # Stands for the call of a result that has none in the log.
_PLAIN_KINDS = ("read", "edit", "search", "bookkeeping")  # Only the host's mark says that one of these failed.
_SEARCHES = ("grep", "egrep", "rg", "ag", "diff")  # For these, an exit status of 1 is an answer.


class Activity:
    """What one tool call did, judged from the call and its result. `result` is None if there is none yet.

    Most callers want `files_read`, `files_changed`, `command`, `outcome` and `error`.
    """

    def __init__(self, call: ToolCall, result: Message | None) -> None:
        self.call = call
        self.result = result
        self.kind = tools.kind_of(call)
        self.command = ""  # The shell script, exactly as it was given.
        self.parts: list[Command] = []  # The simple commands in that script.
        self.work: list[Command] = []  # Those that neither look around nor just write a file.
        if self.kind == "shell":
            self.command = tools.argument(call, tools.COMMAND)
            self.parts = shell.split(self.command)
            self.work = [part for part in self.parts if not (part.only_looks or part.writes)]
        self.outcome = self._outcome()

    @property
    def failed(self) -> bool:
        """Whether the outcome is "failed"."""
        return self.outcome == "failed"

    @property
    def never_ran(self) -> bool:
        """Whether the call was refused, or the host could not carry it out, as with a malformed one."""
        if self.result is None:
            return False
        return self.outcome == "refused" or results.is_tool_use_error(self.result)

    @cached_property
    def output(self) -> str:
        """The result's text, without colours or the host's wrapping. Of a long one, only its two ends."""
        if self.result is None:
            return ""
        return results.output(self.result)

    @property
    def error(self) -> str:
        """The one line of output that says what went wrong. It is "" if the call did not fail, or no line says."""
        if not self.failed:
            return ""
        return errors.error_in(self.output)

    @property
    def is_edit(self) -> bool:
        """Whether the call is to a tool that edits files, or runs Codex's `apply_patch` in a shell."""
        if "apply_patch" in self.command:
            return any(part.words[0] == "apply_patch" for part in self.parts)
        return self.kind == "edit"

    @property
    def files_changed(self) -> list[str]:
        """The files that the call wrote, edited, moved or deleted, as far as its arguments show.

        They are spelled as they are there, but a script's `cd` is put in front of the relative paths after it.
        """
        if self.never_ran:
            return []
        if self.is_edit:
            return tools.edited_paths(self.call) if self.outcome in ("passed", "unknown") else []
        # A longer script that fails may well have changed its files first.
        if self.failed and sum(part.words[0] != "cd" for part in self.parts) == 1:
            return []
        return shell.changed_files(self.parts)

    @property
    def files_read(self) -> list[str]:
        """The files that the call read or searched, or that its command names without changing them."""
        if self.never_ran or self.kind == "edit":
            return []
        if self.kind == "shell":
            return shell.read_files(self.parts)
        path = tools.argument(self.call, tools.PATH)
        if not path or self.failed or (self.kind == "search" and not has_extension(path)):
            return []
        return [path]

    @property
    def checks(self) -> list[str]:
        """The names of the tests, linters and builds that the command ran, such as "pytest" or "npm test"."""
        return [part.check for part in self.work if part.check]

    @property
    def commits(self) -> list[Commit]:
        """The commits that the call really made, in order. A script that failed later on may still have made some."""
        if "git" not in self.command or self.result is None or self.never_ran:
            return []
        return commits_in(self.command, self.parts, self.output, passed=self.outcome == "passed")

    def _outcome(self) -> CallOutcome:
        """Judge how the call ended. Nobody knows that of a command that was left running or hid its status."""
        if self.result is None:
            return "unknown"
        if self.kind in _PLAIN_KINDS and not self.result.is_error:
            return "passed"
        if results.is_interrupted(self.result) or results.is_cancelled(self.result):
            return "interrupted"
        if results.is_refused(self.result):
            return "refused"
        if self._has_failed(self.result):
            return "failed"
        if self.command and (results.is_still_running(self.result) or shell.hides_status(self.command)):
            return "unknown"
        if self._is_verdict_cut_off():
            return "unknown"
        return "passed"

    def _has_failed(self, result: Message) -> bool:
        if result.is_error or (self.command and results.exit_status(result)):
            return not self._only_found_nothing(result)
        # Not every history has exit statuses, so the text counts too. But a file or a page that was only
        # looked at may quote any error.
        if self.kind == "other":
            is_quoting = tools.only_looks(self.call) or results.is_data(result)
            return not is_quoting and results.shows_failure(self.output)
        if all(part.is_query and not part.runs_inline_code for part in self.work):
            return False
        if shell.echoes_status(self.command):
            return results.ends_in_bad_status(self.output) or results.shows_failure(self.output)
        if self.checks and self._may_hide_failure() and results.shows_findings(self.output):
            return True
        return results.shows_failure(self.output)

    def _only_found_nothing(self, result: Message) -> bool:
        """Say whether the bad status is just that of a search with no match, or of a `diff` with a difference."""
        if self.work or not self.parts or self.parts[-1].words[0] not in _SEARCHES:
            return False
        return results.exit_status(result) == 1 and not errors.is_something_missing(errors.first_line(self.output))

    def _may_hide_failure(self) -> bool:
        """Say whether the exit status may be that of something after the work, such as `| tail` or `; echo done`."""
        return any(part.piped_to for part in self.work) or ";" in self.command or "||" in self.command

    def _is_verdict_cut_off(self) -> bool:
        """Say whether a check's output went through `head` or `grep`, and what is left may lack its verdict."""
        for part in self.work:
            if not (part.piped_to and part.check):
                continue
            limit = shell.head_limit(part)
            if limit is not None and self.output.count("\n") + 1 >= limit:
                return True
            if part.piped_to[0] in ("grep", "rg") and not results.shows_success(self.output):
                return True
        return False


class Action(Activity):
    """The activity of a call whose two turns are both in the log: `asked` made the call, and `answer` is its result."""

    def __init__(self, asked: Turn, call: ToolCall, answer: Turn) -> None:
        super().__init__(call, answer.message)
        self.asked = asked
        self.answer = answer

    @cached_property
    def edited(self) -> list[str]:
        """The files that it wrote or edited. If it does not say which, the tool's name stands for them."""
        if self.is_edit:
            return self.files_changed or ([] if self.failed else [self.call.name])
        written = [part.written_file for part in self.parts if part.written_file]
        if written and not self.never_ran:
            return written
        return [self.call.name] if any(part.writes for part in self.parts) else []


def activities(turns: Iterable[Turn]) -> Iterator[Activity]:
    """Yield the activity of each tool call in the turns, in the order of their results, and then of unanswered calls.

    A call with its result is an `Action`. A result that has no call is included too, as that of a nameless tool.
    A call that was erased or pruned is left out. One whose result was erased or pruned counts as unanswered.
    """
    waiting: dict[str, tuple[Turn, ToolCall]] = {}
    latest_calls: tuple[ToolCall, ...] = ()
    unanswered = []
    for turn in turns:
        for call in turn.tool_calls:
            if call.id in waiting:  # Some models use the same ids in every turn.
                unanswered.append(waiting.pop(call.id))
            waiting[call.id] = turn, call
        latest_calls = turn.tool_calls or latest_calls
        if turn.role != "tool":
            continue

        call_id = turn.tool_call_id or _first_waiting(latest_calls, waiting)
        if call_id not in waiting:
            if not turn.removal:
                yield Activity(_UNRECORDED_CALL, turn.message)
            continue
        asked, call = waiting.pop(call_id)
        if turn.removal:
            unanswered.append((asked, call))
        elif not asked.removal:
            yield Action(asked, call, turn)

    for asked, call in [*unanswered, *waiting.values()]:
        if not asked.removal:
            yield Activity(call, None)


def actions(turns: Iterable[Turn]) -> list[Action]:
    """Return the calls that were answered, and neither refused nor interrupted, in the order of their results."""
    carried_out = []
    for activity in activities(turns):
        if isinstance(activity, Action) and activity.outcome not in ("refused", "interrupted"):
            carried_out.append(activity)
    return carried_out


def _first_waiting(calls: Iterable[ToolCall], waiting: dict[str, tuple[Turn, ToolCall]]) -> str:
    """Return the id of the first of these calls that has no result yet, or "". Results without ids come in order."""
    for call in calls:
        if call.id in waiting:
            return call.id
    return ""
