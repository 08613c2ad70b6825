"""Finding the blueprint that a workspace's files amount to. What is adopted leaves `files`, to be rendered anew."""

import json
import posixpath
import re
import tomllib
from collections.abc import Container, Iterator
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from foldmem.builder import host_files, privacy
from foldmem.builder.blueprint import Blueprint, HostName, slug
from foldmem.builder.documents import Document, split_front_matter
from foldmem.builder.draft import assembled
from foldmem.builder.render import HOST_SKILLS, File, Files
from foldmem.core.errors import BadInput
from foldmem.core.text import one_line

_INSTRUCTIONS = r"(?i)(?:agents|claude|gemini)\.md|\.claude/claude\.md|\.codex/agents\.md|\.gemini/gemini\.md"
# These stay where they are too, since other tools read them.
_PROMPTS = (
    r"(?i)(?:prompts?/)?(?:system|(?:system.)?prompt|instructions|persona|soul|agent|skill)\.(?:md|txt)"
    r"|\.cursorrules|\.windsurfrules|\.github/copilot-instructions\.md"
)
_ANY_PAGE = r"(?i)(?!readme|licen[cs]e|change|contributing|memory\.)[^/]+\.md"  # If it is the only one.
_POINTER = r"(?im)^[ \t]*@(?:\.\.?/)?(?:agents|claude|gemini)\.md[ \t]*$"
_SKILL = r"(?i)((?:\.(?:claude|agents|codex|gemini|opencode)/)?skills?/([^/]+)/)skill\.md"
_ROLE = r"(?:\.(claude|codex|gemini|opencode)/)?agents?/(?:[^/]+/)*(?!(?i:readme)\.md)[^/]+\.(?:md|toml)"


def adopted(files: Files, name: str) -> Blueprint:
    manifests = {host: _json(files, path) for host, path in host_files.MANIFESTS.items() if path in files}
    said = {key: value for fields in manifests.values() for key, value in fields.items()}
    skills, named = _skills(files), said.get("contextFileName")
    instructions = "\n\n".join(_instructions(files, named if isinstance(named, list) else [named]))
    roles = _roles(files)
    if not (instructions or skills or roles):
        raise BadInput("there are no instructions, agents or skills there. Put the agent's prompt in AGENTS.md.")
    name = slug(str(said.get("name") or ""), name)
    lead = {"id": _unused(name, roles), "description": f"The main agent of {name}."}
    ours = ("name", "version", "contextFileName", "agents", "skills")
    version = re.fullmatch(r"\d+\.\d+\.\d+[\w.+-]*", str(said.get("version")))
    return assembled(
        {"name": name, "version": version and version[0], "mode": "package", "instructions": instructions}
        | {"summary": str(said.get("description") or "").strip() or _gist(instructions, name)}
        | {"roles": [lead, *roles.values()], "skills": skills}
        | {"hosts": {host: {k: v for k, v in own.items() if k not in ours} for host, own in manifests.items()}}
    )


def _instructions(files: Files, named: list[object]) -> Iterator[str]:
    """Each host's file may repeat another's. A paragraph that an earlier file has is left out."""
    own = [name for name in files if re.fullmatch(_INSTRUCTIONS, name) or name in named]
    prompts = [name for name in files if re.fullmatch(_PROMPTS, name)]
    pages = [name for name in files if re.fullmatch(_ANY_PAGE, name)]
    seen: set[str] = set()
    for name in sorted(own, key=lambda name: name.count("/")) or prompts or pages * (len(pages) == 1):
        text = re.sub(_POINTER, "", split_front_matter(_text(files, name, take=name in own))[1]).strip()
        text = _imported_from_root(text, posixpath.dirname(name), files)
        paragraphs = re.findall(r"(?ms)(?:^```.*?^```|[^\n]|\n(?![ \t]*\n))+", text)
        if new := [part.strip("\n") for part in paragraphs if part.strip() and part.strip() not in seen]:
            yield "\n\n".join(new) if seen else text
        seen.update(part.strip() for part in paragraphs)


def _imported_from_root(text: str, folder: str, files: Files) -> str:
    """An `@path` starts from the file that holds it."""

    def rebased(found: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join(folder, found[0]))
        return f"./{path}" if folder and path in files else found[0]

    return re.sub(r"(?<=@)(?<!\S@)\S*\w", rebased, text)


