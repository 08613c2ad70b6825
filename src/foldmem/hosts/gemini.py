"""Installing foldmem in Gemini CLI."""

import json
from pathlib import Path

from foldmem.hosts import json_config
from foldmem.hosts.installer import (
    SERVER,
    Edit,
    Fields,
    Installer,
    InstallOptions,
    hook_command,
    server_entry,
    whole_file,
)
from foldmem.integrations.tools import READING_TOOLS
from foldmem.readers.gemini import reader
from foldmem.readers.lenient import mapping

NAME = "gemini"
# PreCompress is left out. It fires before nearly every request, and compacted messages stay in the transcript anyway.
TIMEOUT_MILLISECONDS = {"BeforeAgent": 10_000, "AfterTool": 5_000, "AfterAgent": 10_000, "SessionEnd": 10_000}
POLICY = f"""# Written by foldmem: its tools that only read may run without asking.
[[rule]]
mcpName = "{SERVER}"
toolName = {json.dumps(READING_TOOLS)}
decision = "allow"
priority = 100
"""


def home() -> Path:
    """Return the folder of Gemini's config."""
    return Path(reader.home())


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove our hooks and server in settings.json, and the policy that approves tools."""

    def change_settings(fields: Fields) -> None:
        start = {"command": hook_command(NAME)}
        json_config.set_hooks(fields, NAME, start, TIMEOUT_MILLISECONDS, "run_shell_command", options)
        json_config.set_server(fields, ["mcpServers"], server_entry(), options)

    by_path = {home() / "settings.json": json_config.edit(change_settings)}
    if options.approve or not options.installed:
        by_path[home() / "policies" / "foldmem.toml"] = whole_file(POLICY, options)
    return by_path


def left_to_do() -> str | None:
    """Return what the user must do if Gemini's hooks are switched off."""
    path = home() / "settings.json"
    fields = json_config.read(path)
    for section in ("hooksConfig", "hooks"):
        if mapping(fields.get(section)).get("enabled") is False:
            return f'Gemini runs no hooks. Set "enabled" to true under "{section}" in {path}'
    return None


HOST = Installer(
    name=NAME,
    program="gemini",
    home=home,
    readers=(NAME,),
    edits=edits,
    project_skills=".gemini/skills",
    left_to_do=left_to_do,
)
