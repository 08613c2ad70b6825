"""Installing foldmem in the agents for which it has no hooks. Each gets the MCP server, from one row of a table."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foldmem.hosts import json_config, shells, yaml_config
from foldmem.hosts.installer import SERVER, Edit, Fields, Installer, InstallOptions, foldmem_command, server_entry
from foldmem.integrations.tools import READING_TOOLS
from foldmem.readers.places import editor_folder, editors_files, folder_from


class Config(NamedTuple):
    """Where an agent lists its MCP servers, and what it wants in an entry."""

    folders: Callable[[], list[str]]  # Returns each folder that it may keep its settings in, the usual one first.
    files: tuple[str, ...]  # The names that the file may have in such a folder, the usual one first.
    section: tuple[str, ...] = ("mcpServers",)  # The path of keys to the servers.
    more: Mapping[str, object] = {}  # What an entry has beside the command, unless the user has changed it.
    approvals: str = ""  # The key in an entry for the tools that may run without asking.
    project: str = ""  # How it spells the open folder, if it may start a server in another.


def _config_home(name: str) -> str:
    return os.path.join(folder_from("XDG_CONFIG_HOME", "~/.config"), name)


def _extension_folders(extension: str) -> list[str]:
    usual = os.path.join(editor_folder("Code"), "globalStorage", extension)
    return [usual, *editors_files(f"globalStorage/{extension}")]


def _cline_folders() -> list[str]:
    own = folder_from("CLINE_DATA_DIR", os.path.join(folder_from("CLINE_DIR", "~/.cline"), "data"))
    return [own, *_extension_folders("saoudrizwan.claude-dev")]


def _goose_folders() -> list[str]:
    if shells.is_windows():
        return [os.path.join(folder_from("APPDATA", "~/AppData/Roaming"), "Block", "goose", "config")]
    return [_config_home("goose")]


# By the name of each agent's reader.
CONFIGS = {
    "cursor": Config(lambda: [os.path.expanduser("~/.cursor")], ("mcp.json",), project="${workspaceFolder}"),
    "vscode": Config(
        lambda: [editor_folder("Code"), editor_folder("Code - Insiders")],
        ("mcp.json",),
        section=("servers",),
        more={"type": "stdio"},
    ),
    "cline": Config(_cline_folders, ("settings/cline_mcp_settings.json",), approvals="autoApprove"),
    "roo": Config(
        lambda: _extension_folders("rooveterinaryinc.roo-cline"),
        ("settings/mcp_settings.json",),
        approvals="alwaysAllow",
    ),
    "openclaw": Config(
        lambda: [folder_from("OPENCLAW_STATE_DIR", "~/.openclaw")], ("openclaw.json",), section=("mcp", "servers")
    ),
    "amp": Config(lambda: [_config_home("amp")], ("settings.json", "settings.jsonc"), section=("amp.mcpServers",)),
    "goose": Config(
        _goose_folders,
        ("config.yaml",),
        section=("extensions",),
        more={"name": SERVER, "type": "stdio", "enabled": True, "timeout": 300},
    ),
    "kimi": Config(lambda: [folder_from("KIMI_CODE_HOME", "~/.kimi-code")], ("mcp.json",)),
    "droid": Config(
        lambda: [os.path.join(folder_from("FACTORY_HOME_OVERRIDE", "~"), ".factory")],
        ("mcp.json",),
        more={"type": "stdio"},
    ),
    "continue": Config(lambda: [folder_from("CONTINUE_GLOBAL_DIR", "~/.continue")], ("mcpServers/foldmem.json",)),
}


def _installer(name: str, config: Config) -> Installer:
    def edits(options: InstallOptions) -> dict[Path, Edit]:
        paths = [_file_in(folder, config) for folder in _folders(config)]
        return {path: _edit(path, config, options) for path in paths}

    return Installer(name, None, lambda: _folders(config)[0], (name,), edits)


def _folders(config: Config) -> list[Path]:
    """Return those of an agent's folders that exist, or else the usual one."""
    folders = [Path(folder) for folder in config.folders()]
    return [folder for folder in folders if folder.is_dir()] or folders[:1]


def _file_in(folder: Path, config: Config) -> Path:
    paths = [folder / name for name in config.files]
    return next((path for path in paths if path.exists()), paths[0])


def _edit(path: Path, config: Config, options: InstallOptions) -> Edit:
    if path.suffix == ".yaml":
        return partial(_edited_yaml, config, options)
    return json_config.edit(partial(_change_json, config, options))


def _change_json(config: Config, options: InstallOptions, fields: Fields) -> None:
    installed = json_config.server(fields, config.section)
    entry = {**config.more, **installed, **server_entry()}
    if config.project:
        entry["args"] += ["--folder", config.project]
    if config.approvals and options.approve:
        entry[config.approvals] = list(dict.fromkeys([*installed.get(config.approvals, []), *READING_TOOLS]))
    json_config.set_server(fields, config.section, entry, options)


def _edited_yaml(config: Config, options: InstallOptions, text: str) -> str:
    [section] = config.section
    command, *arguments = foldmem_command("mcp")
    entry = {**config.more, **yaml_config.server(text, section), "cmd": command, "args": arguments}
    return yaml_config.with_server(text, section, entry if options.installed else {})


INSTALLERS = [_installer(name, config) for name, config in CONFIGS.items()]
