"""Splitting a shell script into its simple commands, without running it.

This is no full parser. `shlex` rejects unbalanced quotes and knows no here-documents, and agents write both.
"""

import re

from foldmem.activity.commands import Command, parse_command

# Of a longer script, the rest is not read.
MAX_CHARS = 20_000
MAX_COMMANDS = 100

_SEPARATORS = ("&&", "||", ";", "&", "\n")
_HEREDOC = r"""(?m)<<-? ?(['"]?)(?P<end>\w+)\1(?P<rest_of_line>.*)\n(?P<body>(?:.*\n?)*?)(?:^[ \t]*(?P=end)\r?$|\Z)"""
_COMMENT = r"(?m)^[ \t]*#.*"
_WORD_OR_OPERATOR = (
    r"""(?s)(?:[A-Za-z./-]+|'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)|\d?>&\d|&>|[^\s;&|()])+|&&|\|\||[;&|\n]"""
)
_BACKGROUND_OR_IGNORED = r"(?:(?<!&)&|\|\| *(?:true|:))\Z"


def split(script: str) -> list[Command]:
    """Return the simple commands of a script. Of a pipeline only the first counts, as the rest filter its output."""
    script = script[:MAX_CHARS]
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
        if "|" in tokens:
            tokens = tokens[: tokens.index("|")]
        if command := parse_command(tokens):
            commands.append(command)
    return commands


def here_documents(script: str) -> list[str]:
    """Return the text of each here-document in a script."""
    return [found["body"] for found in re.finditer(_HEREDOC, script[:MAX_CHARS])]


def hides_status(script: str) -> bool:
    """Say whether a script ends in `&` or `|| true`, so that its exit status says nothing."""
    script = script.rstrip()
    return script.endswith(("&", "true", ":")) and bool(re.search(_BACKGROUND_OR_IGNORED, script))
