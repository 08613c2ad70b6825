"""The brief: what an agent reads when it starts. The permanent, then the current, then where work last stood."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from foldmem.briefing.last_session import last_session
from foldmem.core.facts import Fact, Ticket
from foldmem.core.frames import Sheet
from foldmem.core.records import Pack
from foldmem.core.text import counted, head, one_line, size
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import entries, queries
from foldmem.notes import tree
from foldmem.recall.packs import Lead
from foldmem.recall.passages import row_of
from foldmem.recall.search import Question, finder
from foldmem.recall.select import search
from foldmem.store import notes, pins, records
from foldmem.store.open_namespace import OpenNamespace

LABEL = "memory from earlier sessions"
# In order of appearance, each part's first claim on the room that is left. What a part leaves goes to the others.
SHARES = {"master": 0.4, "pins": 1.0, "facts": 0.45, "tasks": 0.3, "notes": 0.55, "last session": 1.0, "waiting": 1.0}


class Inspected(NamedTuple):
    pack: Pack
    parts: dict[str, int]  # Tokens.
    left_out: dict[str, int]  # Entries that did not fit.
    items: dict[str, str]  # The part that each id is in.


def brief(
    namespace: OpenNamespace, budget: int, session: str | None, most_notes: int, hidden: Collection[str] = ()
) -> Inspected:
    """`session` is the one that will read it, if that is known."""
    places = queries.with_user(namespace)
    waiting = records.listing(namespace, Ticket, live=True)
    review = Lead("", counted(len(waiting), "ticket"), "for a person to review, with: foldmem tickets")
    offered = {
        "master": [_master(entry.id, entry.text, budget) for place in places if (entry := entries.master(place))],
        "pins": [Lead(pin.id, pin.id, pin.text) for place in places for pin in pins.active(place)],
        "facts": fact_leads(namespace, sorted(queries.current(namespace), key=_weight, reverse=True), session),
        "tasks": [
            Lead(t.id, f"{t.id} {t.at.date()}", one_line(t.text, 400)) for t in entries.listing(namespace, "task")[::-1]
        ],
        "notes": _note_covers(places, min(most_notes, budget // 12), hidden),
        "last session": [] if "last session" in hidden else last_session(namespace, session, hidden),
        "waiting": [review] if waiting else [],
    }
    offered = {
        part: [lead for lead in leads if lead.id not in hidden and part not in hidden]
        for part, leads in offered.items()
    }
    sheet = Sheet(LABEL, [text for leads in offered.values() for lead in leads for text in lead])
    chosen = _fitted(offered, sheet, budget * BYTES_PER_TOKEN - sheet.overhead)
    rows: list[tuple[str, str | None]] = []
    for part, leads in chosen.items():
        rows += [(part, None), *(lead[1:] for lead in leads)] if leads else []
    items = {lead.id: part for part, leads in chosen.items() for lead in leads if "_" in lead.id}
    return Inspected(
        Pack.of(sheet.render(rows), list(items)),
        {part: -(-_cost(sheet, part, leads) // BYTES_PER_TOKEN) for part, leads in chosen.items()},
        {part: len(offered[part]) - len(leads) for part, leads in chosen.items() if part != "notes"},
        items,
    )


def fact_leads(namespace: OpenNamespace, facts: Sequence[Fact], session: str | None) -> list[Lead]:
    disputed = {
        rival for t in records.listing(namespace, Ticket, live=True) if t.status == "open" for rival in t.rivals
    }
    return [
        Lead(fact.id, f"{fact.id} {fact.at.date()}", "[disputed] " * (fact.id in disputed) + str(fact))
        for fact in facts
        if fact.scope != "session" or fact.session == session
    ]


def facts_for(namespace: OpenNamespace, question: Question, budget: int) -> list[Lead]:
    """The current facts that bear on a question, to lead its pack with at most a third of the budget."""
    if question.role or question.host or "fact" not in str(question.kind or "fact").lower():
        return []
    asked, found = question._replace(kind="fact", session=None), []
    for place in filter(records.fact_rows, queries.with_user(namespace)):
        found += search(finder(place, asked, by_meaning=False), 20)
    rows = [row_of(each.ref) for each in sorted(found, key=lambda each: -each.score)]
    facts = {row: queries.checked(namespace, fact) for row, _, fact in records.load_facts(namespace, rows)}
    leads = fact_leads(namespace, [facts[row] for row in dict.fromkeys(rows)], question.session)
    lengths = accumulate(size(lead.heading + lead.text) for lead in leads)
    return leads[: max(1, sum(length <= budget * BYTES_PER_TOKEN // 3 for length in lengths))]


def _fitted(offered: dict[str, list[Lead]], sheet: Sheet, room: int) -> dict[str, list[Lead]]:
    chosen: dict[str, list[Lead]] = {part: [] for part in offered}
    for shares in (SHARES, dict.fromkeys(SHARES, 1.0)):
        for part in sorted(shares, key=lambda part: (part not in ("master", "pins"), part != "waiting")):
            taken = _cost(sheet, part, chosen[part])
            free, kept, ids = taken + int(room * shares[part]) - sheet.cost(part), list[Lead](), set[str]()
            for lead in offered[part]:  # Leads that share an id are one thing at several lengths, the longest first.
                if lead.id not in ids and (cost := sheet.cost(*lead[1:])) <= free:
                    kept.append(lead)
                    ids.add(lead.id)
                    free -= cost
            chosen[part] = kept
            room += taken - _cost(sheet, part, kept)
    return chosen


def _cost(sheet: Sheet, part: str, leads: Sequence[Lead]) -> int:
    return sheet.cost(part) + sum(sheet.cost(*lead[1:]) for lead in leads) if leads else 0


def _weight(fact: Fact) -> tuple[object, ...]:
    return fact.importance, fact.trust == "verified", fact.at


def _master(entry_id: str, text: str, budget: int) -> Lead:
    room = budget * BYTES_PER_TOKEN // 2
    rest = "… (the rest: foldmem memory master)"
    return Lead(entry_id, entry_id, text if size(text) <= room else head(text, room - size(rest)) + rest)


def _note_covers(places: Sequence[OpenNamespace], most: int, hidden: Collection[str]) -> list[Lead]:
    """Each namespace's notes, covered in ever fewer lines."""
    leads = []
    for place in places:
        count = notes.count(place)
        for lines in sorted({max(1, int(min(most, count) * 0.75**step)) for step in range(16) if count}, reverse=True):
            text = "".join(
                f"\n{line}"
                for line in tree.wake(place, lines, extract_bytes=125, hidden=hidden)
                if getattr(line, "id", "") not in hidden
            )
            leads.append(Lead(f"notes {place.row}", f"{counted(count, 'note')} in {place.name}", text))
    return leads
