"""What tool calls and their results show of the work: files touched, commands run and errors met."""

import re
from collections.abc import Iterator

from foldmem.core.text import one_line
from foldmem.core.turns import ToolCall, Turn, strings

CHANGE_WEIGHT = 5  # A change to a file counts for as much as this many looks at it.

_SHELL_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "path", "filename", "filePath", "notebook_path")
_CHANGING = r"(?i)edit|write|patch|replace"
# Looking around, keeping lists and tidying up say little about what a span was for.
_ROUTINE = """
awk cat cd chmod cp echo export find grep head ls mkdir mv nl printf pwd rg rm sed sleep source tail touch wc
which bashoutput exitplanmode glob killshell list_directory todowrite update_plan write_stdin write_todos
"""
_PATH = r"(?<![\w/.\\~-])(?:[.~]{0,2}/)?(?:[\w.-]{1,60}/){0,12}[\w-]{1,60}\.[a-z]{1,5}(?![\w(/.-])"
_PATCHED = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)"
_ERROR = (
    r"(?m)^(?:E +)?(?:[\w.]+\.)?((?:[A-Z]\w*(?:Error|Exception)|(?:fatal|panic|error|ERROR)(?:\[\w+\])?): .+)"
    r"|^(?:\S+:\d+(?::\d+)?: )(error.+)|^(FAILED \w.+)"
)
_NOT_RUN = ("<tool_use_error>", "The user doesn't want")  # A host's words for a call that was malformed or declined.


def files(call: ToolCall) -> Iterator[str]:
    """Each as often as it counts."""
    named = [_argument(call, _PATH_KEYS)]
    if "patch" in call.name:
        named += [path for text in strings(call.input) for path in re.findall(_PATCHED, text)]
    for path in filter(None, named):
        yield from [one_line(path, 120)] * (CHANGE_WEIGHT if re.search(_CHANGING, call.name) else 1)
    for path in dict.fromkeys(re.findall(_PATH, _command_line(call))):
        if "/" in path or len(path.rpartition(".")[2]) <= 2 or path.endswith(("json", "toml", "yaml", "yml", "txt")):
            yield path.removeprefix("./")


def commands(call: ToolCall) -> Iterator[str]:
    """Another tool than a shell is named, unless its files speak for it."""
    line, routine = _command_line(call), _ROUTINE.split()
    if not (line or any(files(call)) or call.name.lower() in routine):
        yield one_line(call.name, 60)
    unquoted = re.sub(r"""\$\([^()]*\)|'[^']*'|"[^"]*"|["'].*""", "…", line)
    for command in re.split(r"&&|;", re.sub(r"\d?>&\d", "", unquoted)):
        words = [word for word in command.partition("|")[0].strip("() ").split() if "=" not in word]
        if words and words[0] not in routine and re.match(r"[\w./]", words[0]):
            yield one_line(" ".join(words), 60)


def errors(result: Turn) -> list[str]:
    if result.text.startswith(_NOT_RUN):
        return []
    found = sorted({one_line("".join(groups), 110) for groups in re.findall(_ERROR, result.text[-3000:])})
    if found or not result.message.is_error:
        return found
    return [one_line(re.sub(r"^Exit code \d+\s+(?=\S)", "", result.text[:1000]), 110)]


def _argument(call: ToolCall, keys: tuple[str, ...]) -> str:
    value = next((call.input[key] for key in keys if key in call.input), "") if isinstance(call.input, dict) else ""
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _command_line(call: ToolCall) -> str:
    """The first line only: the rest is usually a script or a file's new content."""
    return _argument(call, _SHELL_KEYS).lstrip()[:400].partition("\n")[0]
