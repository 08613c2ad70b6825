"""The hosts, by name."""

from collections.abc import Sequence

from foldmem.core.hosts import host_named
from foldmem.hosts import claude_code, codex, gemini, opencode
from foldmem.hosts.config_edits import Host

HOSTS = {host.name: host for host in (claude_code.HOST, codex.HOST, gemini.HOST, opencode.HOST)}


def named(name: str) -> Host:
    return HOSTS[host_named(name)]


def chosen(names: Sequence[str]) -> list[Host]:
    """Those named, or else those on this machine."""
    return list(dict.fromkeys(map(named, names))) or [host for host in HOSTS.values() if host.is_present]
