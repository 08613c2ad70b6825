"""Readable copies of a namespace: its sessions, facts and notes in Markdown, and its tickets."""

from collections.abc import Callable, Iterator

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.facts import queries
from foldmem.formats.memory_blocks import ticket_line
from foldmem.messages.text import inline, markdown_heading, markdown_turn
from foldmem.skills import bank
from foldmem.store import notes, pins, records, sessions, turns
from foldmem.store.open_namespace import OpenNamespace


def of_sessions(namespace: OpenNamespace, session: str | None = None) -> Iterator[str]:
    for head in [sessions.get(namespace, session)] if session else reversed(sessions.listing(namespace)):
        if head.info.state != "erased":
            yield markdown_heading(head.info)
            yield from (
                markdown_turn(turn) for _, turn in turns.stream(namespace, turns.path(namespace, head.position))
            )


def of_memory(namespace: OpenNamespace) -> Iterator[str]:
    entries = records.listing(namespace, Entry, live=True)
    replaced = (fact for fact in records.listing(namespace, Fact) if fact.replaced_by)
    sections = {
        "Master context": [(e.id, e.at, e.text) for e in entries if e.kind == "master" and e.text],
        "Pins": [(pin.id, pin.at, pin.text) for pin in pins.active(namespace)],
        "Facts": [(fact.id, fact.at, str(fact)) for fact in queries.current(namespace)],
        "Superseded facts": [(f.id, f.at, str(f)) for f in replaced if f.kind != "skill"],
        "Skills": [(skill.id, skill.at, skill.text) for skill in bank.listing(namespace) if not skill.retired],
        "Open tasks": [(e.id, e.at, e.text) for e in entries if e.kind == "task"],
        "Errors": [(e.id, e.at, e.text) for e in entries if e.kind == "error"],
    }
    for title, rows in sections.items():
        if rows:
            yield f"# {title}\n\n" + "".join(f"- {at.date()} {inline(text)} (`{name}`)\n" for name, at, text in rows)


def of_notes(namespace: OpenNamespace) -> Iterator[str]:
    if notes.count(namespace):
        yield "# Notes\n"
        yield from (f"- {inline(str(note))}" for note in notes.stream(namespace))
        yield ""


def of_tickets(namespace: OpenNamespace) -> Iterator[str]:
    return map(ticket_line, records.listing(namespace, Ticket))


FILES: dict[str, Callable[[OpenNamespace], Iterator[str]]] = {
    "memory.md": of_memory,
    "notes.md": of_notes,
    "sessions.md": of_sessions,
    "memory-tickets.jsonl": of_tickets,
}
