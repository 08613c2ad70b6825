"""Take what is private out of one file of a workspace, in a way that leaves the file working."""

import re
from pathlib import Path, PurePosixPath

from foldmem.builder.documents import line_at
from foldmem.builder.privacy import Finding, scrub

# Each runs from its heading to the next.
_GEMINI_MEMORIES = r"(?ms)^## Gemini Added Memories\b.*?(?=^#{1,2} |\Z)"
_CODEX_TRUST_TABLES = r"(?ms)^\[(?:projects|hooks\.state)\..*?(?=^\[|\Z)"

_FILES_WITH_VARIABLES = (".mcp.json", "settings.json", "gemini-extension.json")  # Hosts expand ${NAME} in these.

# API_KEY="[redacted:secret]", "API_KEY": "[redacted:secret]", ${API_KEY:-[redacted:secret]}
_REDACTED_VARIABLE = r"""(?x)
    (?P<assignment> \b (?P<name>[A-Z][A-Z0-9_]+) ["']? [ ]* (?: :[-=] | [:=] ) [ ]* ["']? )
    \[redacted:\w+\]"""

# Until it is known how to quote a variable that we put in, its name stands between NULs, which no text holds.
_PENDING_VARIABLE = "\0(\\w+)\0"
_SHELL_STRING = r"""(?x) " (?: \\. | [^"\\\n] )* " | ' [^'\n]* '"""


def private_sections(name: str, text: str) -> list[Finding]:
    """Return the first line, and the kind, of each whole section that `clean_text` drops from this file."""
    pattern, what = _private_section(name)
    return [Finding(line_at(text, section.start()), what) for section in re.finditer(pattern, text)]


def clean_text(name: str, text: str, workspace: Path) -> str:
    """Return the file's text without private sections, secrets, home paths and the workspace's own path.

    In a file whose variables are expanded, a variable such as `${HOME}` takes the place of what is removed.
    """
    is_script = name.endswith((".sh", ".bash", ".zsh")) or re.match(r"#!.*sh\b", text) is not None
    section_pattern, _ = _private_section(name)
    text = re.sub(section_pattern, "", text)
    text = re.sub(rf"(?<![\w/]){re.escape(str(workspace))}(?![\w.-])", ".", text)
    if not is_script and PurePosixPath(name).name not in _FILES_WITH_VARIABLES:
        return scrub(text, file=name)

    text = scrub(text, home=_pending("HOME"), file=name)
    text = re.sub(_REDACTED_VARIABLE, lambda match: match["assignment"] + _pending(match["name"]), text)
    if is_script:
        text = re.sub(_SHELL_STRING, _lift_variables_out_of_single_quotes, text)
    return re.sub(_PENDING_VARIABLE, r"${\1}", text)


def _private_section(name: str) -> tuple[str, str]:
    """Return the pattern of the sections that a host adds to this file for one person, and what to call them."""
    if name in ("config.toml", ".codex/config.toml"):
        return _CODEX_TRUST_TABLES, "one person's settings"
    return _GEMINI_MEMORIES, "private memory"


def _pending(variable: str) -> str:
    return f"\0{variable}\0"


def _lift_variables_out_of_single_quotes(match: re.Match[str]) -> str:
    """Close the quotes around each pending variable, since a shell expands nothing between single quotes."""
    string = match[0]
    if string.startswith('"') or "\0" not in string:
        return string
    string = re.sub(_PENDING_VARIABLE, "'\"${\\1}\"'", string)
    return string.replace("''", "")
