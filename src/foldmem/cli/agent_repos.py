"""Commands that make and check agent repos: `agent new`, `package` and `verify`. Only asking a model needs an extra."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import MainText, flag, positional, switch
from foldmem.cli.output import Reply, write
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.models import Model
from foldmem.core.text import counted, well_formed
from foldmem.machine import settings

if TYPE_CHECKING:
    from foldmem.builder.blueprint import Blueprint
    from foldmem.builder.router import Route

OUT = flag("--out -o", "the folder to make", metavar="DIR", type=Path, required=True)
REPO = positional("repo", "an agent repo (default: this folder)", metavar="DIR", type=Path, nargs="?", default=Path())
BLUEPRINT_FLAGS = (
    switch("--evolve", "let `agent evolve` propose changes to it"),
    flag("--watch", "a page or file for `agent refresh`; may be repeated", action="append", metavar="SOURCE"),
    flag("--repository", "the git URL that it will have, for its README's line that installs it", metavar="URL"),
)

_ANSWERS_FOR_DEFAULT = ("", "none", "no", "n", "-")


@command(
    'foldmem agent new "A researcher and a writer who turn our commits into release notes" --out notes-team',
    MainText("description", "what the agent is for", required=False),
    OUT,
    flag("--mode", "by default, chosen from the description", choices=("single", "team", "package"), type=str.lower),
    flag("--blueprint", "build from this YAML or JSON, in place of a description", metavar="FILE", type=Path),
    flag("--model -m", "the model that fills in the blueprint (default: the model setting)"),
    flag("--base-url", "any OpenAI-compatible chat endpoint", metavar="URL"),
    *BLUEPRINT_FLAGS,
)
def agent_new(call: Call) -> Reply:
    """Build an agent repo that every host can run, from a description or a blueprint."""
    from foldmem.builder import router

    description = well_formed(call.description or "").strip()
    if bool(description) == bool(call.blueprint):
        raise UsageError("give a description in quotes, or --blueprint FILE. See: foldmem agent new --help")
    if call.blueprint:
        return _build_from_blueprint(call)

    route = router.Route(call.mode, "you chose it") if call.mode else router.route(description)
    notes = [f"Mode: {route.mode}, because {route.reason}."]
    if route.mode == "package":
        return _build_from_workspace(call, _workspace_for(route, description), notes)
    return _build_from_description(call, description, route.mode == "team", notes)


@command(
    "foldmem agent package ../my-workspace --out my-agent",
    positional("source", "a Claude, Codex, Gemini, opencode or plain workspace", type=Path),
    OUT,
    *BLUEPRINT_FLAGS,
)
def agent_package(call: Call) -> Reply:
    """Make an agent repo of a workspace, without what is private. The workspace is not changed."""
    return _build_from_workspace(call, call.source, notes=[])


@command("foldmem agent verify my-agent", REPO)
def agent_verify(call: Call) -> Reply:
    """Check an agent repo's schemas, references, handoffs and host files, and that nothing private is in it."""
    from foldmem.builder.verify import verify

    faults = verify(call.repo)
    if faults:
        call.report(faults, [str(fault) for fault in faults])
        raise FoldmemError(f"{call.repo} has {counted(len(faults), 'fault')}.")
    return Reply([], "No faults: the schemas, references, handoffs and host files agree, and nothing looks private.")


def _build_from_blueprint(call: Call) -> Reply:
    from foldmem.builder import draft, source
    from foldmem.builder.documents import Document
    from foldmem.builder.write import build

    original = source.read(Document.at(call.blueprint, str(call.blueprint)))
    fields = original.model_dump() | _fields_from_flags(call)
    if call.mode:
        fields["mode"] = call.mode
    blueprint = draft.make_blueprint(fields)

    # A repo that is rebuilt from its own blueprint keeps that file as it is, so the file must need no change.
    is_rebuild = call.blueprint.resolve() == (call.out / source.BLUEPRINT).resolve()
    if is_rebuild and blueprint != original:
        raise BadInput(f"{call.blueprint} holds a secret or a home path, or the flags disagree with it. Edit it.")
    changed = build(blueprint, call.out, keep_source=is_rebuild)
    notes = []
    if is_rebuild:
        notes.append(f"{counted(len(changed), 'file')} changed.")
    return Reply(_repo_data(call, blueprint, notes), notes + _describe_repo(call, blueprint))


def _build_from_description(call: Call, description: str, is_team: bool, notes: list[str]) -> Reply:
    """Build a general starter, and have a model fit it to the description if there is one.

    This adds to `notes`. The first of those is about the mode, and is replaced if the model chooses that.
    """
    from foldmem.builder import draft, source
    from foldmem.builder.blueprint import slug
    from foldmem.builder.privacy import scrub
    from foldmem.builder.write import build

    if (call.out / source.BLUEPRINT).exists():
        raise BadInput(f"{call.out} holds an agent already. Choose another folder, or edit its {source.BLUEPRINT}.")
    model = _drafting_model(call, notes)
    answers = _ask_questions(description, notes)
    if scrub(description) != description:
        notes.append("A secret or a home path was taken out of the description.")

    name = slug(call.out.resolve().name, "agent")
    starter = draft.starter_blueprint(name, description, "team" if is_team else "single", answers)
    blueprint = draft.make_blueprint(starter.model_dump() | _fields_from_flags(call))
    if model:
        blueprint, why = draft.improve_with_model(blueprint, model, may_choose_mode=not call.mode)
        if why:
            notes[0] = f"Mode: {blueprint.mode}, because the model chose it: {why}"
    build(blueprint, call.out)
    return Reply(_repo_data(call, blueprint, notes), notes + _describe_repo(call, blueprint))


