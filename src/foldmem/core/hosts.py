"""The names of the hosts."""

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

HOSTS = ("claude-code", "codex", "gemini", "opencode")


def host_named(name: str) -> str:
    """As people write it, such as Claude or gemini-cli."""
    for host in HOSTS:
        if name.lower().removesuffix("-cli") in (host, host.partition("-")[0]):
            return host
    raise BadInput(f"{quoted(name)} is not a host. Use one of: {', '.join(HOSTS)}.")
