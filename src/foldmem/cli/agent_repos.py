"""Making and checking agent repos: `agent new`, `package` and `verify`. They need no extra, unless a model is used."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import MainText, flag, switch
from foldmem.cli.output import Reply, as_json, write
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.models import Model
from foldmem.core.text import counted, well_formed
from foldmem.machine import settings

if TYPE_CHECKING:
    from foldmem.builder.blueprint import Blueprint

OUT = flag("--out -o", "the folder to make", metavar="DIR", type=Path, required=True)
REPO = flag("repo", "an agent repo (default: this folder)", metavar="DIR", type=Path, nargs="?", default=Path())
OPTIONS = (
    switch("--evolve", "let `agent evolve` propose changes to it"),
    flag("--watch", "a page or file for `agent refresh`; may be repeated", action="append", metavar="SOURCE"),
)


@command(
    'foldmem agent new "A researcher and a writer who turn our commits into release notes" --out notes-team',
    MainText("description", "what the agent is for", required=False),
    OUT,
    flag("--mode", "by default, chosen from the description", choices=("single", "team", "package"), type=str.lower),
    flag("--blueprint", "build from this YAML or JSON, in place of a description", metavar="FILE", type=Path),
    flag("--model -m", "the model that fills in the blueprint (default: the model setting)"),
    flag("--base-url", "any OpenAI-compatible chat endpoint", metavar="URL"),
    *OPTIONS,
)
def agent_new(call: Call) -> Reply:
    """Build an agent repo that every host can run, from a description or a blueprint."""
    from foldmem.builder import router

    description = well_formed(call.description or "").strip()
    if bool(description) == bool(call.blueprint):
        raise UsageError("give a description in quotes, or --blueprint FILE. See: foldmem agent new --help")
    if call.blueprint:
        return _from_blueprint(call)
    route = router.Route(call.mode, "you chose it") if call.mode else router.route(description)
    notes = [f"Mode: {route.mode}, because {route.reason}."]
    if route.mode != "package":
        return _from_description(call, description, route.mode == "team", notes)
    here = [Path()] * router.has_material(Path())
    if not (source := route.source or next(iter(router.folders_in(description) + here), None)):
        raise UsageError(
            f"{route.reason}, but no folder is named. Run: foldmem agent package SOURCE, or give --mode single"
        )
    return _packaged(call, source, notes)


@command(
    "foldmem agent package ../my-workspace --out my-agent",
    flag("source", "a Claude, Codex, Gemini, opencode or plain workspace", metavar="SOURCE", type=Path),
    OUT,
    *OPTIONS,
)
def agent_package(call: Call) -> Reply:
    """Make an agent repo of a workspace, less all that is private. The workspace is not changed."""
    return _packaged(call, call.source, [])


@command("foldmem agent verify my-agent", REPO)
def agent_verify(call: Call) -> Reply:
    """Check an agent repo's schemas, references, handoffs and host files, and that nothing private is in it."""
    from foldmem.builder.verify import verify

    if not (problems := verify(call.repo)):
        return Reply(
            [], "No faults: the schemas, references, handoffs and host files agree, and nothing looks private."
        )
    write(as_json(problems) if call.json else "\n".join(map(str, problems)))
    raise FoldmemError(f"{call.repo} has {counted(len(problems), 'fault')}.")


def _from_blueprint(call: Call) -> Reply:
    from foldmem.builder import draft, source
    from foldmem.builder import write as writing
    from foldmem.builder.documents import Document

    given = source.read(Document.at(call.blueprint, str(call.blueprint)))
    blueprint = draft.assembled(given.model_dump() | _options(call) | ({"mode": call.mode} if call.mode else {}))
    is_in_place = call.blueprint.resolve() == (call.out / source.BLUEPRINT).resolve()
    if is_in_place and blueprint != given:
        raise BadInput(f"{call.blueprint} holds a secret or a home path, or the flags disagree with it. Edit it.")
    changed = writing.build(blueprint, call.out, keep_source=is_in_place)
    return _built(call, blueprint, [f"{counted(len(changed), 'file')} changed."] * is_in_place)


