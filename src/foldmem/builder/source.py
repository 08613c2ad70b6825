"""Read, check and write a blueprint's file, the source from which the rest of an agent repo is rendered."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from foldmem.builder.blueprint import Blueprint
from foldmem.builder.documents import Document, InvalidFile, Position, as_yaml
from foldmem.core.errors import NotFound

BLUEPRINT = ".agentlas/blueprint.yaml"
RENDER_COMMAND = f"foldmem agent new --blueprint {BLUEPRINT} --out ."


def read_from_repo(root: Path) -> Blueprint:
    """Read the blueprint of the agent repo at `root`."""
    path = root / BLUEPRINT
    if not path.is_file():
        raise NotFound(f"{root} has no {BLUEPRINT}. Make an agent repo with: foldmem agent new, or agent package")
    return read(Document.at(path, str(path)))


def read(document: Document) -> Blueprint:
    """Parse and check a blueprint. Raises InvalidFile, with the line of each mistake."""
    blueprint = document.read(Blueprint)
    problems = []
    for position, message in inconsistencies(blueprint):
        problems.append(document.problem(_position_in_file(position, blueprint, document), message))
    if problems:
        raise InvalidFile(*problems)
    return blueprint


def as_text(blueprint: Blueprint) -> str:
    """Return the blueprint as a YAML file. Fields with their default value are left out, except the mode."""
    fields = {"name": blueprint.name, "mode": blueprint.mode} | blueprint.model_dump(exclude_defaults=True)
    return f"# The source of this repo. After a change, run: {RENDER_COMMAND}\n{as_yaml(fields)}"


def inconsistencies(blueprint: Blueprint) -> Iterator[tuple[Position, str]]:
    """Yield the position and a message for each place where the blueprint's fields disagree with each other."""
    role_ids = [role.id for role in blueprint.roles]
    yield from _duplicate_ids("roles", role_ids)
    yield from _duplicate_ids("skills", [skill.id for skill in blueprint.skills])
    yield from _role_errors(blueprint)

    for index, lesson in enumerate(blueprint.lessons):
        if lesson.role and lesson.role not in role_ids:
            yield ("lessons", index, "role"), f"this lesson is for {lesson.role}, which is not under roles."
    if not blueprint.of_kind("worker"):
        yield ("roles",), "there is no worker. Add a role with no kind."
    if blueprint.mode == "single" and len(role_ids) > 1:
        yield ("mode",), "a single agent has one role. Set mode: team."
    if blueprint.mode == "team" and not blueprint.criteria:
        yield ("criteria",), "a team needs criteria, for its judge to score against."


def _duplicate_ids(field: str, ids: list[str]) -> Iterator[tuple[Position, str]]:
    for index, id in enumerate(ids):
        if id in ids[:index]:
            yield (field, index), f"two {field} have the id {id}. Rename one."


def _role_errors(blueprint: Blueprint) -> Iterator[tuple[Position, str]]:
    skill_ids = {skill.id for skill in blueprint.skills}
    for index, role in enumerate(blueprint.roles):
        for skill in role.skills:
            if skill not in skill_ids:
                yield ("roles", index, "skills"), f"{role.id} needs the skill {skill}, which is not under skills."
        if role.kind == "worker":
            continue
        if blueprint.mode != "team":
            yield ("roles", index, "kind"), f"only a team has a role of kind {role.kind}. Set mode: team."
        elif role is not blueprint.of_kind(role.kind)[0]:
            yield ("roles", index, "kind"), f"a team has one role of kind {role.kind}. Remove {role.id}."


def _position_in_file(position: Position, blueprint: Blueprint, document: Document) -> Position:
    """Translate a role's index in the blueprint to its index in the file, since a team's are added to and sorted."""
    match position:
        case ("roles", int(index), *rest):
            written_roles = _field(document.parse(), "roles")
            # Of two roles with one id, this keeps the later, which is the one to rename.
            written_index = {_field(role, "id"): number for number, role in enumerate(written_roles)}
            return ("roles", written_index.get(blueprint.roles[index].id, index), *rest)
    return position


def _field(fields: dict[str, Any], name: str) -> Any:
    """Return the value of a field whose key may have been written with capitals."""
    for key, value in fields.items():
        if key.strip().lower() == name:
            return value
    return None
