"""Installing foldmem in opencode. A small JavaScript plugin passes its events to our hook."""

import json
import os
from pathlib import Path

from foldmem.hosts import json_config
from foldmem.hosts.config_edits import FILES, Edit, Fields, Host, Wish, foldmem_command, whole_file

NAME = "opencode"
COMMAND_PLACEHOLDER = '["foldmem", "hook", "opencode"]'  # In the plugin's source.


def home() -> Path:
    """Return the folder of opencode's config."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return Path(config_home, "opencode").expanduser().absolute()


def edits(wish: Wish) -> dict[Path, Edit]:
    """Return the edits that add or remove our server in opencode's config, and our plugin.

    There is nothing to approve, because opencode allows MCP tools unless it is told otherwise.
    """

    def change_config(fields: Fields) -> None:
        json_config.set_server(fields, "mcp", {"type": "local", "command": foldmem_command("mcp")}, wish)

    by_path = dict.fromkeys(_configs_to_edit(wish), json_config.edit(change_config))
    by_path[home() / "plugins" / "foldmem.js"] = whole_file(_plugin(), wish)
    return by_path


def _configs_to_edit(wish: Wish) -> list[Path]:
    """Return one config file to install in, or all of them to uninstall from."""
    candidates = [home() / "opencode.jsonc", home() / "opencode.json"]
    existing = [path for path in candidates if path.exists()]
    if not existing:
        return [home() / "opencode.json"]
    if wish.wired:
        return existing[:1]
    return existing


def _plugin() -> str:
    source = (FILES / "opencode.js").read_text("utf-8")
    return source.replace(COMMAND_PLACEHOLDER, json.dumps(foldmem_command("hook", NAME)))


HOST = Host(
    name=NAME,
    program="opencode",
    home=home,
    readers=(NAME,),
    edits=edits,
    project_skills=".opencode/skills",
)
