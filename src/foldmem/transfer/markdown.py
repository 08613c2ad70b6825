"""Readable copies of a namespace: its sessions, facts and notes in Markdown, and its tickets."""

from collections.abc import Callable, Iterator

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.facts import queries
from foldmem.formats.memory_blocks import ticket_line
from foldmem.messages.text import inline, markdown_heading, markdown_turn
from foldmem.skills import bank
from foldmem.store import notes, pins, records, sessions, turns
from foldmem.store.open_namespace import Scope


def of_sessions(scope: Scope, session: str | None = None) -> Iterator[str]:
    for head in [sessions.get(scope, session)] if session else reversed(sessions.listing(scope)):
        if head.info.state != "erased":
            yield markdown_heading(head.info)
            yield from (markdown_turn(turn) for _, turn in turns.stream(scope, turns.path(scope, head.place)))


def of_memory(scope: Scope) -> Iterator[str]:
    entries = records.listing(scope, Entry, live=True)
    replaced = (fact for fact in records.listing(scope, Fact) if fact.replaced_by)
    sections = {
        "Master context": [(e.id, e.at, e.text) for e in entries if e.kind == "master" and e.text],
        "Pins": [(pin.id, pin.at, pin.text) for pin in pins.active(scope)],
        "Facts": [(fact.id, fact.at, str(fact)) for fact in queries.current(scope)],
        "Superseded facts": [(f.id, f.at, str(f)) for f in replaced if f.kind != "skill"],
        "Skills": [(skill.id, skill.at, skill.text) for skill in bank.listing(scope) if not skill.retired],
        "Open tasks": [(e.id, e.at, e.text) for e in entries if e.kind == "task"],
        "Errors": [(e.id, e.at, e.text) for e in entries if e.kind == "error"],
    }
    for title, rows in sections.items():
        if rows:
            yield f"# {title}\n\n" + "".join(f"- {at.date()} {inline(text)} (`{name}`)\n" for name, at, text in rows)


def of_notes(scope: Scope) -> Iterator[str]:
    if notes.count(scope):
        yield "# Notes\n"
        yield from (f"- {inline(str(note))}" for note in notes.stream(scope))
        yield ""


def of_tickets(scope: Scope) -> Iterator[str]:
    return map(ticket_line, records.listing(scope, Ticket))


FILES: dict[str, Callable[[Scope], Iterator[str]]] = {
    "memory.md": of_memory,
    "notes.md": of_notes,
    "sessions.md": of_sessions,
    "memory-tickets.jsonl": of_tickets,
}
