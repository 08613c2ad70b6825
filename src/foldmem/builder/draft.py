"""From a description to a blueprint: a starter, and a model's improvement on it."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError

from foldmem.builder import router, source
from foldmem.builder.blueprint import Blueprint, Command, Line, Mode, Part, Prose, Role, Skill
from foldmem.builder.documents import complaints
from foldmem.builder.privacy import scrub_json
from foldmem.builder.render import filled
from foldmem.builder.replies import typed
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.frames import frame
from foldmem.core.models import Model
from foldmem.core.text import one_line, to_json

ATTEMPTS = 3
_WORKING = """1. Work out what is asked. If two readings would lead to different results, ask.
2. Look at what is there before you change it.
3. Do the work in small steps, and check each."""
_VERIFYING = {
    "id": "verify-work",
    "description": "Check finished work against its criteria and gather the evidence. Use before saying it is done.",
    "instructions": """1. List the criteria: those in AGENTS.md, and those of the task.
2. For each, run the command or read the file that shows whether it holds.
3. Repair what does not hold, and check again.
4. Report the exact output that shows each result, and name what you could not check.""",
}


class Draft(Part):
    """What a model may decide."""

    summary: Line = Field(description="What the agent does, in one sentence")
    instructions: Prose = Field("", description="What every role must know, in Markdown")
    criteria: list[Line] = Field(min_length=1, description="What must be true of any finished task")
    checks: list[Command] = Field([], description="Shell commands that must pass on any finished task")
    roles: list[Role] = Field(min_length=1)
    skills: list[Skill] = Field(min_length=1)


def starter(name: str, description: str, mode: Mode, answers: Mapping[str, str]) -> Blueprint:
    """`answers` are to the router's questions, by their fields."""
    jobs = {job: f"the {job}'s part of a task" for job in router.roles_in(description) if mode == "team"}
    roles = [
        {"id": job, "description": f"Does {part}.", "instructions": _WORKING, "skills": ["verify-work"]}
        for job, part in (jobs or {"worker": f"the work of {name}"}).items()
    ]
    default = next(question.default for question in router.QUESTIONS if question.field == "criteria")
    return assembled(
        {"name": name, "mode": mode, "starter": True, "summary": one_line(scrub_json(description), 200)}
        | {"description": description, "audience": answers.get("audience") or None}
        | {"criteria": [answers.get("criteria") or default], "checks": list(filter(None, [answers.get("checks")]))}
        | {"roles": roles, "skills": [_VERIFYING]}
    )


def drafted(base: Blueprint, model: Model) -> Blueprint:
    """The person's own criterion and check stay. A draft that is not valid goes back, with its fault."""
    schema = Draft.model_json_schema()
    for part, field in (("Role", "hosts"), ("Role", "kind"), ("Skill", "front_matter")):
        del schema["$defs"][part]["properties"][field]
    task = filled("drafting.md", base, schema=to_json(schema))
    known = base.model_dump(include={"audience", "criteria", "checks"}, exclude_defaults=True)
    request = f"{frame('the request', base.description)}\n{frame('settled already', to_json(known))}"
    feedback = fault = ""
    for _ in range(ATTEMPTS):
        answer = model(task, request + feedback)
        try:
            return _merged(base, typed(answer, Draft))
        except BadInput as error:
            fault = str(error)
            feedback = f"\n{frame('your last answer', answer)}\nIt cannot be used: {fault} Answer again, in full."
    raise FoldmemError(f"the model gave no valid blueprint in {ATTEMPTS} tries: {fault} Try another, or --blueprint.")


def assembled(fields: Mapping[str, Any]) -> Blueprint:
    """Less any secret or home path."""
    try:
        blueprint = Blueprint.model_validate(scrub_json(dict(fields)))
    except ValidationError as error:
        raise BadInput(" ".join(message for _, message in complaints(error))) from None
    if faults := [message for _, message in source.faults(blueprint)]:
        raise BadInput(" ".join(faults))
    return blueprint


def _merged(base: Blueprint, draft: Draft) -> Blueprint:
    """A model sets no host's own fields, since those can grant permissions and run hooks."""
    own = draft.model_dump(exclude={"roles": {"__all__": {"hosts"}}, "skills": {"__all__": {"front_matter"}}})
    kept = {name: list(dict.fromkeys([*getattr(base, name), *own[name]])) for name in ("criteria", "checks")}
    return assembled(base.model_dump() | own | kept | {"starter": False})
