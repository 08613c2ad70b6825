"""Taking what is private out of one of a workspace's files, so that it still works."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from foldmem.builder.privacy import scrubbed

_SAVED_BY_GEMINI = r"(?ms)^## Gemini Added Memories\b.*?(?=^#{1,2} |\Z)"
_TRUSTED_BY_CODEX = r"(?ms)^\[(?:projects|hooks\.state)\..*?(?=^\[|\Z)"
_EXPANDED = (".mcp.json", "settings.json", "gemini-extension.json")  # The hosts put variables' values in these.
_REDACTED_VARIABLE = r"""(\b([A-Z][A-Z0-9_]+)["']? *(?::[-=]|[:=]) *["']?)\[redacted:\w+\]"""
_MARKED = "\0(\\w+)\0"  # A variable of ours, until it is known how to write it. No text holds a NUL.


def private_parts(name: str, text: str) -> Iterator[tuple[int, str]]:
    """The line at which each section begins that `cleaned` drops, and what it is."""
    pattern, what = _section(name)
    return ((text.count("\n", 0, found.start()) + 1, what) for found in re.finditer(pattern, text))


def cleaned(name: str, text: str, workspace: Path) -> str:
    """Where variables are expanded, one takes the place of what is removed."""
    is_script = name.endswith((".sh", ".bash", ".zsh")) or bool(re.match(r"#!.*sh\b", text))
    text = re.sub(rf"(?<![\w/]){re.escape(str(workspace))}(?![\w.-])", ".", re.sub(_section(name)[0], "", text))
    if not is_script and PurePosixPath(name).name not in _EXPANDED:
        return scrubbed(text, file=name)
    text = re.sub(_REDACTED_VARIABLE, "\\1\0\\2\0", scrubbed(text, "\0HOME\0", name))
    if is_script:
        text = re.sub(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'""", _requoted, text)
    return re.sub(_MARKED, r"${\1}", text)


def _section(name: str) -> tuple[str, str]:
    is_codex = name in ("config.toml", ".codex/config.toml")
    return (_TRUSTED_BY_CODEX, "one person's settings") if is_codex else (_SAVED_BY_GEMINI, "private memory")


def _requoted(string: re.Match[str]) -> str:
    """A shell expands nothing between single quotes."""
    if string[0][0] == '"' or "\0" not in string[0]:
        return string[0]
    return re.sub(_MARKED, "'\"${\\1}\"'", string[0]).replace("''", "")
