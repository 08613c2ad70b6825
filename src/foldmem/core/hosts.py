"""The names of the hosts, which are the agents that foldmem has hooks for, and the ways that people spell them."""

from collections.abc import Sequence

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

HOSTS = ("claude-code", "codex", "gemini", "opencode", "qwen", "copilot", "pi")


def match_host(spelling: str, names: Sequence[str]) -> str | None:
    """Return the name that is spelled, in any case, whole or as its first word, with or without "-cli" or "-code"."""
    wanted = spelling.lower()
    if wanted in names:
        return wanted
    for name in names:
        first_word = name.partition("-")[0]
        if wanted.removesuffix("-cli").removesuffix("-code") in (name, first_word):
            return name
    return None


def not_a_host(spelling: str, names: Sequence[str]) -> BadInput:
    """Return the error for a spelling that matches none of these names."""
    return BadInput(f"{quoted(spelling)} is not a host. Use one of: {', '.join(names)}.")
