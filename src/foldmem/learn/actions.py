"""Tool calls paired with their results, and what each did: ran a check, edited a file, failed."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from foldmem.core.frames import without_frames
from foldmem.core.turns import ToolCall, Turn
from foldmem.learn import shell

_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "path", "filename", "filePath", "notebook_path")
_EDITING = r"(?i)edit|patch|replace|(?<!todo)(?<!todo_)write(?!_todos|_stdin)|create_file"
_STATUS = r"(?im)^\W{0,2}(?:returncode|exit[ _]?(?:code|status)|process exited with code)\W{1,3}?(-?\d+)"
# A pipe or a script that catches its own errors exits with 0 all the same.
_TROUBLE = (
    r"(?m)^(?:Traceback \(most recent|FAIL(?:ED|URE)?\b|npm (?:ERR!|error) |error(?:\[E\d+\])?: )"
    r"|\b[1-9]\d* (?:failed|failing)\b|: command not found$"
)
_REFUSED = r"(?i)user (?:doesn't want|declined|rejected|denied)|user's (?:approval|settings|blocklist)|by (?:the )?user"


class Action:
    def __init__(self, asked: Turn, answer: Turn, call: ToolCall) -> None:
        self.asked, self.answer, self.call = asked, answer, call
        self.command = "" if re.search(_EDITING, call.name) else argument(call, _COMMAND_KEYS)
        self.parts = shell.parts(self.command)

    @cached_property
    def output(self) -> str:
        """Its two ends, without colours."""
        text = self.answer.text
        text = text if len(text) < 20_000 else f"{text[:5_000]}\n{text[-15_000:]}"
        return re.sub(r"\x1b\[[\d;]*\w|\r", "", without_frames(text))

    @cached_property
    def failed(self) -> bool:
        status = re.search(_STATUS, f"{self.answer.text[:100]}\n{self.answer.text[-100:]}") if self.command else None
        if self.answer.message.is_error or (status and int(status[1])):
            return True
        return bool(self.work and re.search(_TROUBLE, self.output))

    @cached_property
    def work(self) -> list[shell.Part]:
        """The parts of its command that neither look around nor write a file."""
        return [part for part in self.parts if not (part.only_looks or part.written)]

    @cached_property
    def checks(self) -> list[str]:
        """The names of the tests, linters and builds that it ran."""
        return [part.check for part in self.work if part.check]

    @cached_property
    def edited(self) -> list[str]:
        if self.command:
            return [path for part in self.parts if (path := part.written)]
        is_edit = re.search(_EDITING, self.call.name) and not self.failed
        return [argument(self.call, _PATH_KEYS) or self.call.name] if is_edit else []


def actions(turns: Iterable[Turn]) -> Iterator[Action]:
    """In the order of their results. A call that was refused, erased or never answered did nothing."""
    waiting: dict[str, tuple[Turn, ToolCall]] = {}
    for turn in turns:
        waiting |= {call.id: (turn, call) for call in turn.tool_calls}
        if turn.role != "tool" or not (found := waiting.pop(turn.tool_call_id or next(reversed(waiting), ""), None)):
            continue
        asked, call = found
        if not (asked.removal or turn.removal or (turn.message.is_error and re.search(_REFUSED, turn.text[:100]))):
            yield Action(asked, turn, call)


def argument(call: ToolCall, keys: tuple[str, ...]) -> str:
    value = next((call.input[key] for key in keys if key in call.input), "") if isinstance(call.input, dict) else ""
    match value:
        case [_, "-c" | "-lc", str(script)]:
            return script
        case list():
            return " ".join(map(str, value))
    return str(value or "")
