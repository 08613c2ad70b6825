"""The installer of each host, by the host's name."""

from collections.abc import Sequence

from foldmem.core.hosts import host_named
from foldmem.hosts import claude_code, codex, gemini, opencode
from foldmem.hosts.installer import Installer

INSTALLERS = {host.name: host for host in (claude_code.HOST, codex.HOST, gemini.HOST, opencode.HOST)}


def chosen(names: Sequence[str]) -> list[Installer]:
    """Return the hosts with these names, each once. With no names, return those that are on this machine."""
    if not names:
        return [host for host in INSTALLERS.values() if host.is_present]
    distinct_names = dict.fromkeys(host_named(name) for name in names)
    return [INSTALLERS[name] for name in distinct_names]
