"""The brief that an agent reads when it starts: what always holds, then what is current, then where work last stood."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from math import ceil
from typing import NamedTuple

from foldmem.briefing.last_session import last_session
from foldmem.briefing.part import Part
from foldmem.core.facts import Fact, Ticket
from foldmem.core.frames import FramedList
from foldmem.core.records import Pack
from foldmem.core.text import counted, one_line, truncate_to_bytes, utf8_size
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import entries, queries
from foldmem.notes import tree
from foldmem.recall.packs import Lead
from foldmem.recall.passages import row_of
from foldmem.recall.search import Question, search
from foldmem.store import notes, pins, records
from foldmem.store.open_namespace import OpenNamespace

LABEL = "memory from earlier sessions"

# Sections are filled in this order, each with at most this share of the room that is left. A second round then
# offers each of them whatever still remains.
FIRST_SHARES = {
    "master": 0.4,
    "pins": 1.0,
    "waiting": 1.0,
    "facts": 0.45,
    "tasks": 0.3,
    "notes": 0.55,
    "last session": 1.0,
}

TASK_BYTES = 400
TOKENS_PER_NOTE_LINE = 12  # No more lines are tried than the budget could hold at this length.
NOTE_EXTRACT_BYTES = 125  # For a range of notes that has no summary yet.
# The notes are offered at up to this many lengths, each three quarters of the one before.
NOTE_LENGTHS = 16
NOTE_SHRINK = 0.75
MAX_FACT_MATCHES = 20  # For one question, from each namespace.

Sections = dict[str, list[Lead]]  # The entries under each heading. Entries that share an id are alternatives.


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
    namespaces = queries.with_user(namespace)
    note_lines = min(max_note_lines, budget // TOKENS_PER_NOTE_LINE)
    makers: dict[str, Callable[[], list[Lead]]] = {
        "master": lambda: _master_entries(namespaces, budget),
        "pins": lambda: _pin_entries(namespaces),
        "facts": lambda: _fact_entries(namespace, _most_important_first(queries.current(namespace)), session),
        "tasks": lambda: _task_entries(namespace),
        "notes": lambda: _note_entries(namespaces, note_lines, muted),
        "last session": lambda: last_session(namespace, session, muted),
        "waiting": lambda: _ticket_entries(namespace),
    }
    offered: Sections = {}
    for section, make_entries in makers.items():
        candidates = [] if section in without_sections else make_entries()
        offered[section] = [entry for entry in candidates if entry.id not in muted]

    framed = FramedList(LABEL, _all_texts(offered))
    chosen = _choose(offered, framed, budget * BYTES_PER_TOKEN - framed.overhead)
    return _render(framed, offered, chosen)


def brief_part(
    namespace: OpenNamespace, session: str, max_bytes: int, muted: Collection[str], without_sections: Collection[str]
) -> Part:
    """Return the brief as a part of a briefing, within both `max_bytes` and the `brief_budget` setting."""
    settings = namespace.settings
    budget = min(settings.brief_budget, max_bytes // BYTES_PER_TOKEN)
    with namespace.read():
        inspected = brief(namespace, budget, session, settings.wake_lines, muted, without_sections)
    reasons = {item_id: f"in the brief, under {section}" for item_id, section in inspected.items.items()}
    return Part(inspected.pack.text, reasons)


def facts_for(namespace: OpenNamespace, question: Question, budget: int) -> list[Lead]:
    """Return the current facts that bear on a question: the best one, and more while they fit a third of the budget."""
    wants_facts = not question.kind or "fact" in str(question.kind).lower()
    if question.role or question.host or not wants_facts:
        return []
    chosen: list[Lead] = []
    bytes_left = budget * BYTES_PER_TOKEN // 3
    for entry in _fact_entries(namespace, _matching_facts(namespace, question), question.session):
        bytes_left -= utf8_size(entry.heading + entry.text)
        if chosen and bytes_left < 0:
            break
        chosen.append(entry)
    return chosen


def _matching_facts(namespace: OpenNamespace, question: Question) -> list[Fact]:
    """Return the facts of the project and of the user that have the question's words, best first."""
    fact_question = question._replace(kind="fact", session=None)
    matches = []
    for searched in queries.with_user(namespace):
        if records.fact_rows(searched):
            matches += search(searched, fact_question, MAX_FACT_MATCHES, by_meaning=False)
    matches.sort(key=lambda match: match.score, reverse=True)
    rows = [row_of(match.ref) for match in matches]
    facts_by_row = {
        row: queries.marked_if_stale(namespace, fact) for row, _, fact in records.load_facts(namespace, rows)
    }
    return [facts_by_row[row] for row in dict.fromkeys(rows)]


