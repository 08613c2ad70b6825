"""Codex CLI."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from foldmem.hosts import codex_config, config_edits
from foldmem.hosts.config_edits import Edit, Host, Wish

NAME = "codex"
TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact"), 10)
TIMEOUTS["SessionEnd"] = 3  # The most that Codex allows.


def home() -> Path:
    return config_edits.folder("CODEX_HOME", "~/.codex")


def history() -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        yield from (home() / folder).rglob("rollout-*.jsonl")


def edits(wish: Wish) -> dict[Path, Edit]:
    def config(text: str) -> str:
        if not wish.wired:
            return codex_config.without_server(text)
        command, *arguments = config_edits.launch("mcp")
        # Codex strips a server's environment of all that is not named here.
        passed = list(dict.fromkeys([*(codex_config.server(text) or {}).get("env_vars", []), "FOLDMEM_DISABLE"]))
        # It approves tools that say they only read, so there is nothing to set for that.
        entry = {"command": command, "args": arguments, "env_vars": passed, "omit_tools_from": ["deferred"]}
        return codex_config.with_server(text, entry)

    hooks = config_edits.in_json(lambda fields: config_edits.set_hooks(fields, NAME, TIMEOUTS, wish))
    return {home() / "hooks.json": hooks, home() / "config.toml": config}


def left_to_do() -> str | None:
    """Trust is the user's to give. Codex keeps it by a hook's file, event and position."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        path, state = home() / "hooks.json", tomllib.loads((home() / "config.toml").read_text("utf-8-sig"))
        given = [
            key.rsplit(":", 3) for key, of in state.get("hooks", {}).get("state", {}).items() if "trusted_hash" in of
        ]
        trusted = {":".join(place) for file, *place in given if Path(file).resolve() == path.resolve()}
        ours = {
            f"{re.sub(r'(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{index}"
            for event, groups in config_edits.read_json(path).get("hooks", {}).items()
            for group, index in config_edits.our_hooks(groups, NAME)
        }
        if ours and ours <= trusted:
            return None
    return "Codex skips hooks until you trust them. Start codex, type /hooks, and trust foldmem's."


HOST = Host(NAME, "codex", home, history, edits, lambda: home() / "skills", ".agents/skills", left_to_do)
