"""Installing the mod and the plugin that fold inside a host, and saying whether a host folds."""

import json
from pathlib import Path

from foldmem.core.times import format_minute
from foldmem.hosts.installer import Edit, Installer, InstallOptions, plugin_source, script_source
from foldmem.machine import hook_log

NAME = "foldmem-fold"

_MANIFEST = {
    "name": NAME,
    "version": "1.0.0",
    "description": "Folds old turns when the context is full, in place of a summary that would lose them.",
    "author": {"name": "foldmem"},
}
_THROUGH_PROXY = ("codex",)


def edits(host: Installer, options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove the files with which a host folds. Once added, they are kept up to date."""
    is_wanted = options.installed and (options.fold or is_installed(host))

    def edit_to(text: str) -> Edit:
        return lambda _: text if is_wanted else ""

    return {path: edit_to(text) for path, text in _files(host).items()}


def is_installed(host: Installer) -> bool:
    """Return whether any of the files with which a host folds is there."""
    return any(path.exists() for path in _files(host))


def describe(host: Installer) -> str:
    """Return whether a host folds, how to make it if it does not, and when it last did."""
    if is_installed(host):
        state = "on"
    elif _files(host):
        state = f"off. To turn it on: foldmem install {host.name} --fold"
    elif host.name in _THROUGH_PROXY:
        state = f"only when it is started with: foldmem wrap {host.name}"
    elif not host.has_hooks:
        return "not possible in this host"
    else:
        return "not possible in this host. After a compaction, hooks give it a map"
    last = hook_log.last(host.name, "fold")
    if last:
        return f"{state}; last folded {format_minute(last.at)}, {last.text}"
    return f"{state}; it has not folded yet" if state == "on" else state


def _files(host: Installer) -> dict[Path, str]:
    if host.name == "claude-code":  # It loads a plugin that is among its skills with no further step.
        folder = host.skills() / NAME
        return {
            folder / ".claude-plugin" / "plugin.json": json.dumps(_MANIFEST, indent=2) + "\n",
            folder / "hooks" / "hooks.json": json.dumps({"modules": ["./fold.js"]}) + "\n",
            folder / "hooks" / "fold.js": script_source([f"{host.name}-fold"], host.name, fold=True),
        }
    if host.plugins:
        return {host.home() / host.plugins / f"{NAME}.js": plugin_source(host.name, fold=True)}
    return {}
