"""Importing the files in which a host keeps facts about a project, without bringing back a fact that was erased.

A ticket's id is made from its text and its file's name, so an erased fact that is reworded or moved would seem new. For
each file, a checksum of every statement that it had is therefore kept, by the id of the statement's ticket.
"""

import json
import os
import re
from typing import NamedTuple

from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED
from foldmem.readers.records import MemoryReader
from foldmem.store import known_copies, records, sources
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sources import Source
from foldmem.transfer.foreign_records import submit_once


class Outcome(NamedTuple):
    """How many of a file's statements became tickets, and how many were held back."""

    added: int
    held_back: int


class _Seen(NamedTuple):
    """What a file held when it was last read."""

    checksums: dict[str, str]  # Of each statement, by its ticket's id.
    held_back: list[str]  # The ids of those that may repeat an erased fact.


def import_memory(namespace: OpenNamespace, reader: MemoryReader, source: Source) -> Outcome:
    """Give the curator the new facts in a memory file."""
    tickets = {proposal.ticket.id: proposal.ticket for proposal in reader.read(source.path)}
    with namespace.read():
        earlier_homes = [] if source.requested_namespace else known_copies.holders(namespace.db, source.path)
        homes = [namespace, *map(namespace.other, earlier_homes)]
        new = [ticket for ticket in tickets.values() if not _stored(homes, ticket.id)]
        seen = _seen_in(namespace, source)
        held_back = [each for each in seen.held_back if each in tickets] if seen else []
        if new:
            held_back += _repeats_of_erased(homes, source, tickets, [each for each in new if each.id not in held_back])

    added = 0
    for ticket in new:
        if ticket.id not in held_back:
            with namespace.write():
                added += submit_once(namespace, ticket)
    checksums = {each.id: _checksum(each.text) for each in tickets.values()}
    with namespace.write():
        known_copies.add(namespace, source.path)
        sources.save(namespace, source, "", json.dumps(_Seen(checksums, held_back)), {})
    return Outcome(added, len(held_back))


def _repeats_of_erased(
    homes: list[OpenNamespace], source: Source, tickets: dict[str, Ticket], new: list[Ticket]
) -> list[str]:
    """Return the ids of the new tickets that may say again what was erased."""
    seen = _seen_in(homes[0], source)
    if seen:
        has_lost_erased = any(each not in tickets for each in _erased_in(homes, seen))
    else:
        has_lost_erased = _may_have_lost_erased(homes, source, tickets)
    if has_lost_erased:
        return [ticket.id for ticket in new]  # Any of them may be its new wording.

    erased_beside: set[str] = set()
    for other, position in sources.listing(homes[0], "").items():
        if other.host == source.host and os.path.dirname(other.path) == os.path.dirname(source.path):
            beside = _Seen(*json.loads(position.cursor or ""))
            erased_beside.update(beside.checksums[each] for each in _erased_in(homes, beside))
    return [ticket.id for ticket in new if _checksum(ticket.text) in erased_beside]


def _erased_in(homes: list[OpenNamespace], seen: _Seen) -> list[str]:
    erased = list(seen.held_back)
    for ticket_id in seen.checksums:
        if _is_erased(homes, _stored(homes, ticket_id)):
            erased.append(ticket_id)
    return erased


def _may_have_lost_erased(homes: list[OpenNamespace], source: Source, tickets: dict[str, Ticket]) -> bool:
    """Guess, for a file that was imported when no checksums were kept. The tickets of one reading share their time."""
    if not known_copies.holders(homes[0].db, source.path):
        return False
    stored = [ticket for home in homes for ticket in records.listing(home, Ticket)]
    keys = {ticket.key for ticket in tickets.values() if ticket.key}
    times = {ticket.at for ticket in stored if ticket.id in tickets or ticket.key in keys}
    missing = [ticket for ticket in stored if ticket.text == ERASED and ticket.id not in tickets]
    return any(ticket.at in times or not times for ticket in missing)


def _is_erased(homes: list[OpenNamespace], ticket: Ticket | None) -> bool:
    if not ticket:
        return False
    facts = [records.find(home, Fact, ticket.fact or "") for home in homes]
    return ticket.text == ERASED or any(fact and fact.text == ERASED for fact in facts)


def _stored(homes: list[OpenNamespace], ticket_id: str) -> Ticket | None:
    return next(filter(None, (records.find(home, Ticket, ticket_id) for home in homes)), None)


def _seen_in(namespace: OpenNamespace, source: Source) -> _Seen | None:
    saved = sources.read_position(namespace.db, source).cursor
    return _Seen(*json.loads(saved)) if saved else None


def _checksum(text: str) -> str:
    """Return a checksum of the words alone, which a change of layout or of case leaves as it is."""
    return make_id("words", *re.findall(r"\w+", text.casefold()))
