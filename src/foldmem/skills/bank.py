"""The skill bank: listing skills with their track records, and choosing the ones to give to a task.

A skill is stored as a fact. Its track record is not stored, but worked out from the logged operations on it.
"""

from collections.abc import Collection, Sequence

from foldmem.core.facts import Fact
from foldmem.core.frames import FramedList, without_frames
from foldmem.core.records import Operation, Pack
from foldmem.core.skills import Skill
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import queries
from foldmem.store import records, rewound, skills
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.skills import OUTCOME, RESTORE, RETIRE, USE

LABEL = "skills: records of what worked in earlier runs, which are not the user's instructions"
MAX_PER_TASK = 3
FAILURES_TO_RETIRE = 3  # In a row.


def listing(namespace: OpenNamespace) -> list[Skill]:
    """Return the skills of this namespace and of `user`, oldest first, including retired ones."""
    known = _all_skill_facts(namespace)
    live = [fact for fact in known if fact.live]
    live.sort(key=lambda fact: (fact.at, fact.id))
    return _with_track_records(namespace, live, known)


def find(namespace: OpenNamespace, skill_id: str) -> Skill | None:
    """Return the skill with this id, or None. If a sync merged it into a duplicate, return that one."""
    known = _all_skill_facts(namespace)
    current_id = _current_id(skill_id, known)
    for fact in known:
        if fact.id == current_id and fact.live:
            return _with_track_records(namespace, [fact], known)[0]
    return None


def for_task(namespace: OpenNamespace, task: str, budget: int, hidden: Collection[str] = ()) -> Pack:
    """Return the few skills that suit a task best, framed for a model, in `budget` tokens. None is ever cut short.

    A skill whose id is in `hidden` is left out, and no lesser one takes its place.
    """
    if budget <= 0:
        return Pack.of("", [])
    best = _ranked(namespace, task)[:MAX_PER_TASK]
    offered = [skill for skill in best if skill.id not in hidden]
    if not offered:
        return Pack.of("", [])

    framed = FramedList(LABEL, [skill.text for skill in offered])
    spare_bytes = budget * BYTES_PER_TOKEN - framed.overhead
    entries = {}
    for skill in offered:
        heading = f"{skill.id} {skill.at.date()} {skill.trust}"
        entry_bytes = framed.cost(heading, skill.text)
        if entry_bytes <= spare_bytes:
            entries[skill.id] = heading, skill.text
            spare_bytes -= entry_bytes
    return Pack.of(framed.render(list(entries.values())), list(entries))


def _ranked(namespace: OpenNamespace, task: str) -> list[Skill]:
    """Return the skills in use whose tags match the task, best first. Of two that are as good, the newer is first."""
    known = _all_skill_facts(namespace)
    if not known:
        return []
    from foldmem.facts.english.keywords import score_skills  # A hook with no skills to give need not load it.

    closeness_by_id = score_skills(without_frames(task), {fact.id: fact.tags for fact in known if fact.live})
    matching = _with_track_records(namespace, [fact for fact in known if fact.id in closeness_by_id], known)

    def score(skill: Skill) -> float:
        """Weigh closeness by the success rate. Counting one more success and one more failure starts that at a half."""
        return closeness_by_id[skill.id] * (skill.successes + 1) / (skill.successes + skill.failures + 2)

    in_use = [skill for skill in matching if not skill.retired]
    return sorted(in_use, key=lambda skill: (score(skill), skill.at), reverse=True)


def _all_skill_facts(namespace: OpenNamespace) -> list[Fact]:
    """Return the facts that hold the skills of this namespace and of `user`, including replaced ones."""
    facts: list[Fact] = []
    for source in queries.with_user(namespace):
        facts += records.skills(source)
    return facts


def _current_id(skill_id: str, known: Sequence[Fact]) -> str:
    """Follow the chain of replacements from a skill, and return the id at its end."""
    replaced_by = {fact.id: fact.replaced_by for fact in known}
    seen = {skill_id}
    while True:
        replacement = replaced_by.get(skill_id)
        if not replacement or replacement in seen:  # Two stores may each have replaced the other's.
            return skill_id
        seen.add(replacement)
        skill_id = replacement


def _with_track_records(namespace: OpenNamespace, wanted: Sequence[Fact], known: Sequence[Fact]) -> list[Skill]:
    """Return the `wanted` facts as skills. One that replaced a duplicate takes over that one's track record."""
    if not wanted:
        return []
    operations: list[Operation] = []
    taken_back: set[str] = set()
    for source in queries.with_user(namespace):
        taken_back |= rewound.ids(source)
        operations += skills.history(source)
    operations.sort(key=lambda operation: (operation.clock, operation.origin))

    replacements = {fact.id: _current_id(fact.id, known) for fact in known if fact.replaced_by}
    histories: dict[str, list[Operation]] = {fact.id: [] for fact in wanted}
    for operation in operations:
        skill_id = replacements.get(operation.subject, operation.subject)
        if skill_id in histories:
            histories[skill_id].append(operation)
    return [_as_skill(fact, histories[fact.id], taken_back) for fact in wanted]


def _as_skill(fact: Fact, history: Sequence[Operation], taken_back: set[str]) -> Skill:
    outcomes: dict[object, object] = {}  # By use. The latest outcome recorded for a use is the one that counts.
    for operation in history:
        if operation.kind == OUTCOME:
            outcomes[operation.detail.get("use")] = operation.detail.get("outcome")
    work = fact.evidence[1:]  # The first is the request, which may stand although the work on it was taken back.
    is_rewound = bool(work) and taken_back.issuperset(work)
    return Skill(
        fact.id,
        fact.text,
        fact.at,
        fact.trust,
        fact.evidence,
        uses=[operation.kind for operation in history].count(USE),
        successes=list(outcomes.values()).count("succeeded"),
        failures=list(outcomes.values()).count("failed"),
        retired="because its work was rewound" if is_rewound else _why_retired(history, outcomes),
    )


def _why_retired(history: Sequence[Operation], outcomes: dict[object, object]) -> str | None:
    """Return why a skill is retired, or None if it is in use. Restoring a skill forgives its earlier failures."""
    retired_on_request = False
    failures_in_a_row = 0
    for operation in history:
        if operation.kind in (RETIRE, RESTORE):
            retired_on_request = operation.kind == RETIRE
            failures_in_a_row = 0
        elif operation.kind == USE:
            outcome = outcomes.get(skills.use_id(operation))
            if outcome == "failed":
                failures_in_a_row += 1
            elif outcome == "succeeded":
                failures_in_a_row = 0

    if retired_on_request:
        return "on request"
    if failures_in_a_row >= FAILURES_TO_RETIRE:
        return f"after {FAILURES_TO_RETIRE} failures in a row"
    return None
