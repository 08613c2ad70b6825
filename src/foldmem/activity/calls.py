"""Tool calls paired with their results, and what each did: ran a check, edited a file, failed."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from foldmem.activity import results, shell
from foldmem.core.turns import ToolCall, Turn, strings

_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "path", "filename", "filePath", "notebook_path")
_EDITING = r"(?i)edit|patch|replace|(?<!todo)(?<!todo_)write(?!_todos|_stdin)|create_file"
_PATCHED = r"(?m)^\*\*\* (?:Update|Add|Delete) File: (.*\S)"


class Action:
    def __init__(self, asked: Turn, answer: Turn, call: ToolCall) -> None:
        self.asked, self.answer, self.call = asked, answer, call
        self.command = "" if re.search(_EDITING, call.name) else argument(call, _COMMAND_KEYS)
        self.parts = shell.parts(self.command)

    @cached_property
    def output(self) -> str:
        return results.output(self.answer.message)

    @cached_property
    def failed(self) -> bool:
        if self.answer.message.is_error or (self.command and results.status(self.answer.message)):
            return True
        return bool(self.work) and results.shows_failure(self.output)

    @cached_property
    def is_judged(self) -> bool:
        """It was not left running, and its status was not thrown away."""
        is_hidden = re.search(r"(?:(?<!&)&|\|\| *(?:true|:))\s*\Z", self.command)
        return self.failed or not (is_hidden or results.is_unfinished(self.answer.message))

    @cached_property
    def only_moves(self) -> bool:
        return [part.words[0] for part in self.parts] == ["cd"]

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
        if not (re.search(_EDITING, self.call.name) or "apply_patch" in self.command):
            return [path for part in self.parts if (path := part.written)]
        patched = re.findall(_PATCHED, "\n".join(strings(self.call.input)))
        return [] if self.failed else patched or [argument(self.call, _PATH_KEYS) or self.call.name]


def actions(turns: Iterable[Turn]) -> Iterator[Action]:
    """In the order of their results. A call that was refused, erased or never answered did nothing."""
    waiting: dict[str, tuple[Turn, ToolCall]] = {}
    for turn in turns:
        waiting |= {call.id: (turn, call) for call in turn.tool_calls}
        if turn.role != "tool" or not (found := waiting.pop(turn.tool_call_id or next(reversed(waiting), ""), None)):
            continue
        asked, call = found
        if not (asked.removal or turn.removal or results.is_refusal(turn.message)):
            yield Action(asked, turn, call)


def argument(call: ToolCall, keys: tuple[str, ...]) -> str:
    value = next((call.input[key] for key in keys if key in call.input), "") if isinstance(call.input, dict) else ""
    match value:
        case [_, *_, "-c" | "-lc" | "-Command" | "/c", str(script)]:
            return script
        case list():
            return " ".join(map(str, value))
    return str(value or "")