def _build_from_workspace(call: Call, workspace: Path, notes: list[str]) -> Reply:
    """Package a workspace, and report what was left out of it as private. This adds to `notes`."""
    from foldmem.builder.package import package
    from foldmem.builder.verify import verify

    blueprint, removals, moved = package(workspace, call.out, _fields_from_flags(call))
    for old_path, new_path in moved.items():
        notes.append(f"Moved {old_path} to {new_path}, to make room.")
    for fault in verify(call.out):
        notes.append(f"Still to put right: {fault}")

    lines = ["Left out:" if removals else "Nothing looked private."]
    lines += [f"  {removal}" for removal in removals]
    lines.append("Patterns miss things, so read the result before you publish it.")
    data = _repo_data(call, blueprint, notes) | {"removed": removals}
    return Reply(data, lines + notes + _describe_repo(call, blueprint))


def _workspace_for(route: "Route", description: str) -> Path:
    """Return the folder to package: one that the description names, or else this one if it has an agent's files."""
    from foldmem.builder import router

    if route.source:
        return route.source
    named = router.folders_in(description)
    if named:
        return named[0]
    if router.holds_an_agent(Path()):
        return Path()
    raise UsageError(
        f"{route.reason}, but no folder is named. Run: foldmem agent package SOURCE, or give --mode single"
    )


def _drafting_model(call: Call, notes: list[str]) -> Model | None:
    """Return the model that is to fill in the blueprint, if there is one.

    The model setting may only describe a host's model, with no key or extra behind it. That is a note, not an error.
    """
    configured = settings.load()
    name = call.model or configured.model
    if not name:
        return None
    try:
        from foldmem.agent.side_tasks import as_function

        return as_function(name, configured._replace(base_url=call.base_url or configured.base_url))
    except FoldmemError as error:
        if call.model:
            raise
        notes.append(f"{name} was not asked: {error}")
        return None


def _ask_questions(description: str, notes: list[str]) -> dict[str, str]:
    """Ask what the description leaves open, and return the answers by field. With no terminal, note the defaults."""
    from foldmem.builder import router

    is_interactive = sys.stdin.isatty() and sys.stderr.isatty()
    answers = {}
    for question in router.questions_for(description):
        answers[question.field] = question.default
        default = question.default or "none"
        if not is_interactive:
            notes.append(f"Assumed: {question.text} {default}")
            continue
        write(f"{question.text} [{default}] ", sys.stderr, end="")
        answer = well_formed(sys.stdin.readline()).strip()
        if answer.lower() not in _ANSWERS_FOR_DEFAULT:
            answers[question.field] = answer
    return answers


def _fields_from_flags(call: Call) -> dict[str, object]:
    """Return the blueprint's fields that BLUEPRINT_FLAGS set."""
    fields: dict[str, object] = {}
    if call.evolve:
        fields["evolve"] = True
    if call.watch:
        fields["watch"] = call.watch
    if call.repository:
        fields["repository"] = call.repository
    return fields


def _repo_data(call: Call, blueprint: "Blueprint", notes: list[str]) -> dict[str, object]:
    return {
        "path": str(call.out),
        "name": blueprint.name,
        "mode": blueprint.mode,
        "starter": blueprint.starter,
        "roles": [role.id for role in blueprint.roles],
        "skills": [skill.id for skill in blueprint.skills],
        "notes": notes,
    }


def _describe_repo(call: Call, blueprint: "Blueprint") -> list[str]:
    """Say what was built, and what to do with it next."""
    from foldmem.builder.source import BLUEPRINT

    where = "this folder" if call.out == Path() else call.out
    roles = ", ".join(role.id for role in blueprint.roles)
    skills = ", ".join(skill.id for skill in blueprint.skills)
    out = shlex.quote(str(call.out))
    lines = [f"Built {blueprint.name} in {where}. Roles: {roles}. Skills: {skills or 'none'}."]
    if blueprint.starter:
        blueprint_path = shlex.quote(str(call.out / BLUEPRINT))
        lines += [
            "This is a starter: its roles and skills are general. To fit them to the job, give --model, or edit the",
            f"blueprint (your coding agent can) and run: foldmem agent new --blueprint {blueprint_path} --out {out}",
        ]
    installer = shlex.quote(str(call.out / "scripts/install.sh"))
    lines.append(f'Start a host in that folder, or run: foldmem agent run {out} "TASK"')
    lines.append(f"To install it in a project: sh {installer} PROJECT")
    return lines
