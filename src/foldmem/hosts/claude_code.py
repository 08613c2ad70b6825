"""Installing foldmem in Claude Code."""

import os
import shutil
from pathlib import Path

from foldmem.hosts import json_config, shells
from foldmem.hosts.installer import Edit, Fields, Installer, InstallOptions, foldmem_command, hook_command, server_entry
from foldmem.readers.claude_code import reader

NAME = "claude-code"
TIMEOUT_SECONDS = {
    "SessionStart": 10,
    "UserPromptSubmit": 10,
    "PreToolUse": 5,
    "PostToolUse": 5,  # A pipe hides a command's failure from the host.
    "PostToolUseFailure": 5,
    "Stop": 10,
    "SubagentStart": 5,
    "SubagentStop": 10,
    "PreCompact": 10,
    "SessionEnd": 10,
}


def home() -> Path:
    """Return the folder of Claude Code's config."""
    return Path(reader.home())


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove our hooks and approvals in settings.json, and our server in .claude.json."""

    def change_settings(fields: Fields) -> None:
        json_config.set_hooks(fields, NAME, _hook_start(), TIMEOUT_SECONDS, "Bash", options)
        json_config.set_approvals(fields, options)

    def change_servers(fields: Fields) -> None:
        # Without alwaysLoad, the model must search for the tools before it can call them.
        entry = {"type": "stdio", **server_entry(), "alwaysLoad": True}
        json_config.set_server(fields, ["mcpServers"], entry, options)

    servers_folder = home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return {
        home() / "settings.json": json_config.edit(change_settings),
        servers_folder / ".claude.json": json_config.edit(change_servers),
    }


def left_to_do() -> str | None:
    """Return what the user must do if Claude Code's hooks are switched off."""
    return json_config.hooks_disabled("Claude Code", home() / "settings.json")


def _hook_start() -> Fields:
    """On Windows, Claude Code runs hooks in Git Bash if there is one, and else in PowerShell, which starts slower."""
    if not shells.is_windows():
        return {"command": hook_command(NAME)}
    if os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or shutil.which("git"):
        return {"command": shells.for_sh(foldmem_command("hook", NAME)), "shell": "bash"}
    return {"command": hook_command(NAME), "shell": "powershell"}


HOST = Installer(
    name=NAME,
    program="claude",
    home=home,
    readers=(NAME, "claude-memory"),
    edits=edits,
    project_skills=".claude/skills",
    left_to_do=left_to_do,
)