def _master_entries(namespaces: Sequence[OpenNamespace], budget: int) -> list[Lead]:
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
            found.append(Lead(master.id, master.id, text))
    return found


def _pin_entries(namespaces: Sequence[OpenNamespace]) -> list[Lead]:
    found = []
    for namespace in namespaces:
        found += [Lead(pin.id, pin.id, pin.text) for pin in pins.shown(namespace)]
    return found


def _most_important_first(facts: Sequence[Fact]) -> list[Fact]:
    def importance(fact: Fact) -> tuple[float, bool, datetime]:
        return fact.importance, fact.trust == "verified", fact.at

    return sorted(facts, key=importance, reverse=True)


def _fact_entries(namespace: OpenNamespace, facts: Sequence[Fact], session: str | None) -> list[Lead]:
    """Return entries for the facts that apply to this session. Those that an open ticket contradicts are marked."""
    disputed: set[str] = set()
    for ticket in records.listing(namespace, Ticket, live=True):
        if ticket.status == "open":
            disputed.update(ticket.rivals)
    found = []
    for fact in facts:
        if fact.scope != "session" or fact.session == session:
            text = f"[disputed] {fact}" if fact.id in disputed else str(fact)
            found.append(Lead(fact.id, f"{fact.id} {fact.at.date()}", text))
    return found


def _task_entries(namespace: OpenNamespace) -> list[Lead]:
    newest_first = reversed(entries.listing(namespace, "task"))
    return [Lead(task.id, f"{task.id} {task.at.date()}", one_line(task.text, TASK_BYTES)) for task in newest_first]


def _note_entries(namespaces: Sequence[OpenNamespace], max_lines: int, muted: Collection[str]) -> list[Lead]:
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
            found.append(Lead(f"notes {namespace.row}", heading, text))
    return found


def _ticket_entries(namespace: OpenNamespace) -> list[Lead]:
    """Return a count of the tickets that wait for review. Their text is unreviewed, so it is not shown."""
    waiting = records.listing(namespace, Ticket, live=True)
    if not waiting:
        return []
    return [Lead("", counted(len(waiting), "ticket"), "for a person to review, with: foldmem tickets")]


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
        chosen[section] = _entries_within(framed, offered[section], limit - framed.cost(section))
        bytes_left -= _section_bytes(framed, section, chosen[section]) - bytes_before
    return chosen


def _entries_within(framed: FramedList, candidates: Sequence[Lead], max_bytes: int) -> list[Lead]:
    """Take each entry that still fits, in order. Of the alternatives that share an id, take the first that fits."""
    taken: dict[str, Lead] = {}
    bytes_left = max_bytes
    for entry in candidates:
        cost = framed.cost(entry.heading, entry.text)
        if entry.id not in taken and cost <= bytes_left:
            taken[entry.id] = entry
            bytes_left -= cost
    return list(taken.values())


def _section_bytes(framed: FramedList, section: str, section_entries: Sequence[Lead]) -> int:
    if not section_entries:
        return 0
    return framed.cost(section) + sum(framed.cost(entry.heading, entry.text) for entry in section_entries)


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
            rows.append((section, None))
        for entry in section_entries:
            rows.append((entry.heading, entry.text))
            is_stored_item = "_" in entry.id  # Such as fact_… or pin_…. Other ids only group alternatives.
            if is_stored_item:
                sections_by_id[entry.id] = section
    return Inspected(Pack.of(framed.render(rows), list(sections_by_id)), tokens, left_out, sections_by_id)
