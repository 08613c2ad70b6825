"""Writing a hook's command for the shell that runs it.

The command succeeds even if foldmem is gone, since a hook that fails blocks the user's prompts.
"""

import os
import re
import shlex
from collections.abc import Sequence

_PLAIN_WORD = r"-{0,2}[A-Za-z][A-Za-z-]*"
_SINGLE_QUOTE = "['\u2018-\u201b]"  # PowerShell takes the curly ones for quotes too.


def is_windows() -> bool:
    """Return whether this is Windows, where most hosts run their hooks in PowerShell."""
    return os.name == "nt"


def for_sh(words: Sequence[str]) -> str:
    """Return the command for a POSIX shell, which on Windows is Git Bash."""
    if is_windows():
        words = [word.replace("\\", "/") for word in words]
    return f"{shlex.join(words)} 2>/dev/null || exit 0"


def for_powershell(words: Sequence[str]) -> str:
    """Return the command for PowerShell 5.1 or later. It has no double quotes, which `-Command` may drop."""
    line = " ".join(map(_quoted_for_powershell, words))
    return f"try {{ & {line} }} catch {{}}; exit 0"


def _quoted_for_powershell(word: str) -> str:
    if re.fullmatch(_PLAIN_WORD, word):
        return word
    escaped = re.sub(_SINGLE_QUOTE, r"\g<0>\g<0>", word)
    return f"'{escaped}'"
