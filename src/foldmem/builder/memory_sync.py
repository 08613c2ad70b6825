"""Memory that travels with git: the repo's tickets come in through the curator, and this machine's go out."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.api.base import namespace_of
from foldmem.builder import ledger, write
from foldmem.builder.agentlas import ROOTS, SITEMAP, TICKETS
from foldmem.builder.documents import Document, Faulty, Problem
from foldmem.builder.ledger import Entry
from foldmem.builder.render import File
from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.facts import curator
from foldmem.memory import Memory
from foldmem.store import records


class Mirrored(NamedTuple):
    taken: int  # Tickets that came from the repo.
    written: int  # And that went to it.


def mirror(memory: Memory, root: Path) -> Mirrored:
    """Twice is the same as once."""
    lines: list[tuple[str, Entry]] = []
    for _, line, entry in ledger.parsed(_text(root, TICKETS)):
        if isinstance(entry, Problem):
            raise Faulty(entry._replace(message=f"{entry.message} Repair or delete that line."))
        lines.append((f"{line}\n", entry))
    taken = 0 if namespace_of(memory).settings.read_only else _take(memory, [entry for _, entry in lines])
    with namespace_of(memory).read():
        facts = {fact.id: fact for fact in records.listing(namespace_of(memory), Fact)}
    tickets = {ticket.id: ticket for ticket in memory.tickets()}
    erased = {id for id, ticket in tickets.items() if ticket.text == ERASED}
    erased |= {fact.ticket for fact in facts.values() if fact.text == ERASED}
    lines = [(line, entry) for line, entry in lines if _own_id(entry.id) not in erased]
    known = {_own_id(id): entry for id, entry in ledger.latest(entry for _, entry in lines).items()}

    def shared_id(own: str) -> str:
        return known[own].id if own in known else own

    news = [
        Entry.of(ticket._replace(id=shared_id(id)), [shared_id(facts[r].ticket) for r in ticket.rivals if r in facts])
        for id, ticket in tickets.items()
        if ticket.scope in ROOTS and ticket.kind != "skill" and id not in erased and _is_news(ticket, known.get(id))
    ]
    _save(root, TICKETS, "".join([*(line for line, _ in lines), *(entry.line() for entry in news)]))
    standing = ledger.standing([*(entry for _, entry in lines), *news])
    for namespace, name in ROOTS.items():
        text, own = _text(root, name), [entry for entry in standing if entry.scope == namespace]
        _save(root, name, ledger.sitemap(text, own, name) if name == SITEMAP else ledger.page(text, own))
    return Mirrored(taken, len(news))


def hold(memory: Memory, ticket: Ticket) -> Ticket:
    """File a ticket that only a person can make a fact of."""
    with namespace_of(memory).write():
        records.put(namespace_of(memory), held := curator.cleaned(ticket, namespace_of(memory).settings))
    return held


def _take(memory: Memory, entries: list[Entry]) -> int:
    """The curator sees each as text that a tool read: never verified, and held if it is an instruction."""
    seen, latest = {ticket.id for ticket in memory.tickets()}, ledger.latest(entries)
    wanted = [*ledger.standing(entries), *(entry for entry in latest.values() if entry.waits)]
    if not (wanted := [entry for entry in wanted if entry.scope in ROOTS and _own_id(entry.id) not in seen]):
        return 0
    session = memory.start(f"Read {TICKETS}", name=f"{TICKETS}/{os.urandom(3).hex()}")
    for entry in wanted:
        read = session.capture("tool", f"{entry.summary}\n{entry.why}".strip(), tool_call_id=TICKETS)
        kept = entry.model_dump(include={"kind", "scope", "key", "rejected", "why", "expires"})
        at = min(entry.timestamp, now())
        ticket = Ticket(_own_id(entry.id), entry.summary, at, agent=entry.source_agent, evidence=(read.id,), **kept)
        older = set(map(_own_id, _forerunners(entry, latest)))
        rivals = tuple(f.id for f in (memory.facts() if older else ()) if f.ticket in older and f.scope in ROOTS)
        if entry.waits:
            hold(memory, ticket._replace(status=entry.status, rivals=rivals, reason=f"it waits in {TICKETS}"))
        else:
            curator.submit(namespace_of(memory), ticket._replace(supersedes=next(iter(rivals), None)))
    session.end()
    return len(wanted)


def _forerunners(entry: Entry, entries: dict[str, Entry]) -> list[str]:
    """What it replaced, and what those did: this machine may have missed the steps between."""
    found = list(entry.replaces)
    for id in found:
        found += [older for older in (entries[id].replaces if id in entries else ()) if older not in found]
    return found


def _is_news(ticket: Ticket, known: Entry | None) -> bool:
    """A clone's doubts about a settled ticket are its own, and what was rejected at once is nobody's business."""
    return (known.waits and not ticket.live) if known else ticket.status != "rejected"


def _own_id(id: str) -> str:
    return id if re.fullmatch(r"ticket_[0-9a-f]{16}", id) else make_id("ticket", TICKETS, id)


def _text(root: Path, name: str) -> str:
    return Document.at(path, name).text if (path := write.inside(root, name)).exists() else ""


def _save(root: Path, name: str, text: str) -> None:
    if text != _text(root, name):
        write.put(root, name, File(text.encode()))
