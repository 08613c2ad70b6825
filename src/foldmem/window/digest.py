"""What a span of turns was about, extracted without a model. Digests of neighbours merge into one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from foldmem.core.frames import without_frames
from foldmem.core.text import one_line
from foldmem.core.times import minute
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import ToolCall, Turn

MOST_ASKS = 48
MOST_OF_A_KIND = 12
OPENING_LINES = 3

_SHELL_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "path", "filename", "filePath", "notebook_path")
# Looking around and tidying up say little about what a span was for.
_ROUTINE = (
    "awk cat cd chmod cp echo export find grep head ls mkdir mv nl printf pwd rg rm sed sleep tail touch wc which"
)
_PATH = r"(?<![\w/.\\~-])(?:[.~]{0,2}/)?(?:[\w.-]{1,60}/){0,12}[\w-]{1,60}\.[a-z]{1,5}(?![\w(/.-])"
_ERROR = (
    r"(?m)^(?:E +)?(?:[\w.]+\.)?((?:[A-Z]\w*(?:Error|Exception)|(?:fatal|panic|error|ERROR)(?:\[\w+\])?): .+)"
    r"|^(?:\S+:\d+(?::\d+)?: )(error.+)|^(FAILED \w.+)"
)


class Digest(NamedTuple):
    began: str
    finished: str
    tokens: int
    requests: int
    asks: list[list[str]]  # The opening lines of each distinct request.
    files: dict[str, int]
    commands: dict[str, int]
    errors: dict[str, int]
    ending: str


def digest_of(turns: Sequence[Turn]) -> Digest:
    present = [turn for turn in turns if not turn.removal]
    calls = [call for turn in present for call in turn.tool_calls]
    asks = [lines for turn in present if turn.role == "user" and (lines := _opening(turn))]
    replies = (turn.text for turn in reversed(present) if turn.role == "assistant" and turn.text.strip())
    return Digest(
        minute(turns[0].at),
        minute(turns[-1].at),
        sum(message_tokens(turn.message) for turn in turns),
        len(asks),
        _thinned(asks),
        _most(Counter(path for call in calls for path in _files(call))),
        _most(Counter(command for call in calls for command in _commands(call))),
        _most(Counter(error for turn in present if turn.role == "tool" for error in _errors(turn))),
        one_line(next(replies, ""), 200),
    )


def merged(digests: Sequence[Digest]) -> Digest:
    def summed(counts: list[dict[str, int]]) -> dict[str, int]:
        return _most(sum(map(Counter, counts), Counter[str]()))

    return Digest(
        digests[0].began,
        digests[-1].finished,
        sum(digest.tokens for digest in digests),
        sum(digest.requests for digest in digests),
        _thinned([ask for digest in digests for ask in digest.asks]),
        summed([digest.files for digest in digests]),
        summed([digest.commands for digest in digests]),
        summed([digest.errors for digest in digests]),
        next((digest.ending for digest in reversed(digests) if digest.ending), ""),
    )


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions among `count`, evenly spaced from the first."""
    return sorted({index * count // most for index in range(most)}) if count else []


def _thinned(asks: list[list[str]]) -> list[list[str]]:
    distinct = list(dict.fromkeys(map(tuple, asks)))
    return [list(distinct[index]) for index in spread(len(distinct), MOST_ASKS)]


def _most(counts: Counter[str]) -> dict[str, int]:
    return dict(counts.most_common(MOST_OF_A_KIND))


def _opening(turn: Turn) -> list[str]:
    lines = (line.lstrip(" \t#>*").rstrip(" \t*") for line in without_frames(turn.text)[:2000].splitlines())
    worded = (line for line in lines if re.search(r"\w", line) and not re.fullmatch(r"</?[\w -]+>|```\w*", line))
    opening = [one_line(line, 160) for line in islice(worded, OPENING_LINES)]
    return [one_line(f"{turn.speaker}: {opening[0]}", 160), *opening[1:]] if opening and turn.speaker else opening


def _argument(call: ToolCall, keys: tuple[str, ...]) -> str:
    value = next((call.input[key] for key in keys if key in call.input), "") if isinstance(call.input, dict) else ""
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _command_line(call: ToolCall) -> str:
    """The first line only: the rest is usually a script or a file's new content."""
    return _argument(call, _SHELL_KEYS).lstrip()[:400].partition("\n")[0]


def _files(call: ToolCall) -> Iterator[str]:
    if path := _argument(call, _PATH_KEYS):
        yield one_line(path, 120)
    for path in dict.fromkeys(re.findall(_PATH, _command_line(call))):
        if "/" in path or len(path.rpartition(".")[2]) <= 2 or path.endswith(("json", "toml", "yaml", "yml", "txt")):
            yield path.removeprefix("./")


def _commands(call: ToolCall) -> Iterator[str]:
    if not (line := _command_line(call)):
        yield one_line(call.name, 60)
    for command in re.split(r"&&|;", re.sub(r"""'[^']*'|"[^"]*"|["'].*""", "…", line)):
        words = [word for word in command.partition("|")[0].split() if "=" not in word]
        if words and words[0] not in _ROUTINE.split() and re.match(r"[\w./]", words[0]):
            yield one_line(" ".join(words), 60)


def _errors(turn: Turn) -> list[str]:
    found = sorted({one_line("".join(groups), 110) for groups in re.findall(_ERROR, turn.text[-3000:])})
    return [one_line(turn.text, 110)] if turn.message.is_error and not found else found
