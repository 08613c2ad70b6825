"""Splitting a shell script into its simple commands, without running it.

This is no full parser. `shlex` rejects unbalanced quotes and knows no here-documents, and agents write both.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from posixpath import join, normpath

from foldmem.activity.commands import Command, parse_command
from foldmem.activity.paths import is_absolute

# Of a longer script, the rest is not read.
MAX_CHARS = 20_000
MAX_COMMANDS = 100
DEFAULT_HEAD_LINES = 10
_REMEMBERED_SCRIPTS = 64  # An agent runs the same few commands again and again.

_SEPARATORS = ("&&", "||", ";", "&", "\n")
_HEREDOC = r"""(?m)<<-? ?(['"]?)(?P<end>\w+)\1(?P<rest_of_line>.*)\n(?P<body>(?:.*\n?)*?)(?:^[ \t]*(?P=end)\r?$|\Z)"""
_COMMENT = r"(?m)^[ \t]*#.*"
_WORD_OR_OPERATOR = (
    r"""(?s)(?:[A-Za-z./-]+|'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)|\d?>&\d|&>|[^\s;&|()])+|&&|\|\||[;&|\n]"""
)
_BACKGROUND_OR_IGNORED = r"(?:(?<!&)&|\|\| *(?:true|:))\Z"
_ECHOED_STATUS = r"""[;\n] *echo [^;&|\n]*\$\?["']?\Z"""


def split(script: str) -> list[Command]:
    """Return the simple commands of a script. Of a pipeline only the first counts, as the rest filter its output."""
    return list(_split(script[:MAX_CHARS]))


@lru_cache(maxsize=_REMEMBERED_SCRIPTS)
def _split(script: str) -> list[Command]:
    if "<<" in script:  # Most scripts have neither of these, and testing for them is quicker than a pattern.
        script = re.sub(_HEREDOC, r"<< \g<rest_of_line>", script)
    if "#" in script:
        script = re.sub(_COMMENT, "", script)
    script = script.replace("\\\n", " ")

    pipelines: list[list[str]] = [[]]
    for token in re.findall(_WORD_OR_OPERATOR, script):
        if token not in _SEPARATORS:
            pipelines[-1].append(token)
        elif pipelines[-1]:
            pipelines.append([])

    commands = []
    for tokens in pipelines[:MAX_COMMANDS]:
        if command := parse_command(tokens):
            commands.append(command)
    return commands


def changed_files(commands: Sequence[Command]) -> list[str]:
    """Return the files that these commands write, move or remove, each once."""
    paths = []
    for folder, command in _with_folders(commands):
        named = [command.written_file] if command.written_file else command.moved_or_removed
        paths += [_resolved(folder, path) for path in named]
    return list(dict.fromkeys(paths))


def read_files(commands: Sequence[Command]) -> list[str]:
    """Return the files that these commands name without changing them, each once."""
    paths = []
    for folder, command in _with_folders(commands):
        is_staging = command.words[0] == "git" and command.subcommand in ("add", "commit")
        if not (command.writes or command.is_housekeeping or command.moved_or_removed or is_staging):
            paths += [_resolved(folder, path) for path in command.named_files]
    return list(dict.fromkeys(paths))


def head_limit(command: Command) -> int | None:
    """Return how many lines of the command's output a `| head` lets through, or None if there is no such limit."""
    if "head" not in command.piped_to:
        return None
    number = re.search(r"head -(?:n ?)?(\d{1,9})", " ".join(command.piped_to))
    return int(number[1]) if number else DEFAULT_HEAD_LINES


def echoes_status(script: str) -> bool:
    """Say whether a script ends by printing an exit status, as with `; echo "exit: $?"`."""
    return "$?" in script and bool(re.search(_ECHOED_STATUS, script.rstrip()))


def here_documents(script: str) -> list[str]:
    """Return the text of each here-document in a script."""
    return [found["body"] for found in re.finditer(_HEREDOC, script[:MAX_CHARS])]


def hides_status(script: str) -> bool:
    """Say whether a script ends in `&` or `|| true`, so that its exit status says nothing."""
    script = script.rstrip()
    return script.endswith(("&", "true", ":")) and bool(re.search(_BACKGROUND_OR_IGNORED, script))


def _with_folders(commands: Sequence[Command]) -> Iterator[tuple[str, Command]]:
    """Yield each command but `cd`, with the folder that the script has gone to by then, or ""."""
    folder = ""
    for command in commands:
        if command.words[0] != "cd":
            yield folder, command
        elif command.words[-1] in ("cd", "-") or command.words[-1].strip('"').startswith("$(git "):
            folder = ""  # Back to where it was, or to the repository's root, which is the likeliest start.
        else:
            folder = _resolved(folder, command.words[-1].strip("'\""))


def _resolved(folder: str, path: str) -> str:
    if not folder or is_absolute(path):
        return path
    return normpath(join(folder, path))
