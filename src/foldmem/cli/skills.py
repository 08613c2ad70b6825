"""The skill bank: `skills list|show|learn|stats|retire|export`."""

import sys
from collections import Counter

from foldmem.cli.command import Call, command, model_named
from foldmem.cli.flags import PAGE, flag, number, switch
from foldmem.cli.output import Reply, progress_bar, table, write
from foldmem.core.models import Model
from foldmem.core.skills import Skill
from foldmem.core.text import counted, one_line
from foldmem.core.times import minute
from foldmem.display.pages import Framed, Part
from foldmem.machine import settings

SKILL = flag("id", "a skill's id", metavar="ID")
NONE = "There are no skills. To look for some in the stored sessions: foldmem skills learn"
NO_MODEL = (
    "With no model, only commands that failed and then passed are read. For more, give --model or set curator_model."
)


@command("foldmem skills list", switch("--all", "the retired ones too"), PAGE)
def skills_list(call: Call) -> Reply:
    """List the skills in use."""
    found = call.memory.skills(retired=call.all)
    if not found and call.memory.skills(retired=True):
        return Reply(found, "Every skill is retired. See them with --all.")
    return Reply(found, list(map(_framed, found)) or NONE)


@command("foldmem skills show fact_3fa9c1d27e40b5a8", SKILL, PAGE)
def skills_show(call: Call) -> Reply:
    """Show a skill with its record, its tickets and its source turns."""
    skill = call.memory.skill(call.id)
    parts: list[Part] = [_framed(skill), f"{counted(skill.uses, 'use')}: {_outcomes([skill])}."]
    parts += [f"From {each.id}: {each.reason}." for each in call.memory.tickets() if each.fact == skill.id]
    return Reply(skill, parts + [f"Sources, for foldmem unfold: {' '.join(skill.evidence)}"] * bool(skill.evidence))


@command(
    "foldmem skills learn",
    flag("--session", "only in this session (default: in all)", metavar="NAME"),
    flag("--model -m", "the model that writes them (default: the curator_model setting, or none)", metavar="NAME"),
    number("--limit", "ask the model about at most so many pieces of work (default: 50)", default=50),
)
def skills_learn(call: Call) -> Reply:
    """Find skills in the sessions that are stored."""
    model = _model(call)
    with progress_bar("Learning") as progress:
        tickets = call.memory.learn(call.session, model=model, limit=call.limit, progress=progress, warn=_warn)
    count = Counter(ticket.action for ticket in tickets)
    lines = [f"Learned {counted(count['promote'], 'new skill')} in namespace {call.memory.namespace}."]
    lines += [f"Merged {counted(count['merge'], 'repeat')}."] * bool(count["merge"])
    lines += ["See: foldmem skills list"] * bool(count["promote"])
    waiting = [f"Held for a person: {count['needs_review']}. See: foldmem tickets"] * bool(count["needs_review"])
    return Reply(tickets, [" ".join(lines), *waiting, *[NO_MODEL] * (not model)])


@command("foldmem skills stats", PAGE)
def skills_stats(call: Call) -> Reply:
    """Show how often each skill was given, and how that work ended."""
    found = sorted(call.memory.skills(retired=True), key=lambda skill: -skill.uses)
    retired, uses = sum(bool(skill.retired) for skill in found), sum(skill.uses for skill in found)
    totals = {"in_use": len(found) - retired, "retired": retired, "uses": uses}
    totals |= {"successes": sum(s.successes for s in found), "failures": sum(s.failures for s in found)}
    rows = [
        (s.id, s.uses, s.successes, s.failures, "[retired] " * bool(s.retired) + one_line(s.title, 60)) for s in found
    ]
    summary = f"{totals['in_use']} in use, {retired} retired. {counted(uses, 'use')}: {_outcomes(found)}."
    lines = [*table([("ID", "USES", "SUCCEEDED", "FAILED", "WHEN"), *rows]), summary]
    return Reply(totals | {"skills": found}, lines if found else NONE)


@command("foldmem skills retire fact_3fa9c1d27e40b5a8", SKILL, switch("--off", "use it again"))
def skills_retire(call: Call) -> Reply:
    """Stop giving a skill to runs and prompts."""
    skill = call.memory.retire_skill(call.id, not call.off)
    return Reply(skill, f"{skill.id} is {'in use' if call.off else 'retired'}.")


@command(
    "foldmem skills export .claude/skills",
    flag(
        "folder",
        "where to (default: .agents/skills, which all hosts but Claude Code read)",
        nargs="?",
        default=".agents/skills",
        metavar="FOLDER",
    ),
)
def skills_export(call: Call) -> Reply:
    """Write the skills in use as SKILL.md folders."""
    exported = call.memory.export_skills(call.folder)
    done = f"{call.folder} has {counted(len(exported.files), 'skill')}. Read them first: a host takes them as yours."
    stale = [f"No longer in use, so yours to delete: {path}" for path in exported.stale]
    return Reply(exported, [done if exported.files else "There are no skills to write.", *stale])


def _model(call: Call) -> Model | None:
    if not call.model:
        return _configured("curator_model")
    from foldmem.agent.side_tasks import as_function

    return as_function(call.model, settings.load())


def _warn(text: str) -> None:
    write(f"foldmem: {text}", sys.stderr)


def _framed(skill: Skill) -> Framed:
    state = f", retired {skill.retired}" if skill.retired else ""
    return Framed(f"{skill.id} {minute(skill.at)} {skill.trust}{state}", skill.text)


def _outcomes(skills: list[Skill]) -> str:
    successes, failures = sum(skill.successes for skill in skills), sum(skill.failures for skill in skills)
    unknown = sum(skill.uses for skill in skills) - successes - failures
    return f"{successes} succeeded, {failures} failed, {unknown} left no evidence"


def _configured(setting: str) -> Model | None:
    name = getattr(settings.load(), setting)
    return model_named(name) if name else None
