"""Read a workspace's sub-agents, in any host's format, as roles of a blueprint."""

import re
import tomllib
from pathlib import PurePosixPath

from foldmem.builder import host_files
from foldmem.builder.blueprint import Ability, HostName, slug
from foldmem.builder.infer.fields import Fields, as_json_values, choose_description, read_markdown, take_text, unused_id
from foldmem.builder.render import Files
from foldmem.core.errors import BadInput

# .claude/agents/writer.md, .codex/agents/team/writer.toml
_HOST_ROLE_FILE = r"""(?x)
    \. (?P<host> claude | codex | gemini | opencode ) /agents?/ (?:[^/]+/)* (?!(?i:readme)\.md) [^/]+ \.(?:md|toml)"""
# agents/writer.md, agents/01-writer/agent.md
_PLAIN_ROLE_FILE = r"(?x) agents/ (?!(?i:readme)\.md) [^/]+\.md | agents?/ (?:[^/]+/)? agent\.md"
_ALL_TOOLS = r"(?<![\w:( ])\*"  # A star by itself, and not the one in Bash(git:*).


def take_roles(files: Files) -> dict[str, Fields]:
    """Return each role's fields by its id, and remove its files from `files`.

    Files for several hosts that have the same name and instructions make one role.
    """
    roles: dict[str, Fields] = {}
    for name in list(files):
        host = _host_of_role_file(name)
        if host is None:
            continue
        fields, body = _read_role_file(name, take_text(files, name))
        id = slug(str(fields.pop("name", None) or _name_in_path(name)), "agent")
        description = choose_description(fields.pop("description", None), body, id)
        instructions = body.strip()

        if id in roles and roles[id]["instructions"] != instructions:
            id = unused_id(id, roles)
        role = roles.setdefault(id, {"id": id, "description": description, "instructions": instructions, "hosts": {}})
        if fields:
            role["hosts"][host] = fields
        if not role.get("tools"):
            role["tools"] = _abilities(host, fields)
    return roles


def _host_of_role_file(name: str) -> HostName | None:
    """Return the host in whose format this sub-agent is written, or None if the file is no sub-agent."""
    if re.fullmatch(_PLAIN_ROLE_FILE, name):
        return "claude-code"
    match = re.fullmatch(_HOST_ROLE_FILE, name)
    if match is None:
        return None
    return "claude-code" if match["host"] == "claude" else match["host"]


def _name_in_path(name: str) -> str:
    path = PurePosixPath(name)
    if path.stem == "agent":
        return re.sub(r"^\d+-", "", path.parent.name)
    return path.stem


def _read_role_file(name: str, text: str) -> tuple[Fields, str]:
    """Return a sub-agent's fields and its instructions."""
    if not name.endswith(".toml"):
        return read_markdown(text)
    try:
        fields = as_json_values(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{name} is not valid TOML: {error}. Fix that line.") from None
    instructions = str(fields.pop("developer_instructions", ""))
    return fields, instructions


def _abilities(host: HostName, fields: Fields) -> list[Ability] | None:
    """Return what one host's fields let a role do, so that it is limited alike on the others. None means anything."""
    if fields.get("sandbox_mode") == "read-only":
        return ["read"]
    tools = fields.get("tools")
    if host not in host_files.TOOLS or not tools or re.search(_ALL_TOOLS, str(tools)):
        return None

    listed = set(re.findall(r"\w+", str(tools)))
    abilities = []
    for ability, names in host_files.TOOLS[host].items():
        if isinstance(tools, dict):  # opencode lists what is switched off.
            is_allowed = all(tools.get(name, True) for name in (ability, *names))
        else:
            is_allowed = not listed.isdisjoint(names)
        if is_allowed:
            abilities.append(ability)
    return abilities
