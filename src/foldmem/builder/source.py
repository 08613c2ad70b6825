"""A blueprint as a file: reading it, checking what it refers to, and writing it."""

from collections.abc import Iterator
from pathlib import Path

from foldmem.builder.blueprint import Blueprint
from foldmem.builder.documents import Document, Faulty, Position, as_yaml
from foldmem.core.errors import NotFound

BLUEPRINT = ".agentlas/blueprint.yaml"
_HEADING = f"# The source of this repo. After a change, run: foldmem agent new --blueprint {BLUEPRINT} --out .\n"


def of_repo(root: Path) -> Blueprint:
    if not (root / BLUEPRINT).is_file():
        raise NotFound(f"{root} has no {BLUEPRINT}. Make an agent repo with: foldmem agent new, or agent package")
    return read(Document.at(root / BLUEPRINT, str(root / BLUEPRINT)))


def read(document: Document) -> Blueprint:
    blueprint = document.read(Blueprint)
    written = next(value for key, value in document.value().items() if key.strip().lower() == "roles")
    ids = [value for role in written for key, value in role.items() if key.strip().lower() == "id"]

    def as_written(place: Position) -> Position:
        """A team's roles are put in order, and added to."""
        role = blueprint.roles[int(place[1])].id if place[0] == "roles" and place[1:] else None
        return ("roles", len(ids) - 1 - ids[::-1].index(role), *place[2:]) if role in ids else place

    if problems := [document.problem(as_written(place), message) for place, message in faults(blueprint)]:
        raise Faulty(*problems)
    return blueprint


def written(blueprint: Blueprint) -> str:
    fields = blueprint.model_dump(exclude_defaults=True)
    return _HEADING + as_yaml({"name": blueprint.name, "mode": blueprint.mode} | fields)


def faults(blueprint: Blueprint) -> Iterator[tuple[Position, str]]:
    roles, skills = [role.id for role in blueprint.roles], [skill.id for skill in blueprint.skills]
    for field, ids in (("roles", roles), ("skills", skills)):
        for index in (index for index, each in enumerate(ids) if each in ids[:index]):
            yield (field, index), f"two {field} have the id {ids[index]}. Rename one."
    for index, role in enumerate(blueprint.roles):
        for missing in (skill for skill in role.skills if skill not in skills):
            yield ("roles", index, "skills"), f"{role.id} needs the skill {missing}, which is not under skills."
        if role.kind != "worker" and blueprint.mode != "team":
            yield ("roles", index, "kind"), f"only a team has a role of kind {role.kind}. Set mode: team."
        elif role.kind != "worker" and role is not blueprint.of_kind(role.kind)[0]:
            yield ("roles", index, "kind"), f"a team has one role of kind {role.kind}. Remove {role.id}."
    for index, lesson in enumerate(blueprint.lessons):
        if lesson.role and lesson.role not in roles:
            yield ("lessons", index, "role"), f"this lesson is for {lesson.role}, which is not under roles."
    if not blueprint.of_kind("worker"):
        yield ("roles",), "there is no worker. Add a role with no kind."
    if blueprint.mode == "single" and len(roles) > 1:
        yield ("mode",), "a single agent has one role. Set mode: team."
    if blueprint.mode == "team" and not blueprint.criteria:
        yield ("criteria",), "a team needs criteria, for its judge to score against."
