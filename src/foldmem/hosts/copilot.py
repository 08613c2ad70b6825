"""Installing foldmem in Copilot CLI."""

from pathlib import Path

from foldmem.hosts import json_config, shells
from foldmem.hosts.installer import Edit, Fields, Installer, InstallOptions, foldmem_command, server_entry
from foldmem.hosts.watch_list import AFTER_CALL, BEFORE_CALL
from foldmem.readers import copilot

NAME = "copilot"
# With these names, and not its own camel-case ones, Copilot sends events in Claude Code's shape.
# Sub-agents need no events of their own, because they have a prompt's, and write to the session's transcript.
TIMEOUT_SECONDS = {
    "SessionStart": 10,
    "UserPromptSubmit": 10,
    "PreToolUse": 5,
    "PostToolUse": 5,
    "Stop": 10,
    "PreCompact": 10,
    "SessionEnd": 10,
}


def home() -> Path:
    """Return the folder of Copilot's config."""
    return Path(copilot.home())


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove our file of hooks, and our server in mcp-config.json.

    There is nothing to approve, because Copilot approves tools that say that they only read.
    """

    def change_hooks(fields: Fields) -> None:
        fields.clear()
        if options.installed:
            fields.update(version=1, hooks={event: [_hook(event)] for event in TIMEOUT_SECONDS})

    def change_servers(fields: Fields) -> None:
        json_config.set_server(fields, ["mcpServers"], {"type": "local", **server_entry(), "tools": ["*"]}, options)

    return {
        home() / "hooks" / "foldmem.json": json_config.edit(change_hooks),
        home() / "mcp-config.json": json_config.edit(change_servers),
    }


def left_to_do() -> str | None:
    """Return what the user must do if Copilot's hooks are switched off."""
    return json_config.hooks_disabled("Copilot", home() / "settings.json")


def _hook(event: str) -> Fields:
    words = foldmem_command("hook", NAME)
    commands = {"bash": shells.for_sh(words), "powershell": shells.for_powershell(words)}
    matcher = {"matcher": "Bash"} if event in BEFORE_CALL + AFTER_CALL else {}
    return {"type": "command", **matcher, **commands, "timeoutSec": TIMEOUT_SECONDS[event]}


HOST = Installer(
    name=NAME,
    program=None,  # AWS has a `copilot` too.
    home=home,
    readers=(NAME,),
    edits=edits,
    project_skills=".github/skills",
    left_to_do=left_to_do,
)