def _from_description(call: Call, description: str, is_team: bool, notes: list[str]) -> Reply:
    from foldmem.builder import draft, router, source
    from foldmem.builder import write as writing
    from foldmem.builder.blueprint import slug
    from foldmem.builder.privacy import scrubbed

    if (call.out / source.BLUEPRINT).exists():
        raise BadInput(f"{call.out} holds an agent already. Choose another folder, or edit its {source.BLUEPRINT}.")
    model, answers = _model(call, notes), {}
    for question in router.questions_for(description):
        if sys.stdin.isatty() and sys.stderr.isatty():
            write(f"{question.text} [{question.default or 'none'}] ", sys.stderr, end="")
            answer = well_formed(sys.stdin.readline()).strip()
            answers[question.field] = question.default if answer.lower() in ("", "none", "no", "n", "-") else answer
        else:
            notes.append(f"Assumed: {question.text} {question.default or 'none'}")
            answers[question.field] = question.default
    notes += ["A secret or a home path was taken out of the description."] * (scrubbed(description) != description)
    base = draft.starter(slug(call.out.resolve().name, "agent"), description, "team" if is_team else "single", answers)
    blueprint = draft.assembled(base.model_dump() | _options(call))
    blueprint = draft.drafted(blueprint, model) if model else blueprint
    writing.build(blueprint, call.out)
    return _built(call, blueprint, notes)


def _packaged(call: Call, source: Path, notes: list[str]) -> Reply:
    from foldmem.builder.package import package
    from foldmem.builder.verify import verify

    blueprint, removals, moved = package(source, call.out, _options(call))
    notes += [f"Moved {old} to {new}, to make room." for old, new in moved.items()]
    notes += [f"Still to put right: {problem}" for problem in verify(call.out)]
    reply = _built(call, blueprint, notes, removed=removals)
    listed = ["Left out:", *(f"  {removal}" for removal in removals)] if removals else ["Nothing looked private."]
    listed += ["Patterns miss things, so read the result before you publish it."]
    return reply._replace(text=[*listed, *reply.text])


def _model(call: Call, notes: list[str]) -> Model | None:
    """The model setting may only describe a host's model, with no key or extra behind it."""
    given = settings.load()
    if not (name := call.model or given.model):
        return None
    try:
        from foldmem.agent.side_tasks import as_function

        return as_function(name, given._replace(base_url=call.base_url or given.base_url))
    except FoldmemError as error:
        if call.model:
            raise
        notes.append(f"{name} was not asked: {error}")
        return None


def _options(call: Call) -> dict[str, object]:
    return {name: value for name in ("evolve", "watch") if (value := getattr(call, name))}


def _built(call: Call, blueprint: "Blueprint", notes: list[str], **more: object) -> Reply:
    from shlex import quote

    from foldmem.builder.source import BLUEPRINT

    roles, skills = [role.id for role in blueprint.roles], [skill.id for skill in blueprint.skills]
    data = {"path": str(call.out), "name": blueprint.name, "mode": blueprint.mode, "starter": blueprint.starter}
    out, source = quote(str(call.out)), quote(str(call.out / BLUEPRINT))
    starter = [
        "This is a starter: its roles and skills are general. To fit them to the job, give --model, or edit the",
        f"blueprint (your coding agent can) and run: foldmem agent new --blueprint {source} --out {out}",
    ]
    where = "this folder" if call.out == Path() else call.out
    lines = [
        f"Built {blueprint.name} in {where}. Roles: {', '.join(roles)}. Skills: {', '.join(skills) or 'none'}.",
        *starter * blueprint.starter,
        f'Start a host in that folder, or run: foldmem agent run {out} "TASK"',
        f"To install it in a project: sh {quote(str(call.out / 'scripts/install.sh'))} PROJECT",
    ]
    return Reply(data | {"roles": roles, "skills": skills, "notes": notes} | more, [*notes, *lines])
