"""Exporting skills as folders that each hold a SKILL.md, which is the form that every host loads."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from foldmem.core.skills import Skill
from foldmem.core.text import well_formed
from foldmem.messages.text import fenced

MAX_NAME_CHARS = 64  # Hosts refuse a longer name.
MAX_NAME_WORDS = 10
SUFFIX_CHARS = 8  # A folder's name ends in this much of its skill's id.
_NO_WRAPPING = 1_000  # A line width for YAML that no description reaches.


class Exported(NamedTuple):
    """The paths of the SKILL.md files after an export."""

    files: list[str]
    stale: list[str]  # Written by an earlier export, for skills that are no longer in use.


def export(skills: Sequence[Skill], known_ids: set[str], folder: Path) -> Exported:
    """Write a SKILL.md under `folder` for each skill. `known_ids` also has skills out of use, to find stale files.

    A file that exists stays as it is, since a skill never changes and its reader may have edited the file.
    """
    files = []
    for skill in skills:
        path = folder / _folder_name(skill) / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text(_document(skill), "utf-8")
        files.append(path)

    known_suffixes = {skill_id[-SUFFIX_CHARS:] for skill_id in known_ids}
    stale = []
    for path in sorted(folder.glob("*/SKILL.md")):
        if path.parent.name[-SUFFIX_CHARS:] in known_suffixes and path not in files:
            stale.append(path)
    return Exported(list(map(str, files)), list(map(str, stale)))


def _folder_name(skill: Skill) -> str:
    """Return the first distinct words of the skill's title and the end of its id, joined by hyphens."""
    title = re.sub(r"claude|anthropic", "", skill.title.lower())  # These words are reserved in a skill's name.
    words = list(dict.fromkeys(re.findall(r"[a-z0-9]+", title)))
    suffix = f"-{skill.id[-SUFFIX_CHARS:]}"
    slug = "-".join(words[:MAX_NAME_WORDS])
    slug = slug[: MAX_NAME_CHARS - len(suffix)].strip("-")
    return (slug or "skill") + suffix


def _document(skill: Skill) -> str:
    title = skill.title.replace("<", "‹").replace(">", "›")  # Hosts refuse angle brackets in a description.
    if skill.text.startswith("When: "):
        title = f"when {title}"
    fields = {"name": _folder_name(skill), "description": f"What worked before: {title}"}
    front_matter = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)
    origin = f"foldmem learned this from an earlier run on {skill.at.date()}, as {skill.id}. No person wrote it."
    document = well_formed(f"---\n{front_matter}---\n\n{origin}\n\n{fenced(skill.text)}")
    # Claude Code runs a command that is written as !`command` or in a ```! block. A space between them stops that.
    return re.sub(r"(?<=!)(?=`)|(?<=```)(?=!)", " ", document)
