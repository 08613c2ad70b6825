"""Commands for the skills learned from past work: `skills list`, `show`, `learn`, `stats`, `retire` and `export`."""

from collections import Counter

from foldmem.cli.command import Call, command, model_named
from foldmem.cli.flags import PAGE, flag, number, positional, switch
from foldmem.cli.output import Reply, progress_bar, table, warn
from foldmem.core.facts import Ticket
from foldmem.core.skills import Skill
from foldmem.core.text import counted, one_line
from foldmem.display.pages import Framed, Part, framed_record
from foldmem.machine import settings

SKILL_ID = positional("id", "a skill's id")
TITLE_BYTES = 60  # Of a skill's title, in a table.
NO_SKILLS = "There are no skills. To look for some in the stored sessions: foldmem skills learn"
NO_MODEL = (
    "With no model, only commands that failed and then passed are read. For more, give --model or set curator_model."
)


@command("foldmem skills list", switch("--all", "the retired ones too"), PAGE)
def skills_list(call: Call) -> Reply:
    """List the skills in use."""
    skills = call.memory.skills(retired=call.all)
    if skills:
        return Reply(skills, [_framed_skill(skill) for skill in skills])
    if call.memory.skills(retired=True):
        return Reply([], "Every skill is retired. See them with --all.")
    return Reply([], NO_SKILLS)


@command("foldmem skills show fact_3fa9c1d27e40b5a8", SKILL_ID, PAGE)
def skills_show(call: Call) -> Reply:
    """Show a skill with its record, its tickets and its source turns."""
    skill = call.memory.skill(call.id)
    parts: list[Part] = [_framed_skill(skill), _outcomes(skill.uses, skill.successes, skill.failures)]
    for ticket in call.memory.tickets():
        if ticket.fact == skill.id:
            parts.append(f"From {ticket.id}: {ticket.reason}.")
    if skill.evidence:
        parts.append(f"Sources, for foldmem unfold: {' '.join(skill.evidence)}")
    return Reply(skill, parts)


@command(
    "foldmem skills learn",
    flag("--session", "only in this session (default: in all)", metavar="NAME"),
    flag("--model -m", "the model that writes them (default: the curator_model setting, or none)", metavar="NAME"),
    number("--limit", "ask the model about at most so many pieces of work (default: 50)", default=50),
)
def skills_learn(call: Call) -> Reply:
    """Find skills in the sessions that are stored."""
    model = model_named(call.model or settings.load().curator_model)
    with progress_bar("Learning") as progress:
        tickets = call.memory.learn(call.session, model=model, limit=call.limit, progress=progress, warn=warn)
    lines = _describe_learned(tickets, call.memory.namespace)
    if model is None:
        lines.append(NO_MODEL)
    return Reply(tickets, lines)


@command("foldmem skills stats", PAGE)
def skills_stats(call: Call) -> Reply:
    """Show how often each skill was given, and how that work ended."""
    skills = sorted(call.memory.skills(retired=True), key=lambda skill: skill.uses, reverse=True)
    totals = _totals(skills)
    data = totals | {"skills": skills}
    if not skills:
        return Reply(data, NO_SKILLS)
    rows = [_stats_row(skill) for skill in skills]
    lines = table(rows, header=("ID", "USES", "SUCCEEDED", "FAILED", "WHEN"))
    outcomes = _outcomes(totals["uses"], totals["successes"], totals["failures"])
    lines.append(f"{totals['in_use']} in use, {totals['retired']} retired. {outcomes}")
    return Reply(data, lines)


@command("foldmem skills retire fact_3fa9c1d27e40b5a8", SKILL_ID, switch("--off", "use it again"))
def skills_retire(call: Call) -> Reply:
    """Stop giving a skill to runs and prompts."""
    skill = call.memory.retire_skill(call.id, not call.off)
    state = "in use" if call.off else "retired"
    return Reply(skill, f"{skill.id} is {state}.")


@command(
    "foldmem skills export .claude/skills",
    positional(
        "folder",
        "where to (default: .agents/skills, which all hosts but Claude Code read)",
        nargs="?",
        default=".agents/skills",
    ),
)
def skills_export(call: Call) -> Reply:
    """Write the skills in use as SKILL.md folders."""
    exported = call.memory.export_skills(call.folder)
    if exported.files:
        count = counted(len(exported.files), "skill")
        lines = [f"{call.folder} has {count}. Read them first: a host takes them as yours."]
    else:
        lines = ["There are no skills to write."]
    for path in exported.stale:
        lines.append(f"No longer in use, so yours to delete: {path}")
    return Reply(exported, lines)


def _framed_skill(skill: Skill) -> Framed:
    details: str = skill.trust
    if skill.retired:
        details += f", retired {skill.retired}"
    return framed_record(skill, skill.text, details)


def _describe_learned(tickets: list[Ticket], namespace: str) -> list[str]:
    """Say how many of the proposed skills were new, how many were duplicates, and how many wait for review."""
    actions = Counter(ticket.action for ticket in tickets)
    summary = f"Learned {counted(actions['promote'], 'new skill')} in namespace {namespace}."
    if actions["merge"]:
        summary += f" Merged {counted(actions['merge'], 'repeat')}."
    if actions["promote"]:
        summary += " See: foldmem skills list"
    lines = [summary]
    if actions["needs_review"]:
        lines.append(f"Held for a person: {actions['needs_review']}. See: foldmem tickets")
    return lines


def _totals(skills: list[Skill]) -> dict[str, int]:
    totals = {"in_use": 0, "retired": 0, "uses": 0, "successes": 0, "failures": 0}
    for skill in skills:
        state = "retired" if skill.retired else "in_use"
        totals[state] += 1
        totals["uses"] += skill.uses
        totals["successes"] += skill.successes
        totals["failures"] += skill.failures
    return totals


def _stats_row(skill: Skill) -> list[object]:
    title = one_line(skill.title, TITLE_BYTES)
    if skill.retired:
        title = f"[retired] {title}"
    return [skill.id, skill.uses, skill.successes, skill.failures, title]


def _outcomes(uses: int, successes: int, failures: int) -> str:
    unknown = uses - successes - failures
    return f"{counted(uses, 'use')}: {successes} succeeded, {failures} failed, {unknown} left no evidence."
