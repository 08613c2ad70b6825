"""Installing foldmem in opencode 1 and 2. A small JavaScript plugin passes its events to our hook."""

import os
from pathlib import Path

from foldmem.hosts import json_config
from foldmem.hosts.installer import Edit, Fields, Installer, InstallOptions, foldmem_command, plugin_source, whole_file

NAME = "opencode"


def home() -> Path:
    """Return the folder of opencode's config."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return Path(config_home, "opencode").expanduser().absolute()


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove our server in opencode's config, and our plugin.

    There is nothing to approve, because opencode allows MCP tools unless it is told otherwise.
    """

    def change_config(fields: Fields) -> None:
        json_config.set_server(fields, ["mcp"], {"type": "local", "command": foldmem_command("mcp")}, options)

    by_path = dict.fromkeys(_configs_to_edit(options), json_config.edit(change_config))
    by_path[home() / "plugins" / "foldmem.js"] = whole_file(plugin_source(NAME), options)
    return by_path


def _configs_to_edit(options: InstallOptions) -> list[Path]:
    """Return one config file to install in, or all of them to uninstall from."""
    candidates = [home() / "opencode.jsonc", home() / "opencode.json"]
    existing = [path for path in candidates if path.exists()]
    if not existing:
        return [home() / "opencode.json"]
    if options.installed:
        return existing[:1]
    return existing


HOST = Installer(
    name=NAME,
    program="opencode",
    home=home,
    readers=(NAME,),
    edits=edits,
    project_skills=".opencode/skills",
    plugins="plugins",
)
