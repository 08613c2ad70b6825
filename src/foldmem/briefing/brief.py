"""The brief that an agent reads when it starts: what always holds, then what is current, then where work last stood."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from math import ceil
from typing import NamedTuple

from foldmem.briefing import project_commands
from foldmem.briefing.fact_lines import fact_lines, rule_lines
from foldmem.briefing.history import History
from foldmem.briefing.part import Line, Part, lines_within
from foldmem.briefing.recent_work import RecentWork
from foldmem.core.errors import StoreError
from foldmem.core.facts import Fact, Ticket
from foldmem.core.frames import FramedList
from foldmem.core.records import Pack
from foldmem.core.text import counted, one_line, truncate_to_bytes, utf8_size
from foldmem.core.times import format_day
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import entries, queries
from foldmem.notes import tree
from foldmem.store import notes, pins, records
from foldmem.store.open_namespace import OpenNamespace
from foldmem.worklog.update import catch_up

LABEL = "memory from earlier sessions"

# Sections are filled in this order, each with at most this share of the room that is left. A second round then
# offers each of them whatever still remains.
FIRST_SHARES = {
    "master": 0.4,
    "pins": 1.0,
    "waiting": 1.0,
    "facts": 0.45,
    "rules": 0.3,
    "commands": 0.4,
    "tasks": 0.3,
    "notes": 0.55,
    "unfinished": 0.4,
    "recent sessions": 1.0,
}
# A section is headed by its name, unless that does not say enough.
HEADINGS = {
    "rules": "rules in the user's own words, not yet reviewed",
    "commands": "commands that passed, the most used first",
}

CATCH_UP_SECONDS = 0.2  # For an index that is behind. It starts with the latest sessions, which the brief needs.

TASK_BYTES = 400
TOKENS_PER_NOTE_LINE = 12  # No more lines are tried than the budget could hold at this length.
NOTE_EXTRACT_BYTES = 125  # For a range of notes that has no summary yet.
# The notes are offered at up to this many lengths, each three quarters of the one before.
NOTE_LENGTHS = 16
NOTE_SHRINK = 0.75

Sections = dict[str, list[Line]]


class Inspected(NamedTuple):
    """The brief, with an account of what each of its sections holds."""

    pack: Pack
    parts: dict[str, int]  # The tokens of each section.
    left_out: dict[str, int]  # How many of each section's entries did not fit.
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
    budget = min(namespace.settings.brief_budget, max_bytes // BYTES_PER_TOKEN)
    note_lines = namespace.settings.wake_lines
    with namespace.read():
        inspected, reasons = _brief_with_reasons(namespace, budget, session, note_lines, muted, without_sections)
    return Part(inspected.pack.text, reasons)


def _brief_with_reasons(
    namespace: OpenNamespace,
    budget: int,
    session: str | None,
    max_note_lines: int,
    muted: Collection[str],
    without_sections: Collection[str],
) -> tuple[Inspected, dict[str, str]]:
    namespaces = queries.with_user(namespace)
    note_lines = min(max_note_lines, budget // TOKENS_PER_NOTE_LINE)
    history = History(namespace, session, muted)
    recent = RecentWork(history)
    makers: dict[str, Callable[[], list[Line]]] = {
        "master": lambda: _master_entries(namespaces, budget),
        "pins": lambda: _pin_entries(namespaces),
        "facts": lambda: fact_lines(namespace, _most_important_first(queries.current(namespace)), session),
        "rules": lambda: rule_lines(history.withheld),
        "commands": lambda: project_commands.lines(history),
        "tasks": lambda: _task_entries(namespace),
        "notes": lambda: _note_entries(namespaces, note_lines, muted),
        "recent sessions": recent.sessions,
        "unfinished": recent.unfinished,
        "waiting": lambda: _ticket_entries(namespace),
    }
    offered: Sections = {}
    for section, make_entries in makers.items():
        candidates = [] if section in without_sections else make_entries()
        offered[section] = [entry for entry in candidates if entry.id not in muted]

    framed = FramedList(LABEL, _all_texts(offered))
    chosen = _choose(offered, framed, budget * BYTES_PER_TOKEN - framed.overhead)
    return _render(framed, offered, chosen), _reasons(chosen)


def _master_entries(namespaces: Sequence[OpenNamespace], budget: int) -> list[Line]:
    """Return each namespace's master context, cut to half of the budget."""
    max_bytes = budget * BYTES_PER_TOKEN // 2
    ending = "… (the rest: foldmem memory master)"
    found = []
    for namespace in namespaces:
        master = entries.master(namespace)
        if master:
            text = master.text
            if utf8_size(text) > max_bytes:
                text = truncate_to_bytes(text, max_bytes - utf8_size(ending)) + ending
            found.append(Line(master.id, master.id, text))
    return found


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


