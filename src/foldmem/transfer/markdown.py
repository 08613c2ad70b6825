"""Readable copies of a namespace: its facts, notes and sessions as lines of Markdown, and its tickets."""

from collections.abc import Iterator
from datetime import datetime

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.facts import queries
from foldmem.formats.memory_blocks import ticket_line
from foldmem.messages.text import inline, markdown_heading, markdown_turn
from foldmem.skills import bank
from foldmem.store import notes, pins, records, sessions, turns
from foldmem.store.open_namespace import OpenNamespace


def of_all(namespace: OpenNamespace, session: str | None) -> Iterator[str]:
    """Yield the lines of one document with the whole namespace, or only with the named session."""
    if not session:
        yield from _of_memory(namespace)
        yield from _of_notes(namespace)
    yield from _of_sessions(namespace, session)


def files(namespace: OpenNamespace, session: str | None) -> dict[str, Iterator[str]]:
    """Return the lines of each file of a folder with the whole namespace, or only with the named session."""
    if session:
        return {"sessions.md": _of_sessions(namespace, session)}
    return {
        "memory.md": _of_memory(namespace),
        "notes.md": _of_notes(namespace),
        "sessions.md": _of_sessions(namespace, None),
        "memory-tickets.jsonl": map(ticket_line, records.listing(namespace, Ticket)),
    }


def _of_sessions(namespace: OpenNamespace, name: str | None) -> Iterator[str]:
    chosen = [sessions.get(namespace, name)] if name else reversed(sessions.listing(namespace))
    for session in chosen:
        if session.info.state == "erased":
            continue
        yield markdown_heading(session.info)
        for _, turn in turns.stream(namespace, turns.path(namespace, session.position)):
            yield markdown_turn(turn)


def _of_memory(namespace: OpenNamespace) -> Iterator[str]:
    entries = records.listing(namespace, Entry, live=True)
    superseded = [fact for fact in records.listing(namespace, Fact) if fact.replaced_by and fact.kind != "skill"]
    skills = [skill for skill in bank.listing(namespace) if not skill.retired]
    sections = {
        "Master context": _entry_items(entries, "master"),
        "Pins": [_item(pin.id, pin.at, pin.text) for pin in pins.shown(namespace)],
        "Facts": [_item(fact.id, fact.at, str(fact)) for fact in queries.current(namespace)],
        "Superseded facts": [_item(fact.id, fact.at, str(fact)) for fact in superseded],
        "Skills": [_item(skill.id, skill.at, skill.text) for skill in skills],
        "Open tasks": _entry_items(entries, "task"),
        "Errors": _entry_items(entries, "error"),
    }
    for title, items in sections.items():
        if items:
            yield f"# {title}\n"
            yield from items
            yield ""


def _of_notes(namespace: OpenNamespace) -> Iterator[str]:
    if notes.count(namespace):
        yield "# Notes\n"
        for note in notes.stream(namespace):
            yield f"- {inline(str(note))}"
        yield ""


def _entry_items(entries: list[Entry], kind: str) -> list[str]:
    return [_item(entry.id, entry.at, entry.text) for entry in entries if entry.kind == kind and entry.text]


def _item(item_id: str, at: datetime, text: str) -> str:
    return f"- {at.date()} {inline(text)} (`{item_id}`)"
