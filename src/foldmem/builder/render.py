"""Render a blueprint as the files of an agent repo. A user's text is only ever a value, never a template."""

import re
import stat
from pathlib import Path
from typing import NamedTuple

import jinja2

from foldmem.builder import agentlas, host_files
from foldmem.builder.blueprint import TEMPLATES, Blueprint, Role, Skill
from foldmem.builder.documents import as_json, with_front_matter
from foldmem.builder.private_files import TOOL_FILES
from foldmem.messages.text import fenced

INSTALLER = "scripts/install.sh"
HOST_SKILL_FOLDERS = (".claude/skills", ".agents/skills")  # The second serves Codex, Gemini and opencode.
SKILL_FOLDERS = ("skills", *HOST_SKILL_FOLDERS)

# What the installer copies, as a shell's patterns, and the file that lists anything more.
INSTALLED_PATHS = (
    "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".mcp.json", "opencode.json*", "agents/*", "skills/*", "scripts/*",
    ".agentlas/*", ".agents/*", ".claude/*", ".codex/*", ".gemini/*", ".opencode/*",
)  # fmt: skip
ALSO_INSTALL = ".agentlas/also-install"


class File(NamedTuple):
    """The contents of a file, and whether it may be run."""

    data: bytes
    is_executable: bool = False

    @classmethod
    def at(cls, path: Path) -> "File":
        """Read the file at `path`."""
        return cls(path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))


Files = dict[str, File]  # By path within the repo.


def escape_markup(line: str) -> str:
    """Escape `@path`, which makes Claude and Gemini load that file, and `<!--`, which could hide what follows."""
    return re.sub(r"(?<!\S)@|<(?=!--)", r"\\\g<0>", line)


def as_code(text: str) -> str:
    """Return the text as Markdown code: inline if it is one line, and otherwise as a block."""
    if "\n" in text:
        return f"\n{fenced(text)}"
    if "`" not in text:
        return f"`{text}`"
    ticks = max(re.findall("`+", text), key=len) + "`"
    return f"{ticks} {text} {ticks}"


_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_JINJA.filters |= {"escape_markup": escape_markup, "code": as_code, "fenced": lambda text: fenced(text).rstrip()}
_JINJA.globals |= {"memory_files": agentlas.MEMORY_FILES, "tickets": agentlas.TICKETS}


def fill_template(name: str, blueprint: Blueprint, **values: object) -> str:
    """Return the text of `templates/NAME.jinja`, in which the blueprint is called `agent`."""
    return _JINJA.get_template(f"{name}.jinja").render(agent=blueprint, **values)


def instructions_for(blueprint: Blueprint, role: Role) -> str:
    """Return all that one role is told."""
    return fill_template("role.md", blueprint, role=role).strip()


def generated_files(blueprint: Blueprint, root: Path) -> Files:
    """Return the files that follow from the blueprint. `root` is read only for the files beside each skill."""
    texts = {
        "AGENTS.md": fill_template("AGENTS.md", blueprint),
        "CLAUDE.md": "@AGENTS.md\n",
        "GEMINI.md": "@./AGENTS.md\n",
    }
    for path, description in agentlas.describe(blueprint).items():
        texts[path] = as_json(description.model_dump())
    texts |= host_files.manifests(blueprint)
    for role in blueprint.roles:
        texts |= _role_files(blueprint, role)
    if all(skill.id != blueprint.name for skill in blueprint.skills):
        texts[f"skills/{blueprint.name}/SKILL.md"] = _entry_skill(blueprint)

    files = _as_files(texts)
    for skill in blueprint.skills:
        files |= _skill_files(skill, root)
    installer = fill_template("install.sh", blueprint, own_paths=INSTALLED_PATHS, also_install=ALSO_INSTALL)
    files[INSTALLER] = File(installer.encode(), is_executable=True)
    return files


def initial_files(blueprint: Blueprint) -> Files:
    """Return the files that are written only once. After that, the repo's owner or the curator changes them."""
    texts = {path: fill_template("memory.md", blueprint, scope=scope) for scope, path in agentlas.MEMORY_FILES.items()}
    texts |= {
        agentlas.SITEMAP: as_json(agentlas.Sitemap().model_dump()),
        agentlas.TICKETS: "",
        ".agentlas/.gitattributes": "memory-tickets.jsonl merge=union\n",
        "scripts/.gitattributes": "install.sh text eol=lf\n",  # No shell runs it as Windows would check it out.
        "README.md": fill_template("README.md", blueprint),
    }
    return _as_files(texts)


def _as_files(texts: dict[str, str]) -> Files:
    return {path: File(text.encode()) for path, text in texts.items()}


def _role_files(blueprint: Blueprint, role: Role) -> dict[str, str]:
    instructions = instructions_for(blueprint, role)
    text = with_front_matter({"name": role.id, "description": role.description}, instructions)
    return {blueprint.path_of(role): text} | host_files.agent_files(role, instructions)


def _entry_skill(blueprint: Blueprint) -> str:
    """Return a skill that leads a model to the agent's instructions, since a plugin's own AGENTS.md is never loaded."""
    fields = {"name": blueprint.name, "description": f"Act as the {blueprint.name} agent. {blueprint.summary}"}
    return with_front_matter(fields, fill_template("entry.md", blueprint))


def _skill_files(skill: Skill, root: Path) -> Files:
    fields: dict[str, object] = {"name": skill.id, "description": skill.description}
    for key, value in skill.front_matter.items():
        fields.setdefault(key, value)
    page = File(with_front_matter(fields, skill.instructions).encode())

    files = {f"{folder}/{skill.id}/SKILL.md": page for folder in SKILL_FOLDERS}
    for name, file in _files_beside(skill, root).items():
        for folder in HOST_SKILL_FOLDERS:
            files[f"{folder}/{skill.id}/{name}"] = file
    return files


def _files_beside(skill: Skill, root: Path) -> Files:
    """Return the scripts and other files in the skill's folder, by path within it."""
    folder = root / "skills" / skill.id
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        name = relative.as_posix()
        if name == "SKILL.md" or not name.isprintable() or TOOL_FILES.intersection(relative.parts):
            continue
        if path.is_file() and path.resolve().is_relative_to(root.resolve()):
            files[name] = File.at(path)
    return files
