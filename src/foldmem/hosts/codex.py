"""Codex CLI."""

from collections.abc import Iterator
from pathlib import Path

import tomlkit

from foldmem.hosts import wiring
from foldmem.hosts.wiring import SERVER, Edit, Host, Wish

NAME = "codex"
TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact"), 10)
TIMEOUTS["SessionEnd"] = 3  # The most that Codex allows.
# Without this, a server that takes over a second to start is missing from the first request.
GRACE = "mcp_optional_startup_grace_ms"
GRACE_LINE = f"{GRACE} = 10000  # Added by foldmem, so that its tools are there from the start.\n"


def home() -> Path:
    return wiring.folder("CODEX_HOME", "~/.codex")


def history() -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        yield from (home() / folder).rglob("rollout-*.jsonl")


def edits(wish: Wish) -> dict[Path, Edit]:
    def config(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        document = tomlkit.parse(plain := text.replace("\r\n", "\n"))
        command, *arguments = wiring.launch("mcp")
        # Codex approves tools that say they only read, so there is nothing to set for that.
        entry = {"command": command, "args": arguments, "omit_tools_from": ["deferred"]}
        present = document.unwrap().get("mcp_servers", {}).get(SERVER)
        if wish.wired and (present or {}) | entry != present:
            document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))[SERVER] = (present or {}) | entry
            plain = GRACE_LINE * (GRACE not in document) + tomlkit.dumps(document)
        elif not wish.wired and present is not None:
            del document["mcp_servers"][SERVER]
            plain = tomlkit.dumps(document).replace(GRACE_LINE, "").rstrip("\n")
            plain += "\n" * bool(plain)
        else:
            return text
        return plain.replace("\n", newline)

    hooks = wiring.in_json(lambda fields: wiring.set_hooks(fields, NAME, TIMEOUTS, wish))
    return {home() / "hooks.json": hooks, home() / "config.toml": config}


def left_to_do() -> str | None:
    """Trust is the user's to give. We only look for a sign that some has been."""
    config = home() / "config.toml"
    if config.is_file() and "hooks.json:stop:" in config.read_text("utf-8", errors="replace"):
        return None
    return "Codex skips hooks until you trust them. Start codex, type /hooks, and trust foldmem's."


HOST = Host(NAME, "codex", home, history, edits, lambda: home() / "skills", ".agents/skills", left_to_do)