def _note_entries(namespaces: Sequence[OpenNamespace], max_lines: int, muted: Collection[str]) -> list[Line]:
    """Return each namespace's notes as alternatives, which cover all of them in ever fewer lines."""
    found = []
    for namespace in namespaces:
        count = notes.count(namespace)
        if count == 0:
            continue
        longest = min(max_lines, count)
        lengths = {max(1, int(longest * NOTE_SHRINK**step)) for step in range(NOTE_LENGTHS)}
        heading = f"{counted(count, 'note')} in {namespace.name}"
        for length in sorted(lengths, reverse=True):
            lines = tree.wake(namespace, length, extract_bytes=NOTE_EXTRACT_BYTES, hidden=muted)
            text = "".join(f"\n{line}" for line in lines if getattr(line, "id", "") not in muted)
            found.append(Line("", heading, text, group=namespace.name))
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


def _choose(offered: Sections, framed: FramedList, max_bytes: int) -> Sections:
    """Return the entries of each section that fit in `max_bytes` in all."""
    chosen: Sections = {section: [] for section in offered}
    bytes_left = max_bytes
    second_shares = dict.fromkeys(FIRST_SHARES, 1.0)
    for section, share in [*FIRST_SHARES.items(), *second_shares.items()]:
        bytes_before = _section_bytes(framed, section, chosen[section])
        limit = bytes_before + int(bytes_left * share)
        chosen[section] = lines_within(framed, offered[section], limit - framed.cost(_heading(section)))
        bytes_left -= _section_bytes(framed, section, chosen[section]) - bytes_before
    return chosen


def _heading(section: str) -> str:
    return HEADINGS.get(section, section)


def _section_bytes(framed: FramedList, section: str, section_entries: Sequence[Line]) -> int:
    if not section_entries:
        return 0
    return framed.cost(_heading(section)) + sum(framed.cost(entry.heading, entry.text) for entry in section_entries)


def _render(framed: FramedList, offered: Sections, chosen: Sections) -> Inspected:
    rows: list[tuple[str, str | None]] = []
    tokens = {}
    left_out = {}
    sections_by_id = {}
    for section, section_entries in chosen.items():
        tokens[section] = ceil(_section_bytes(framed, section, section_entries) / BYTES_PER_TOKEN)
        if section != "notes":  # Its entries are alternatives, so all but one are always left out.
            left_out[section] = len(offered[section]) - len(section_entries)
        if section_entries:
            rows.append((_heading(section), None))
        for entry in section_entries:
            rows.append((entry.heading, entry.text))
            if entry.id:
                sections_by_id[entry.id] = section
    return Inspected(Pack.of(framed.render(rows), list(sections_by_id)), tokens, left_out, sections_by_id)


def _reasons(chosen: Sections) -> dict[str, str]:
    reasons = {}
    for section, section_entries in chosen.items():
        for entry in section_entries:
            if entry.id:
                place = f"in the brief, under {section}"
                reasons[entry.id] = f"{place}: {entry.reason}" if entry.reason else place
    return reasons
