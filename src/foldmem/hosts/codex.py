"""Installing foldmem in Codex CLI."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from foldmem.hosts import codex_config, json_config
from foldmem.hosts.installer import Edit, Fields, Installer, InstallOptions, hook_command, server_entry
from foldmem.readers.codex import reader

NAME = "codex"
TIMEOUT_SECONDS = {
    "SessionStart": 10,
    "UserPromptSubmit": 10,
    "PreToolUse": 5,
    "PostToolUse": 5,
    "Stop": 10,
    "SubagentStart": 5,
    "SubagentStop": 10,
    "PreCompact": 10,
    "SessionEnd": 3,  # The most that Codex allows.
}


def home() -> Path:
    """Return the folder of Codex's config."""
    return Path(reader.home())


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove our hooks in hooks.json, and our server in config.toml.

    There is nothing to approve, because Codex approves tools that say that they only read.
    """

    def change_hooks(fields: Fields) -> None:
        json_config.set_hooks(fields, NAME, {"command": hook_command(NAME)}, TIMEOUT_SECONDS, "Bash", options)

    return {
        home() / "hooks.json": json_config.edit(change_hooks),
        home() / "config.toml": _with_our_server if options.installed else codex_config.without_server,
    }


def left_to_do() -> str | None:
    """Return what the user must do unless Codex trusts all of our hooks. Only the user may give that trust."""
    hooks_path = home() / "hooks.json"
    with suppress(OSError, ValueError, AttributeError, TypeError):
        ours = _our_positions(hooks_path)
        if ours and ours <= _trusted_positions(hooks_path):
            return None
    return "Codex skips hooks until you trust them. Start codex, type /hooks, and trust foldmem's."


def _with_our_server(config: str) -> str:
    installed = codex_config.server(config) or {}
    # Codex gives a server only the environment variables that are named here.
    variables = list(dict.fromkeys([*installed.get("env_vars", []), "FOLDMEM_DISABLE"]))
    entry = {**server_entry(), "env_vars": variables, "omit_tools_from": ["deferred"]}
    return codex_config.with_server(config, entry)


def _our_positions(hooks_path: Path) -> set[str]:
    """Return the position of each of our hooks as Codex writes it, such as `session_start:0:0`."""
    positions = set()
    for event, groups in json_config.read(hooks_path).get("hooks", {}).items():
        snake_case = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        for group_index, hook_index in json_config.our_hooks(groups, NAME):
            positions.add(f"{snake_case}:{group_index}:{hook_index}")
    return positions


def _trusted_positions(hooks_path: Path) -> set[str]:
    """Return the positions in this file that the user trusts. config.toml keeps them as `FILE:EVENT:GROUP:HOOK`."""
    config = tomllib.loads((home() / "config.toml").read_text("utf-8-sig"))
    positions = set()
    for key, state in config.get("hooks", {}).get("state", {}).items():
        file, *position = key.rsplit(":", 3)
        if "trusted_hash" in state and Path(file).resolve() == hooks_path.resolve():
            positions.add(":".join(position))
    return positions


HOST = Installer(
    name=NAME,
    program="codex",
    home=home,
    readers=(NAME,),
    edits=edits,
    left_to_do=left_to_do,
)
