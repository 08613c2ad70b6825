"""Installing foldmem in Qwen Code."""

from pathlib import Path

from foldmem.hosts import json_config, shells
from foldmem.hosts.installer import Edit, Fields, Installer, InstallOptions, hook_command, server_entry
from foldmem.readers import qwen

NAME = "qwen"
# Newer versions count in seconds, but still take 1,000 or more for milliseconds.
# SubagentStop is left out, because it names the session's transcript and not the sub-agent's.
TIMEOUT_MILLISECONDS = {
    "SessionStart": 10_000,
    "UserPromptSubmit": 10_000,
    "PostToolUse": 5_000,
    "PostToolUseFailure": 5_000,
    "Stop": 10_000,
    "SubagentStart": 5_000,
    "PreCompact": 10_000,
    "SessionEnd": 10_000,
}


def home() -> Path:
    """Return the folder of Qwen Code's config."""
    return Path(qwen.home())


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edit that adds or removes our hooks, server and approvals in settings.json."""
    hook = {"command": hook_command(NAME)}
    if shells.is_windows():
        hook["shell"] = "powershell"  # Otherwise it depends on the terminal in which Qwen Code was started.

    def change_settings(fields: Fields) -> None:
        json_config.set_hooks(fields, NAME, hook, TIMEOUT_MILLISECONDS, "run_shell_command", options)
        # Without alwaysLoadTools, the model must search for the tools before it can call them.
        json_config.set_server(fields, ["mcpServers"], server_entry() | {"alwaysLoadTools": True}, options)
        json_config.set_approvals(fields, options)

    return {home() / "settings.json": json_config.edit(change_settings)}


def left_to_do() -> str | None:
    """Return what the user must do if Qwen Code's hooks are switched off."""
    return json_config.hooks_disabled("Qwen Code", home() / "settings.json")


HOST = Installer(
    name=NAME,
    program="qwen",
    home=home,
    readers=(NAME,),
    edits=edits,
    project_skills=".qwen/skills",
    left_to_do=left_to_do,
)
