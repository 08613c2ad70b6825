"""The installer of each host, by the host's name. Those with hooks come first."""

from collections.abc import Sequence

from foldmem.core.hosts import match_host, not_a_host
from foldmem.hosts import claude_code, codex, copilot, gemini, mcp_only, opencode, pi, qwen
from foldmem.hosts.installer import Installer

_WITH_HOOKS = (claude_code.HOST, codex.HOST, gemini.HOST, opencode.HOST, qwen.HOST, copilot.HOST, pi.HOST)
INSTALLERS = {host.name: host for host in (*_WITH_HOOKS, *mcp_only.INSTALLERS)}


def chosen(names: Sequence[str]) -> list[Installer]:
    """Return the hosts with these names, each once. With no names, return those that are on this machine."""
    if not names:
        return [host for host in INSTALLERS.values() if host.is_present]
    return [INSTALLERS[name] for name in dict.fromkeys(map(_named, names))]


def _named(spelling: str) -> str:
    name = match_host(spelling, list(INSTALLERS))
    if not name:
        raise not_a_host(spelling, list(INSTALLERS))
    return name
