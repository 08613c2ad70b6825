"""Make a blueprint from a description: first a general starter, and then a model's improvement on it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field, ValidationError

from foldmem.builder import router, source
from foldmem.builder.blueprint import Blueprint, Command, HandWritten, Mode, OneLine, Prose, Role, Skill
from foldmem.builder.documents import explain
from foldmem.builder.privacy import scrub, scrub_json
from foldmem.builder.render import fill_template
from foldmem.builder.replies import parse_reply
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.frames import frame
from foldmem.core.models import Model
from foldmem.core.text import one_line, to_json

ATTEMPTS = 3

_STARTER_INSTRUCTIONS = """1. Work out what is asked. If two readings would lead to different results, ask.
2. Look at what is there before you change it.
3. Do the work in small steps, and check each."""
_STARTER_SKILL = {
    "id": "verify-work",
    "description": "Check finished work against its criteria and gather the evidence. Use before saying it is done.",
    "instructions": """1. List the criteria: those in AGENTS.md, and those of the task.
2. For each, run the command or read the file that shows whether it holds.
3. Repair what does not hold, and check again.
4. Report the exact output that shows each result, and name what you could not check.""",
}


class Draft(HandWritten):
    """What a model may decide."""

    mode: Literal["single", "team"] | None = None
    why: OneLine | None = Field(None, description="Why that mode, in a few words")
    summary: OneLine = Field(description="What the agent does, in one sentence")
    instructions: Prose = Field("", description="What every role must know, in Markdown")
    criteria: list[OneLine] = Field(min_length=1, description="What must be true of any finished task")
    checks: list[Command] = Field([], description="Shell commands that must pass on any finished task")
    roles: list[Role] = Field(min_length=1)
    skills: list[Skill] = Field(min_length=1)


class Drafted(NamedTuple):
    """A model's blueprint. `why` is its reason for the mode, if it chose one."""

    blueprint: Blueprint
    why: str | None


def starter_blueprint(name: str, description: str, mode: Mode, answers: Mapping[str, str]) -> Blueprint:
    """Return a blueprint with general roles and one skill, made without a model.

    `answers` holds what the user said, if anything, of the `audience`, the `criteria` and the `checks`.
    """
    jobs = router.roles_in(description) if mode == "team" else []
    roles = [_starter_role(job, f"Does the {job}'s part of a task.") for job in jobs]
    if not roles:
        roles = [_starter_role("worker", f"Does the work of {name}.")]
    check = answers.get("checks")
    return make_blueprint(
        {
            "name": name,
            "mode": mode,
            "starter": True,
            "summary": one_line(scrub(description), 200),  # Scrubbed first: half a secret would not be recognised.
            "description": description,
            "audience": answers.get("audience") or None,
            "criteria": [answers.get("criteria") or router.DEFAULT_CRITERION],
            "checks": [check] if check else [],
            "roles": roles,
            "skills": [_STARTER_SKILL],
        }
    )


def improve_with_model(base: Blueprint, model: Model, *, may_choose_mode: bool) -> Drafted:
    """Have the model write the roles, skills and criteria of `base`. An invalid draft goes back, with its mistakes."""
    task = fill_template("drafting.md", base, schema=to_json(_draft_schema()), may_choose_mode=may_choose_mode)
    users_answers = base.model_dump(include={"audience", "criteria", "checks"}, exclude_defaults=True)
    request = f"{frame('the request', base.description)}\n{frame('settled already', to_json(users_answers))}"

    feedback = ""
    mistakes = ""
    for _ in range(ATTEMPTS):
        answer = model(task, request + feedback)
        try:
            draft = parse_reply(answer, Draft)
            if may_choose_mode and draft.mode:
                return Drafted(_merge(base, draft, draft.mode), scrub(draft.why or "it gave no reason"))
            return Drafted(_merge(base, draft, base.mode), why=None)
        except BadInput as error:
            mistakes = str(error)
            feedback = f"\n{frame('your last answer', answer)}\nIt cannot be used: {mistakes} Answer again, in full."
    raise FoldmemError(
        f"the model gave no valid blueprint in {ATTEMPTS} tries: {mistakes} Try another, or --blueprint."
    )


def make_blueprint(fields: Mapping[str, Any]) -> Blueprint:
    """Return a checked blueprint of these fields, without any secret or home path. Raises BadInput."""
    try:
        blueprint = Blueprint.model_validate(scrub_json(dict(fields)))
    except ValidationError as error:
        raise BadInput(explain(error)) from None
    messages = [message for _, message in source.inconsistencies(blueprint)]
    if messages:
        raise BadInput(" ".join(messages))
    return blueprint


def _starter_role(id: str, description: str) -> dict[str, object]:
    return {
        "id": id,
        "description": description,
        "instructions": _STARTER_INSTRUCTIONS,
        "skills": [_STARTER_SKILL["id"]],
    }


def _draft_schema() -> dict[str, Any]:
    """Return the JSON schema of a draft, without the fields that a model is not asked for."""
    schema = Draft.model_json_schema()
    del schema["$defs"]["Role"]["properties"]["hosts"]
    del schema["$defs"]["Role"]["properties"]["kind"]
    del schema["$defs"]["Skill"]["properties"]["front_matter"]
    return schema


def _merge(base: Blueprint, draft: Draft, mode: Mode) -> Blueprint:
    """Lay the draft over the base. The user's own criteria and checks stay."""
    fields = base.model_dump()
    # A model may not set a host's own fields, since those can grant permissions and run hooks.
    fields |= draft.model_dump(exclude={"roles": {"__all__": {"hosts"}}, "skills": {"__all__": {"front_matter"}}})
    fields["criteria"] = list(dict.fromkeys(base.criteria + draft.criteria))
    fields["checks"] = list(dict.fromkeys(base.checks + draft.checks))
    fields["mode"] = mode
    fields["starter"] = False
    del fields["why"]
    return make_blueprint(fields)
