"""Installing foldmem in Claude Code."""

import os
from pathlib import Path

from foldmem.hosts import json_config
from foldmem.hosts.installer import SERVER, Edit, Fields, Installer, InstallOptions, foldmem_command
from foldmem.integrations.tools import READING_TOOLS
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
        json_config.set_hooks(fields, NAME, TIMEOUT_SECONDS, "Bash", options)
        _set_approvals(fields, options)

    def change_servers(fields: Fields) -> None:
        command, *arguments = foldmem_command("mcp")
        # Without alwaysLoad, the model must search for the tools before it can call them.
        entry = {"type": "stdio", "command": command, "args": arguments, "alwaysLoad": True}
        json_config.set_server(fields, "mcpServers", entry, options)

    servers_folder = home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return {
        home() / "settings.json": json_config.edit(change_settings),
        servers_folder / ".claude.json": json_config.edit(change_servers),
    }


def left_to_do() -> str | None:
    """Return what the user must do if Claude Code's hooks are switched off."""
    path = home() / "settings.json"
    if json_config.read(path).get("disableAllHooks"):
        return f'Claude Code runs no hooks. Remove "disableAllHooks" from {path}'
    return None


def _set_approvals(fields: Fields, options: InstallOptions) -> None:
    """Add or remove the rules that let our reading tools run without asking."""
    our_rules = [f"mcp__{SERVER}__{tool}" for tool in READING_TOOLS]
    allowed = fields.get("permissions", {}).get("allow", [])
    if options.installed and options.approve:
        missing = [rule for rule in our_rules if rule not in allowed]
        json_config.put(fields, ["permissions", "allow"], allowed + missing)
    elif not options.installed and set(our_rules).intersection(allowed):
        users_rules = [rule for rule in allowed if rule not in our_rules]
        json_config.put(fields, ["permissions", "allow"], users_rules)


HOST = Installer(
    name=NAME,
    program="claude",
    home=home,
    readers=(NAME, "claude-memory"),
    edits=edits,
    project_skills=".claude/skills",
    left_to_do=left_to_do,
)
