"""What each host calls things: its file for a role, its names for tools, and its plugin's manifest."""

import re
from typing import Any

import tomlkit

from foldmem.builder.blueprint import Ability, Blueprint, HostName, Role
from foldmem.builder.documents import as_json, with_front_matter

AGENTS: dict[HostName, str] = {
    "claude-code": ".claude/agents/{}.md",
    "codex": ".codex/agents/{}.toml",
    "gemini": ".gemini/agents/{}.md",
    "opencode": ".opencode/agents/{}.md",
}
MANIFESTS: dict[HostName, str] = {
    "claude-code": ".claude-plugin/plugin.json",
    "codex": ".codex-plugin/plugin.json",
    "gemini": "gemini-extension.json",
}
MARKETPLACE = ".claude-plugin/marketplace.json"  # Codex reads it too.
TOOLS: dict[str, dict[Ability, str]] = {
    "claude-code": {"read": "Read Glob Grep", "write": "Write Edit", "shell": "Bash", "web": "WebFetch WebSearch"},
    "gemini": {
        "read": "read_file list_directory glob grep_search",
        "write": "write_file replace",
        "shell": "run_shell_command",
        "web": "web_fetch google_web_search",
    },
    "opencode": {"read": "read glob grep", "write": "edit", "shell": "bash", "web": "webfetch websearch"},
    "foldmem": {"read": "read_file glob grep", "write": "write_file edit_file", "shell": "bash", "web": "web_*"},
}


def tool_names(host: str, abilities: list[Ability]) -> list[str]:
    return [name for ability in dict.fromkeys(abilities) for name in TOOLS[host][ability].split()]


def agent_files(role: Role, body: str) -> dict[str, str]:
    named = {"name": role.id, "description": role.description}
    fields: dict[HostName, dict[str, Any]] = {host: dict(named) for host in AGENTS}
    fields["opencode"] = {"description": role.description, "mode": "all" if role.kind == "hq" else "subagent"}
    fields["codex"]["developer_instructions"] = tomlkit.string(f"{body}\n", multiline=True)
    if role.tools is not None:
        withheld = [ability for ability in TOOLS["opencode"] if ability not in role.tools]
        leading = ["Agent"] * (role.kind == "hq")
        fields["claude-code"]["tools"] = ", ".join([*tool_names("claude-code", role.tools), *leading, "Skill"])
        fields["gemini"]["tools"] = tool_names("gemini", role.tools)
        fields["opencode"]["permission"] = dict.fromkeys(tool_names("opencode", withheld), "deny")
        fields["codex"] |= {"sandbox_mode": "read-only"} if {"write", "shell"} <= set(withheld) else {}
    # Gemini takes ${NAME} for an input that the agent lacks, and fails. To a shell, ${NAME:-} is the same.
    bodies = {"gemini": re.sub(r"\$\{(?!query\})(\w+)\}", r"${\1:-}", body)}
    return {
        path.format(role.id): tomlkit.dumps(own) if host == "codex" else with_front_matter(own, bodies.get(host, body))
        for host, path in AGENTS.items()
        if (own := fields[host] | role.hosts.get(host, {}))
    }


def manifests(blueprint: Blueprint) -> dict[str, str]:
    named = {"name": blueprint.name, "version": blueprint.version}
    described = named | {"description": blueprint.summary, "author": {"name": blueprint.name}}
    fields: dict[HostName, dict[str, Any]] = {
        "claude-code": described | {"agents": [f"./{AGENTS['claude-code'].format(r.id)}" for r in blueprint.roles]},
        "codex": described | {"skills": "./skills/"},
        "gemini": named | {"contextFileName": "AGENTS.md"},  # No description: Gemini would expand variables in it.
    }
    listing = {"name": blueprint.name, "source": "./", "description": blueprint.summary}
    market = {"name": blueprint.name, "description": blueprint.summary, "owner": {"name": blueprint.name}}
    texts = {path: as_json(fields[host] | blueprint.hosts.get(host, {})) for host, path in MANIFESTS.items()}
    return texts | {MARKETPLACE: as_json(market | {"plugins": [listing]})}
