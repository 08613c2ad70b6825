"""Propose lessons for an agent's blueprint, from accepted facts and from results that failed a gate."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path
from typing import Any

from foldmem.builder import agentlas, render, source, write
from foldmem.builder.blueprint import Blueprint, Lesson
from foldmem.builder.documents import Document, as_yaml
from foldmem.builder.privacy import scrub
from foldmem.builder.render import File, Files, as_code
from foldmem.core.errors import BadInput
from foldmem.core.ids import make_id
from foldmem.memory import Memory

# These kinds of fact say how to work. The others describe the project, and are read from memory.
_KINDS_OF_ADVICE = ("procedure", "preference", "insight", "risk", "deprecation")

# From the top-level key "lessons:" to the next line that is neither indented nor an item of its list.
_LESSONS_IN_YAML = r"""(?msix) ^ ["']? lessons ["']? : .*? (?= ^[^\s-] | \Z )"""


def propose_changes(memory: Memory, root: Path) -> Files:
    """Return the new contents of each file that would change if the blueprint's lessons were brought up to date."""
    blueprint = source.read_from_repo(root)
    if not blueprint.evolve:
        raise BadInput(f"self-evolution is off for {blueprint.name}. Add `evolve: true` to {root / source.BLUEPRINT}.")
    evolved = blueprint.model_copy(update={"lessons": _updated_lessons(memory, blueprint)})
    if evolved == blueprint:
        return {}

    changes = {source.BLUEPRINT: File(_blueprint_text(root, evolved).encode())}
    before = render.generated_files(blueprint, root)
    for name, file in render.generated_files(evolved, root).items():
        if file != before[name]:
            changes[name] = file
    return changes


def diff(root: Path, files: Files) -> str:
    """Return a unified diff from what is in the repo to these files."""
    lines: list[str] = []
    for name, file in files.items():
        old = Document.at(root / name, name).text if (root / name).exists() else ""
        new = file.data.decode()
        lines += unified_diff(old.split("\n"), new.split("\n"), f"a/{name}", f"b/{name}", lineterm="")
    return "\n".join(lines)


def apply(root: Path, files: Files) -> None:
    """Write a proposal's files. Only the blueprint may have been edited by hand since the repo was rendered."""
    generated = {name: file for name, file in files.items() if name != source.BLUEPRINT}
    write.update(root, generated)
    write.save(root, source.BLUEPRINT, files[source.BLUEPRINT])


def _updated_lessons(memory: Memory, blueprint: Blueprint) -> list[Lesson]:
    """Return the blueprint's lessons without those whose facts no longer hold, and then the new ones."""
    learned = [*_lessons_from_facts(memory, blueprint), *_lessons_from_failures(memory, blueprint)]
    learned_by_source = {lesson.source: lesson for lesson in learned}

    # Only a reviewed ticket can make its lesson outdated: in a clone, a lesson's ticket may still be waiting.
    reviewed = {ticket.id for ticket in memory.tickets() if not ticket.live}
    outdated = reviewed - learned_by_source.keys()
    kept = [lesson for lesson in blueprint.lessons if lesson.source not in outdated]

    kept_sources = {lesson.source for lesson in kept}
    return kept + [lesson for lesson in learned_by_source.values() if lesson.source not in kept_sources]


def _lessons_from_facts(memory: Memory, blueprint: Blueprint) -> Iterator[Lesson]:
    role_ids = {role.id for role in blueprint.roles}
    role_of_ticket = {ticket.id: ticket.agent for ticket in memory.tickets() if ticket.agent in role_ids}
    for fact in memory.facts():
        is_advice = fact.kind in _KINDS_OF_ADVICE or fact.scope == "agent_repo"
        if is_advice and fact.scope in agentlas.MEMORY_FILES:
            text = str(fact._replace(trust="verified"))  # The person who approves the diff vouches for it.
            yield Lesson(text=scrub(text), role=role_of_ticket.get(fact.ticket), source=fact.ticket)


def _lessons_from_failures(memory: Memory, blueprint: Blueprint) -> Iterator[Lesson]:
    role_ids = [role.id for role in blueprint.roles]
    for verdict in _failed_verdicts(memory, blueprint.name):
        role = verdict["role"]
        if role not in role_ids:
            continue
        for kind, subject in verdict["faults"]:
            advice = _advice(blueprint, kind, subject)
            if advice:
                yield Lesson(text=advice, role=role, source=make_id("fault", role, kind, subject))


def _failed_verdicts(memory: Memory, agent_name: str) -> Iterator[dict[str, Any]]:
    """Yield the metadata of each turn in which a gate refused a result of this agent, oldest session first."""
    for session in reversed(memory.sessions()):
        if not session.name.startswith(f"{agent_name}/"):
            continue
        for turn in memory.session(session.name).turns():
            meta = turn.message.meta or {}
            if meta.get("verdict") == "failed":
                yield meta


def _advice(blueprint: Blueprint, kind: str, subject: str) -> str | None:
    """Return the lesson for a fault. It holds only our words and the blueprint's, never a model's or a tool's."""
    if kind == "evidence" and subject == "":
        return "Results have been refused for their evidence. Copy it from a tool's output, exactly."
    if kind == "check" and subject in blueprint.all_checks:
        command = " ".join(subject.split())
        return f"Results have failed {as_code(command)}. See that it passes first."
    if kind == "criterion" and subject in blueprint.criteria:
        return f"Results have missed this criterion, so check it first: {subject}"
    return None


def _blueprint_text(root: Path, evolved: Blueprint) -> str:
    """Return the blueprint's file with the new lessons. The rest of it stays as it was written, comments too.

    If that edit does not give the right blueprint, as in YAML's flow style, the whole file is written anew.
    """
    old_text = Document.at(root / source.BLUEPRINT, source.BLUEPRINT).text
    text = re.sub(_LESSONS_IN_YAML, "", old_text).rstrip("\n") + "\n"
    if evolved.lessons:
        text += as_yaml({"lessons": [lesson.model_dump(exclude_defaults=True) for lesson in evolved.lessons]})
    try:
        is_right = source.read(Document(source.BLUEPRINT, text)) == evolved
    except BadInput:
        is_right = False
    return text if is_right else source.as_text(evolved)
