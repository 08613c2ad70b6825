"""The brief that an agent reads when it starts: what always holds, then what is current, then where work last stood."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from math import ceil
from typing import NamedTuple

from foldmem.briefing import master_lines, note_lines, project_commands, sections
from foldmem.briefing.fact_lines import fact_lines, rule_lines
from foldmem.briefing.history import History
from foldmem.briefing.part import Line, Part
from foldmem.briefing.recent_work import RecentWork
from foldmem.briefing.sections import Sections
from foldmem.core.errors import StoreError
from foldmem.core.facts import Fact, Ticket
from foldmem.core.frames import FramedList
from foldmem.core.records import Pack
from foldmem.core.text import counted, one_line, utf8_size
from foldmem.core.times import format_day
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import entries, queries
from foldmem.machine.settings import Settings
from foldmem.store import pins, records
from foldmem.store.open_namespace import OpenNamespace
from foldmem.worklog.update import catch_up

LABEL = "memory from earlier sessions"

CATCH_UP_SECONDS = 0.2  # For an index that is behind. It starts with the latest sessions, which the brief needs.

TASK_BYTES = 400
TOKENS_PER_NOTE_LINE = 12  # No more lines are tried than the budget could hold at this length.


class Inspected(NamedTuple):
    """The brief, with an account of what each of its sections holds."""

    pack: Pack
    parts: dict[str, int]  # The tokens of each section.
    left_out: dict[str, int]  # How many of each section's entries did not fit whole.
    items: dict[str, str]  # The section that each id is in.


def brief(
    namespace: OpenNamespace,
    budget: int,
    session: str | None,
    max_note_lines: int,
    muted: Collection[str] = (),
    without_sections: Collection[str] = (),
) -> Inspected:
    """Return the brief in `budget` tokens, without the items whose ids are `muted`. Call this inside a read.

    `session` is the one that will read it, if that is known.
    """
    return _brief_with_reasons(namespace, budget, session, max_note_lines, muted, without_sections)[0]


def brief_part(
    namespace: OpenNamespace, session: str, max_bytes: int, muted: Collection[str], without_sections: Collection[str]
) -> Part:
    """Return the brief as a part of a briefing, within both `max_bytes` and the `brief_budget` setting."""
    with suppress(StoreError):  # A store that is busy can still brief.
        catch_up(namespace, deadline=time.monotonic() + CATCH_UP_SECONDS)
    max_note_lines = namespace.settings.wake_lines
    with namespace.read():
        budget = unasked_budget(namespace, max_bytes)
        inspected, reasons = _brief_with_reasons(namespace, budget, session, max_note_lines, muted, without_sections)
    return Part(inspected.pack.text, reasons)


def unasked_budget(namespace: OpenNamespace, max_bytes: int) -> int:
    """Return the tokens of a brief that is given unasked, within `max_bytes`.

    A `brief_budget` that the user chose holds for all of the brief, the master context included.
    """
    budget = namespace.settings.brief_budget
    if budget == Settings().brief_budget:
        budget = default_budget(namespace)
    return min(budget, max_bytes // BYTES_PER_TOKEN)


def default_budget(namespace: OpenNamespace) -> int:
    """Return the tokens of a brief for which nobody chose a budget: the usual ones, and the master context's."""
    budget = Settings().brief_budget
    with namespace.read():
        for master in master_lines.whole(queries.with_user(namespace)):
            budget += ceil(utf8_size(master.text) / BYTES_PER_TOKEN)
    return budget


def _brief_with_reasons(
    namespace: OpenNamespace,
    budget: int,
    session: str | None,
    max_note_lines: int,
    muted: Collection[str],
    without_sections: Collection[str],
) -> tuple[Inspected, dict[str, str]]:
    namespaces = queries.with_user(namespace)
    max_note_lines = min(max_note_lines, budget // TOKENS_PER_NOTE_LINE)
    history = History(namespace, session, muted)
    recent = RecentWork(history)
    makers: dict[str, Callable[[], list[Line]]] = {
        "master": lambda: master_lines.whole(namespaces),
        "pins": lambda: _pin_entries(namespaces),
        "facts": lambda: fact_lines(namespace, _most_important_first(queries.current(namespace)), session),
        "rules": lambda: rule_lines(history.withheld),
        "commands": lambda: project_commands.lines(history),
        "tasks": lambda: _task_entries(namespace),
        "notes": lambda: note_lines.alternatives(namespaces, max_note_lines, muted),
        "recent sessions": recent.sessions,
        "unfinished": recent.unfinished,
        "waiting": lambda: _ticket_entries(namespace),
    }
    offered: Sections = {}
    for section, make_entries in makers.items():
        candidates = [] if section in without_sections else make_entries()
        offered[section] = [entry for entry in candidates if entry.id not in muted]

    framed = FramedList(LABEL, _all_texts(offered))
    chosen, announcement = sections.choose(offered, framed, budget * BYTES_PER_TOKEN - framed.overhead)
    return _render(framed, offered, chosen, announcement), _reasons(chosen)


def _pin_entries(namespaces: Sequence[OpenNamespace]) -> list[Line]:
    found = []
    for namespace in namespaces:
        found += [Line(pin.id, pin.id, pin.text) for pin in pins.shown(namespace)]
    return found


def _most_important_first(facts: Sequence[Fact]) -> list[Fact]:
    def importance(fact: Fact) -> tuple[float, bool, datetime]:
        return fact.importance, fact.trust == "verified", fact.at

    return sorted(facts, key=importance, reverse=True)


def _task_entries(namespace: OpenNamespace) -> list[Line]:
    found = []
    for task in reversed(entries.listing(namespace, "task")):
        heading = f"{task.id} {format_day(task.at, namespace.settings.zone)}"
        found.append(Line(task.id, heading, one_line(task.text, TASK_BYTES)))
    return found


def _ticket_entries(namespace: OpenNamespace) -> list[Line]:
    """Return a count of the tickets that wait for review. What a model proposed is not shown."""
    waiting = records.listing(namespace, Ticket, live=True)
    if not waiting:
        return []
    return [Line("", counted(len(waiting), "ticket"), "for a person to review, with: foldmem tickets")]


def _all_texts(sections: Sections) -> list[str]:
    texts = []
    for section_entries in sections.values():
        for entry in section_entries:
            texts += [entry.id, entry.heading, entry.text]
    return texts


def _render(framed: FramedList, offered: Sections, chosen: Sections, announcement: str) -> Inspected:
    rows: list[tuple[str, str | None]] = []
    tokens = {}
    left_out = {}
    sections_by_id = {}
    for section, section_entries in chosen.items():
        tokens[section] = ceil(sections.size(framed, section, section_entries) / BYTES_PER_TOKEN)
        left_out[section] = sections.left_out(offered[section], section_entries)
        if section_entries:
            rows.append((sections.heading(section), None))
        for entry in section_entries:
            rows.append((entry.heading, entry.text))
            if entry.id:
                sections_by_id[entry.id] = section
    if announcement:
        rows.append((announcement, None))
    return Inspected(Pack.of(framed.render(rows), list(sections_by_id)), tokens, left_out, sections_by_id)


def _reasons(chosen: Sections) -> dict[str, str]:
    reasons = {}
    for section, section_entries in chosen.items():
        for entry in section_entries:
            if entry.id:
                place = f"in the brief, under {section}"
                reasons[entry.id] = f"{place}: {entry.reason}" if entry.reason else place
    return reasons
