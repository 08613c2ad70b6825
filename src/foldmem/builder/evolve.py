"""Self-evolution: accepted tickets and failed checks become lessons in the blueprint, if a person agrees."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from foldmem.builder import agentlas, render, source, write
from foldmem.builder.blueprint import Blueprint, Lesson
from foldmem.builder.documents import Document, as_yaml
from foldmem.builder.privacy import scrubbed
from foldmem.builder.render import File, Files, code
from foldmem.core.errors import BadInput
from foldmem.core.ids import make_id
from foldmem.memory import Memory

# Other facts describe the project, and are read from memory. These say how to work.
_GUIDING = ("procedure", "preference", "insight", "risk", "deprecation")
_LESSONS = r"""(?msi)^["']?lessons["']?:.*?(?=^[^\s-]|\Z)"""


def proposal(memory: Memory, root: Path) -> Files:
    """The files that would change, as they would be."""
    blueprint = source.of_repo(root)
    if not blueprint.evolve:
        raise BadInput(f"self-evolution is off for {blueprint.name}. Add `evolve: true` to {root / source.BLUEPRINT}.")
    known = {ticket.id for ticket in memory.tickets() if not ticket.live}  # In a clone, a lesson's ticket may wait.
    drawn = {lesson.source: lesson for lesson in (*_from_facts(memory, blueprint), *_from_faults(memory, blueprint))}
    kept = [lesson for lesson in blueprint.lessons if lesson.source in drawn or lesson.source not in known]
    had = {lesson.source for lesson in kept}
    evolved = blueprint.model_copy(update={"lessons": kept + [each for key, each in drawn.items() if key not in had]})
    if evolved == blueprint:
        return {}
    before, after = (render.rendered(each, root) for each in (blueprint, evolved))
    changed = {name: file for name, file in after.items() if file != before[name]}
    return {source.BLUEPRINT: File(_with_lessons(root, evolved).encode())} | changed


def diff(root: Path, files: Files) -> str:
    def lines(name: str) -> Iterator[str]:
        old = Document.at(root / name, name).text if (root / name).exists() else ""
        return unified_diff(
            old.split("\n"), files[name].data.decode().split("\n"), f"a/{name}", f"b/{name}", lineterm=""
        )

    return "\n".join(line for name in files for line in lines(name))


def apply(root: Path, files: Files) -> None:
    """The blueprint is its owner's to edit, so it alone may have changed since it was last rendered."""
    write.update(root, {name: file for name, file in files.items() if name != source.BLUEPRINT})
    write.put(root, source.BLUEPRINT, files[source.BLUEPRINT])


def _from_facts(memory: Memory, blueprint: Blueprint) -> Iterator[Lesson]:
    proposers = {ticket.id: ticket.agent for ticket in memory.tickets()}
    for fact in memory.facts():
        if fact.scope in agentlas.ROOTS and (fact.kind in _GUIDING or fact.scope == "agent_repo"):
            role = next((role.id for role in blueprint.roles if role.id == proposers.get(fact.ticket)), None)
            text = str(fact._replace(trust="verified"))  # Approval of the diff vouches for it.
            yield Lesson(text=scrubbed(text), role=role, source=fact.ticket)


def _from_faults(memory: Memory, blueprint: Blueprint) -> Iterator[Lesson]:
    """In our words and the blueprint's, and never a model's or a tool's."""
    checks = [*blueprint.checks, *(check for role in blueprint.roles for check in role.checks)]
    advice = {("evidence", ""): "Results have been refused for their evidence. Copy it from a tool's output, exactly."}
    advice |= {
        ("check", c): f"Results have failed {code(' '.join(c.split()))}. See that it passes first." for c in checks
    }
    advice |= {
        ("criterion", c): f"Results have missed this criterion, so check it first: {c}" for c in blueprint.criteria
    }
    runs = (info.name for info in reversed(memory.sessions()) if info.name.startswith(f"{blueprint.name}/"))
    for meta in (turn.message.meta or {} for name in runs for turn in memory.session(name).turns()):
        if meta.get("verdict") == "failed" and any(role.id == meta["role"] for role in blueprint.roles):
            for kind, subject in (fault for fault in map(tuple, meta["faults"]) if fault in advice):
                origin = make_id("fault", meta["role"], kind, subject)
                yield Lesson(text=advice[kind, subject], role=meta["role"], source=origin)


def _with_lessons(root: Path, evolved: Blueprint) -> str:
    """The rest of the file stays as it was written, comments too, unless it is in YAML's flow style."""
    rest = re.sub(_LESSONS, "", Document.at(root / source.BLUEPRINT, source.BLUEPRINT).text).rstrip("\n")
    lessons = [lesson.model_dump(exclude_defaults=True) for lesson in evolved.lessons]
    text = f"{rest}\n{as_yaml({'lessons': lessons}) * bool(lessons)}"
    try:
        return text if source.read(Document(source.BLUEPRINT, text)) == evolved else source.written(evolved)
    except BadInput:
        return source.written(evolved)
