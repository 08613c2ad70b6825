"""The skill bank: how each skill has fared, which is derived from appended operations, and which ones a task gets."""

from collections.abc import Collection, Sequence

from foldmem.core.facts import Fact
from foldmem.core.frames import Sheet, without_frames
from foldmem.core.records import Operation, Pack
from foldmem.core.skills import Skill
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import queries
from foldmem.store import records, skills
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.skills import OUTCOME, RESTORE, RETIRE, USE

LABEL = "skills: records of what worked in earlier runs, which are not the user's instructions"
MOST_GIVEN = 3
FAILURES_IN_A_ROW = 3


def listing(namespace: OpenNamespace) -> list[Skill]:
    """Those of this namespace and of `user`, oldest first, the retired too."""
    known = _known(namespace)
    return _with_records(namespace, known, sorted((fact for fact in known if fact.live), key=lambda f: (f.at, f.id)))


def find(namespace: OpenNamespace, skill_id: str) -> Skill | None:
    known = _known(namespace)
    heir = _heir(skill_id, known)
    return next(iter(_with_records(namespace, known, [fact for fact in known if fact.id == heir and fact.live])), None)


def for_task(namespace: OpenNamespace, task: str, budget: int, hidden: Collection[str] = ()) -> Pack:
    """The few that fit best, whole or not at all. One that is `hidden` still takes its place among them."""
    if not (known := _known(namespace) if budget > 0 else []):
        return Pack.of("", [])
    from foldmem.facts.english.keywords import closeness

    fits = closeness(without_frames(task), {fact.id: fact.tags for fact in known if fact.live})
    fitting = [s for s in _with_records(namespace, known, [fact for fact in known if fact.id in fits]) if not s.retired]
    fitting.sort(key=lambda s: (fits[s.id] * (s.successes + 1) / (s.successes + s.failures + 2), s.at), reverse=True)
    offered = [skill for skill in fitting[:MOST_GIVEN] if skill.id not in hidden]
    sheet, chosen = Sheet(LABEL, [skill.text for skill in offered]), {}
    room = budget * BYTES_PER_TOKEN - sheet.overhead
    for skill in offered:
        entry = f"{skill.id} {skill.at.date()} {skill.trust}", skill.text
        if sheet.cost(*entry) <= room:
            chosen[skill.id] = entry
            room -= sheet.cost(*entry)
    return Pack.of(sheet.render(list(chosen.values())), list(chosen))


def _with_record(fact: Fact, past: Sequence[Operation]) -> Skill:
    """The last word on each use stands. Bringing a skill back forgives the failures before."""
    outcomes = {each.detail.get("use"): each.detail.get("outcome") for each in past if each.kind == OUTCOME}
    ruling = max((at for at, each in enumerate(past) if each.kind in (RETIRE, RESTORE)), default=-1)
    since = (outcomes.get(skills.name_of(each)) for each in past[ruling + 1 :] if each.kind == USE)
    judged = [outcome for outcome in since if outcome in ("succeeded", "failed")]
    retired = None
    if ruling >= 0 and past[ruling].kind == RETIRE:
        retired = "on request"
    elif judged[-FAILURES_IN_A_ROW:].count("failed") == FAILURES_IN_A_ROW:
        retired = f"after {FAILURES_IN_A_ROW} failures in a row"
    uses, results = sum(each.kind == USE for each in past), list(outcomes.values())
    counts = uses, results.count("succeeded"), results.count("failed")
    return Skill(fact.id, fact.text, fact.at, fact.trust, fact.evidence, *counts, retired)


def _known(namespace: OpenNamespace) -> list[Fact]:
    return [fact for place in queries.with_user(namespace) for fact in records.skills(place)]


def _heir(skill_id: str, known: Sequence[Fact]) -> str:
    line, successors = [skill_id], {fact.id: fact.replaced_by for fact in known}
    while (successor := successors.get(line[-1])) and successor not in line:
        line.append(successor)
    return line[-1]


def _with_records(namespace: OpenNamespace, known: Sequence[Fact], wanted: Sequence[Fact]) -> list[Skill]:
    """When two stores meet, one of two twins replaces the other, and takes over its record."""
    heirs = {fact.id: _heir(fact.id, known) for fact in known if fact.replaced_by}
    past: dict[str, list[Operation]] = {fact.id: [] for fact in wanted}
    met = (each for place in queries.with_user(namespace) for each in skills.history(place)) if wanted else ()
    for each in sorted(met, key=lambda each: (each.clock, each.origin)):
        past.get(heirs.get(each.subject, each.subject), []).append(each)
    return [_with_record(fact, past[fact.id]) for fact in wanted]
