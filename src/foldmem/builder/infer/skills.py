"""Find a workspace's skills, wherever a host keeps them, and gather them under `skills/`."""

import re

from foldmem.builder import privacy
from foldmem.builder.blueprint import slug
from foldmem.builder.infer.fields import Fields, choose_description, read_markdown, take_text, unused_id
from foldmem.builder.render import SKILL_FOLDERS, File, Files

# skills/tidy/SKILL.md, .claude/skills/tidy/SKILL.md
_SKILL_PAGE = r"""(?ix)
    (?P<folder> (?: \.(?:claude|agents|codex|gemini|opencode)/ )? skills?/ (?P<name>[^/]+) / ) skill\.md"""


def take_skills(files: Files) -> list[Fields]:
    """Return each skill's fields for the blueprint, and remove its SKILL.md from `files`.

    A skill's other files move to `skills/ID/`, and every mention of their paths is rewritten.
    """
    contents_by_id: dict[str, Files] = {}
    moves = {}
    for name in list(files):
        page = re.fullmatch(_SKILL_PAGE, name)
        if not page or name not in files:  # It may have gone with the folder of an earlier skill.
            continue
        contents = {"SKILL.md": File(take_text(files, name).encode())} | _take_folder(files, page["folder"])
        id = _skill_id(page["name"], contents, contents_by_id)
        contents_by_id[id] = contents
        if page["folder"] not in [f"{folder}/{id}/" for folder in SKILL_FOLDERS]:
            moves[page["folder"]] = f"skills/{id}/"

    for id, contents in contents_by_id.items():
        for name, file in contents.items():
            files[f"skills/{id}/{name}"] = file
    _rewrite_paths(files, moves)
    return [_skill(id, take_text(files, f"skills/{id}/SKILL.md")) for id in contents_by_id]


def _take_folder(files: Files, folder: str) -> Files:
    names = [name for name in files if name.startswith(folder)]
    return {name.removeprefix(folder): files.pop(name) for name in names}


def _skill_id(name: str, contents: Files, contents_by_id: dict[str, Files]) -> str:
    """Return the id of an earlier skill with the same files, as a copy for another host has, or else a new id."""
    for id, earlier in contents_by_id.items():
        if earlier == contents:
            return id
    return unused_id(slug(name, "skill"), contents_by_id)


def _rewrite_paths(files: Files, moves: dict[str, str]) -> None:
    if not moves:
        return
    old_path = r"(?<![\w.-])(?:" + "|".join(map(re.escape, moves)) + ")"
    for name, file in files.items():
        decoded = privacy.decode_text(file.data)
        if decoded is None:
            continue
        text = re.sub(old_path, lambda match: moves[match[0]], decoded.text)
        if text != decoded.text:
            files[name] = file._replace(data=text.encode(decoded.encoding, "surrogateescape"))


def _skill(id: str, page: str) -> Fields:
    fields, body = read_markdown(page)
    fields.pop("name", None)
    description = choose_description(fields.pop("description", None), body, id)
    return {"id": id, "description": description, "instructions": body, "front_matter": fields}
