"""From a blueprint to the files of a repo. A user's text is only ever a value, never a template."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2

from foldmem.builder import agentlas, host_files
from foldmem.builder.blueprint import TEMPLATES, Blueprint, Role
from foldmem.builder.documents import as_json, with_front_matter
from foldmem.builder.private_files import CLUTTER
from foldmem.messages.text import fenced

INSTALLER = "scripts/install.sh"
HOST_SKILLS = (".claude/skills", ".agents/skills")  # The second serves Codex, Gemini and opencode.
# What the installer takes, as a shell's patterns, and the file that lists anything more.
OWN_PATHS = (
    "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".mcp.json", "opencode.json*", "agents/*", "skills/*", "scripts/*",
    ".agentlas/*", ".agents/*", ".claude/*", ".codex/*", ".gemini/*", ".opencode/*",
)  # fmt: skip
ALSO_INSTALL = ".agentlas/also-install"


class File(NamedTuple):
    data: bytes
    is_program: bool = False

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path.read_bytes(), bool(path.stat().st_mode & 0o100))


Files = dict[str, File]


def inert(line: str) -> str:
    """Claude and Gemini read `@path` as an order to load that file, and a comment could hide what follows."""
    return re.sub(r"(?<!\S)@|<(?=!--)", r"\\\g<0>", line)


def code(text: str) -> str:
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    padding = " " * ("`" in text)
    return f"\n{fenced(text)}" if "\n" in text else f"{ticks}{padding}{text}{padding}{ticks}"


_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_JINJA.filters |= {"inert": inert, "code": code, "fenced": lambda text: fenced(text).rstrip()}
_JINJA.globals |= {"roots": agentlas.ROOTS, "tickets": agentlas.TICKETS}


def filled(template: str, blueprint: Blueprint, **more: object) -> str:
    return _JINJA.get_template(f"{template}.jinja").render(agent=blueprint, **more)


def charter(blueprint: Blueprint, role: Role) -> str:
    """All that one role is told."""
    return filled("role.md", blueprint, role=role).strip()


def rendered(blueprint: Blueprint, root: Path) -> Files:
    """The files that follow from the blueprint. `root` is read only for what lies beside each skill."""
    texts = {"AGENTS.md": filled("AGENTS.md", blueprint), "CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n"}
    texts |= {path: as_json(record.model_dump()) for path, record in agentlas.records(blueprint).items()}
    texts |= host_files.manifests(blueprint)
    for role in blueprint.roles:
        body = charter(blueprint, role)
        texts[blueprint.path_of(role)] = with_front_matter({"name": role.id, "description": role.description}, body)
        texts |= host_files.agent_files(role, body)
    if all(skill.id != blueprint.name for skill in blueprint.skills):  # A plugin's own AGENTS.md is never loaded.
        fields = {"name": blueprint.name, "description": f"Act as the {blueprint.name} agent. {blueprint.summary}"}
        texts[f"skills/{blueprint.name}/SKILL.md"] = with_front_matter(fields, filled("entry.md", blueprint))
    files = {path: File(text.encode()) for path, text in texts.items()}
    for skill in blueprint.skills:
        fields = {"name": skill.id, "description": skill.description}
        text = with_front_matter(fields | skill.front_matter | fields, skill.instructions)
        files |= {f"{folder}/{skill.id}/SKILL.md": File(text.encode()) for folder in ("skills", *HOST_SKILLS)}
        for name, file in _resources(root, root / "skills" / skill.id):
            files |= {f"{folder}/{skill.id}/{name}": file for folder in HOST_SKILLS}
    installer = filled("install.sh", blueprint, own_paths=OWN_PATHS, also_install=ALSO_INSTALL)
    return files | {INSTALLER: File(installer.encode(), is_program=True)}


def seeds(blueprint: Blueprint) -> Files:
    """The files that are written once, and are then their owner's or the curator's."""
    texts = {path: filled("memory.md", blueprint, scope=scope) for scope, path in agentlas.ROOTS.items()}
    texts |= {
        agentlas.SITEMAP: as_json(agentlas.Sitemap().model_dump()),
        agentlas.TICKETS: "",
        ".agentlas/.gitattributes": "memory-tickets.jsonl merge=union\n",
        "scripts/.gitattributes": "install.sh text eol=lf\n",  # No shell runs it as Windows would check it out.
        "README.md": filled("README.md", blueprint),
    }
    return {path: File(text.encode()) for path, text in texts.items()}


def _resources(root: Path, folder: Path) -> Iterator[tuple[str, File]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        is_own = path.is_file() and path.resolve().is_relative_to(root.resolve())
        if is_own and name != "SKILL.md" and not set(name.split("/")) & set(CLUTTER) and name.isprintable():
            yield name, File.at(path)
