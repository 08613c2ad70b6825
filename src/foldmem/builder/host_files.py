"""Write a role, and a plugin's manifest, in the form that each host reads, and with its names for tools."""

import re
from typing import Any

import tomlkit

from foldmem.builder.blueprint import Ability, Blueprint, HostName, Role
from foldmem.builder.documents import as_json, with_front_matter

# Where each host looks for a sub-agent. The role's id goes in the braces.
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

# The tools that give each ability. Codex has no such list.
TOOLS: dict[str, dict[Ability, list[str]]] = {
    "claude-code": {
        "read": ["Read", "Glob", "Grep"],
        "write": ["Write", "Edit"],
        "shell": ["Bash"],
        "web": ["WebFetch", "WebSearch"],
    },
    "gemini": {
        "read": ["read_file", "list_directory", "glob", "grep_search"],
        "write": ["write_file", "replace"],
        "shell": ["run_shell_command"],
        "web": ["web_fetch", "google_web_search"],
    },
    "opencode": {
        "read": ["read", "glob", "grep"],
        "write": ["edit"],
        "shell": ["bash"],
        "web": ["webfetch", "websearch"],
    },
    "foldmem": {
        "read": ["read_file", "glob", "grep"],
        "write": ["write_file", "edit_file"],
        "shell": ["bash"],
        "web": ["web_*"],
    },
}


def tool_names(host: str, abilities: list[Ability]) -> list[str]:
    """Return the host's names for the tools that give these abilities."""
    names = []
    for ability in dict.fromkeys(abilities):
        names += TOOLS[host][ability]
    return names


def agent_files(role: Role, instructions: str) -> dict[str, str]:
    """Return the text of the role's sub-agent file for every host, by path."""
    texts = {
        "claude-code": _claude_code_agent(role, instructions),
        "codex": _codex_agent(role, instructions),
        "gemini": _gemini_agent(role, instructions),
        "opencode": _opencode_agent(role, instructions),
    }
    return {path.format(role.id): texts[host] for host, path in AGENTS.items()}


def _claude_code_agent(role: Role, instructions: str) -> str:
    fields = {"name": role.id, "description": role.description}
    if role.tools is not None:
        tools = tool_names("claude-code", role.tools)
        if role.kind == "hq":
            tools.append("Agent")
        fields["tools"] = ", ".join([*tools, "Skill"])
    return with_front_matter(fields | role.hosts.get("claude-code", {}), instructions)


def _codex_agent(role: Role, instructions: str) -> str:
    fields = {
        "name": role.id,
        "description": role.description,
        "developer_instructions": tomlkit.string(f"{instructions}\n", multiline=True),
    }
    if role.tools is not None and "write" not in role.tools and "shell" not in role.tools:
        fields["sandbox_mode"] = "read-only"
    return tomlkit.dumps(fields | role.hosts.get("codex", {}))


def _gemini_agent(role: Role, instructions: str) -> str:
    fields: dict[str, Any] = {"name": role.id, "description": role.description}
    if role.tools is not None:
        fields["tools"] = tool_names("gemini", role.tools)
    # Gemini takes ${NAME} for an input that the agent lacks, and fails. To a shell, ${NAME:-} is the same.
    body = re.sub(r"\$\{(?!query\})(\w+)\}", r"${\1:-}", instructions)
    return with_front_matter(fields | role.hosts.get("gemini", {}), body)


def _opencode_agent(role: Role, instructions: str) -> str:
    fields: dict[str, Any] = {"description": role.description, "mode": "all" if role.kind == "hq" else "subagent"}
    if role.tools is not None:
        withheld = [ability for ability in TOOLS["opencode"] if ability not in role.tools]
        fields["permission"] = dict.fromkeys(tool_names("opencode", withheld), "deny")
    return with_front_matter(fields | role.hosts.get("opencode", {}), instructions)


def manifests(blueprint: Blueprint) -> dict[str, str]:
    """Return the text of each file that makes the repo a plugin of some host, by path."""
    name_and_version = {"name": blueprint.name, "version": blueprint.version}
    described = name_and_version | {"description": blueprint.summary, "author": {"name": blueprint.name}}
    claude_agents = ["./" + AGENTS["claude-code"].format(role.id) for role in blueprint.roles]
    fields: dict[HostName, dict[str, Any]] = {
        "claude-code": described | {"agents": claude_agents},
        "codex": described | {"skills": "./skills/"},
        "gemini": name_and_version | {"contextFileName": "AGENTS.md"},  # It would expand variables in a description.
    }

    texts = {}
    for host, path in MANIFESTS.items():
        texts[path] = as_json(fields[host] | blueprint.hosts.get(host, {}))
    texts[MARKETPLACE] = as_json(
        {
            "name": blueprint.name,
            "description": blueprint.summary,
            "owner": {"name": blueprint.name},
            "plugins": [{"name": blueprint.name, "source": "./", "description": blueprint.summary}],
        }
    )
    return texts
