"""Sync memory with an agent repo's files, so that it travels with git.

The repo's tickets come in through the curator, and this machine's tickets are added to the repo. A ticket has a local
id in the store and a repo id in the file. The two differ only if another tool or a person wrote its line.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.api.base import namespace_of
from foldmem.builder import ledger, write
from foldmem.builder.agentlas import MEMORY_FILES, SITEMAP, TICKETS
from foldmem.builder.documents import Document, InvalidFile, Problem
from foldmem.builder.ledger import Entry, TicketLine
from foldmem.builder.render import File
from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.facts import curator
from foldmem.memory import Memory
from foldmem.store import records


class TicketCounts(NamedTuple):
    """How many tickets a sync read from the repo, and how many it wrote to it."""

    read: int
    written: int


def sync_with_repo(memory: Memory, root: Path) -> TicketCounts:
    """Exchange tickets with the repo at `root`, and bring its memory files up to date. It is safe to repeat."""
    namespace = namespace_of(memory)
    lines = _read_ticket_lines(root)
    imported = 0
    if not namespace.settings.read_only:
        imported = _import_tickets(memory, [line.entry for line in lines])

    with namespace.read():
        facts = list(records.listing(namespace, Fact))
    tickets = memory.tickets()
    erased = {ticket.id for ticket in tickets if ticket.text == ERASED}
    erased |= {fact.ticket for fact in facts if fact.text == ERASED}

    lines = [line for line in lines if _local_id(line.entry.id) not in erased]
    tickets = [ticket for ticket in tickets if ticket.id not in erased]
    entries = [line.entry for line in lines]
    new_entries = _entries_to_add(tickets, facts, entries)

    texts = [line.text for line in lines] + [entry.to_json() for entry in new_entries]
    _save_if_changed(root, TICKETS, "".join(f"{text}\n" for text in texts))
    _update_memory_files(root, ledger.current_facts(entries + new_entries))
    return TicketCounts(imported, len(new_entries))


def file_for_review(memory: Memory, ticket: Ticket) -> None:
    """Store a ticket without giving it to the curator, so that only a person can make a fact of it."""
    namespace = namespace_of(memory)
    with namespace.write():
        records.put(namespace, curator.clean_ticket(namespace, ticket))


def _read_ticket_lines(root: Path) -> list[TicketLine]:
    lines = []
    for line in ledger.parse(_read_text(root, TICKETS)):
        if isinstance(line, Problem):
            raise InvalidFile(line._replace(message=f"{line.message} Repair or delete that line."))
        lines.append(line)
    return lines


def _import_tickets(memory: Memory, entries: list[Entry]) -> int:
    """Import the repo's facts and waiting tickets that this store lacks, and return how many there were.

    The curator sees each as text that a tool read: it is never verified, and an instruction waits for review.
    """
    latest = ledger.latest(entries)
    candidates = ledger.current_facts(entries) + [entry for entry in latest.values() if entry.is_waiting]
    known = {ticket.id for ticket in memory.tickets()}
    missing = [entry for entry in candidates if entry.scope in MEMORY_FILES and _local_id(entry.id) not in known]
    if not missing:
        return 0

    session = memory.start(f"Read {TICKETS}", name=f"{TICKETS}/{os.urandom(3).hex()}")
    for entry in missing:
        turn = session.capture("tool", f"{entry.summary}\n{entry.why}".strip(), tool_call_id=TICKETS)
        ticket = _as_ticket(entry, evidence=turn.id)
        replaced = _facts_replaced_by(memory, entry, latest)
        if entry.is_waiting:
            reason = f"it waits in {TICKETS}"
            file_for_review(memory, ticket._replace(status=entry.status, rivals=replaced, reason=reason))
        else:
            supersedes = replaced[0] if replaced else None
            curator.submit(namespace_of(memory), ticket._replace(supersedes=supersedes))
    session.end()
    return len(missing)


def _as_ticket(entry: Entry, evidence: str) -> Ticket:
    return Ticket(
        id=_local_id(entry.id),
        text=entry.summary,
        at=min(entry.timestamp, now()),
        kind=entry.kind,
        scope=entry.scope,
        key=entry.key,
        rejected=entry.rejected,
        why=entry.why,
        expires=entry.expires,
        agent=entry.source_agent,
        evidence=(evidence,),
    )


def _facts_replaced_by(memory: Memory, entry: Entry, entries: dict[str, Entry]) -> tuple[str, ...]:
    """Return the ids of the facts that the entry replaces, directly or through steps that this machine missed."""
    repo_ids = set()
    to_visit = list(entry.replaces)
    while to_visit:
        repo_id = to_visit.pop()
        if repo_id not in repo_ids and repo_id in entries:
            to_visit += entries[repo_id].replaces
        repo_ids.add(repo_id)
    if not repo_ids:
        return ()

    ticket_ids = set(map(_local_id, repo_ids))
    return tuple(fact.id for fact in memory.facts() if fact.ticket in ticket_ids and fact.scope in MEMORY_FILES)


def _entries_to_add(tickets: list[Ticket], facts: list[Fact], entries: list[Entry]) -> list[Entry]:
    """Return an entry for each of this store's tickets that the repo's entries lack, or show as still waiting."""
    in_repo = {_local_id(entry.id): entry for entry in ledger.latest(entries).values()}
    ticket_of_fact = {fact.id: fact.ticket for fact in facts}

    def repo_id(local_id: str) -> str:
        return in_repo[local_id].id if local_id in in_repo else local_id

    new_entries = []
    for ticket in tickets:
        if _needs_entry(ticket, in_repo.get(ticket.id)):
            replaces = [repo_id(ticket_of_fact[fact]) for fact in ticket.rivals if fact in ticket_of_fact]
            new_entries.append(Entry.from_ticket(ticket._replace(id=repo_id(ticket.id)), replaces))
    return new_entries


def _needs_entry(ticket: Ticket, entry: Entry | None) -> bool:
    if ticket.scope not in MEMORY_FILES or ticket.kind == "skill":
        return False
    if entry is None:
        return ticket.status != "rejected"  # What was rejected before it was ever shared stays here.
    # If the repo has decided on a ticket, this clone's own doubts about it are not written back.
    return entry.is_waiting and not ticket.live


def _update_memory_files(root: Path, facts: list[Entry]) -> None:
    for scope, name in MEMORY_FILES.items():
        update = ledger.update_sitemap if name == SITEMAP else ledger.update_page
        own_facts = [fact for fact in facts if fact.scope == scope]
        _save_if_changed(root, name, update(_read_text(root, name), own_facts))


def _local_id(repo_id: str) -> str:
    if re.fullmatch(r"ticket_[0-9a-f]{16}", repo_id):
        return repo_id
    return make_id("ticket", TICKETS, repo_id)


def _read_text(root: Path, name: str) -> str:
    path = write.path_inside(root, name)
    if not path.exists():
        return ""
    return Document.at(path, name).text


def _save_if_changed(root: Path, name: str, text: str) -> None:
    if text != _read_text(root, name):
        write.save(root, name, File(text.encode()))