def _skills(files: Files) -> list[dict[str, Any]]:
    """The files beside each move with it, and every mention of them follows. A copy for another host is dropped."""
    known: dict[str, Files] = {}
    moves: dict[str, str] = {}
    for found in filter(None, (re.fullmatch(_SKILL, name) for name in list(files) if name in files)):
        folder = found[1]
        own = {"SKILL.md": File(_text(files, found[0]).encode())}
        own |= {name.removeprefix(folder): files.pop(name) for name in list(files) if name.startswith(folder)}
        skill = next((each for each in known if known[each] == own), _unused(slug(found[2], "skill"), known))
        known[skill] = own
        if folder not in (f"{each}/{skill}/" for each in ("skills", *HOST_SKILLS)):
            moves[folder] = f"skills/{skill}/"
    files |= {f"skills/{skill}/{name}": file for skill, own in known.items() for name, file in own.items()}
    _follow(moves, files)
    return [_skill(skill, _text(files, f"skills/{skill}/SKILL.md")) for skill in known]


def _follow(moves: dict[str, str], files: Files) -> None:
    mention = r"(?<![\w.-])(?:" + "|".join(map(re.escape, moves)) + ")"
    for name, file in files.items() if moves else ():
        if decoded := privacy.decode_text(file.data):
            text = re.sub(mention, lambda found: moves[found[0]], decoded[0])
            files[name] = file._replace(data=text.encode(decoded[1], "surrogateescape")) if text != decoded[0] else file


def _skill(name: str, text: str) -> dict[str, Any]:
    fields, body = split_front_matter(text)
    fields.pop("name", None)
    description = str(fields.pop("description", None) or "").strip() or _gist(body, name)
    return {"id": name, "description": description, "instructions": body, "front_matter": fields}


def _roles(files: Files) -> dict[str, dict[str, Any]]:
    roles: dict[str, dict[str, Any]] = {}
    for found in filter(None, [re.fullmatch(_ROLE, name) for name in files]):
        path = PurePosixPath(found[0])
        if not found[1] and not re.fullmatch(r"agents/[^/]+\.md|agents?/(?:[^/]+/)?agent\.md", found[0]):
            continue
        host: HostName = next(each for each in host_files.AGENTS if each.startswith(found[1] or "claude"))
        fields, body = _parts(found[0], _text(files, found[0]))
        stem = re.sub(r"^\d+-", "", path.parent.name) if path.stem == "agent" else path.stem
        name = slug(str(fields.pop("name", None) or stem), "agent")
        description = str(fields.pop("description", None) or "").strip() or _gist(body, name)
        if name in roles and roles[name]["instructions"] != body.strip():
            name = _unused(name, roles)
        role = roles.setdefault(name, {"id": name, "description": description, "instructions": body.strip()})
        role.setdefault("hosts", {}).update({host: fields} if fields else {})
        role["tools"] = role.get("tools") or _abilities(host, fields)
    return roles


def _parts(name: str, text: str) -> tuple[dict[str, Any], str]:
    if not name.endswith(".toml"):
        return split_front_matter(text)
    try:
        fields = json.loads(json.dumps(tomllib.loads(text), default=str))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{name} is not valid TOML: {error}. Fix that line.") from None
    return fields, str(fields.pop("developer_instructions", ""))


def _abilities(host: HostName, fields: dict[str, Any]) -> list[str] | None:
    """So that a role that one host holds to reading is held to it on the others."""
    if fields.get("sandbox_mode") == "read-only":
        return ["read"]
    if host not in host_files.TOOLS or not (tools := fields.get("tools")) or re.search(r"(?<![\w:( ])\*", str(tools)):
        return None
    kinds = host_files.TOOLS[host].items()
    if isinstance(tools, dict):  # opencode lists what is switched off.
        return [kind for kind, names in kinds if all(tools.get(name, True) for name in (kind, *names.split()))]
    return [kind for kind, names in kinds if set(names.split()) & set(re.findall(r"\w+", str(tools)))]


def _text(files: Files, name: str, take: bool = True) -> str:
    decoded = privacy.decode_text((files.pop(name) if take else files[name]).data)
    if not decoded or re.search("[\udc80-\udcff]", decoded[0]):
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", decoded[0].removeprefix("\ufeff"))


def _json(files: Files, name: str) -> dict[str, Any]:
    fields = Document(name, _text(files, name)).value()
    return fields if isinstance(fields, dict) else {}


def _gist(text: str, default: str) -> str:
    """Its first line of prose."""
    return one_line(next(iter(re.findall(r"(?m)^[^\W\d].*", text)), default), 200)


def _unused(name: str, taken: Container[str]) -> str:
    return next(each for each in (name if n == 1 else f"{name}-{n}" for n in count(1)) if each not in taken)
