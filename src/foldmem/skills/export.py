"""Skills as folders with a SKILL.md, which every host loads."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from foldmem.core.skills import Skill
from foldmem.core.text import well_formed
from foldmem.messages.text import fenced

NAME_CHARS = 64


class Exported(NamedTuple):
    files: list[str]
    stale: list[str]  # Written before, of skills that are no longer in use.


def export(skills: Sequence[Skill], known: set[str], folder: Path) -> Exported:
    """A file that is there stays as it is, since a skill never changes and its reader may have edited it."""
    files = [folder / _name(skill) / "SKILL.md" for skill in skills]
    for skill, path in zip(skills, files, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text(_document(skill), "utf-8")
    marks = {_mark(skill_id) for skill_id in known}
    stale = (path for path in sorted(folder.glob("*/SKILL.md")) if path.parent.name[-8:] in marks and path not in files)
    return Exported(list(map(str, files)), list(map(str, stale)))


def _name(skill: Skill) -> str:
    title = re.sub(r"claude|anthropic", "", skill.title.lower())  # Reserved in a skill's name.
    words = "-".join(list(dict.fromkeys(re.findall(r"[a-z0-9]+", title)))[:10])
    return f"{words[: NAME_CHARS - 9].strip('-') or 'skill'}-{_mark(skill.id)}"


def _mark(skill_id: str) -> str:
    return skill_id[-8:]


def _document(skill: Skill) -> str:
    """Hosts refuse angle brackets in a description. Claude Code runs a command that follows a ! in the body."""
    when = "when " * skill.text.startswith("When: ") + skill.title.replace("<", "‹").replace(">", "›")
    front = {"name": _name(skill), "description": f"What worked before: {when}"}
    origin = f"foldmem learned this from an earlier run on {skill.at.date()}, as {skill.id}. No person wrote it."
    document = f"---\n{yaml.safe_dump(front, sort_keys=False, allow_unicode=True, width=1_000)}---\n\n{origin}\n\n"
    return re.sub(r"(?<=!)(?=`)|(?<=```)(?=!)", " ", well_formed(document + fenced(skill.text)))
