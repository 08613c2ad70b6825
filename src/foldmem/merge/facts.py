"""Resolving duplicates and conflicts between facts that two stores accepted apart from each other."""

from collections.abc import Collection

from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.times import now
from foldmem.facts import curator, queries, verdicts
from foldmem.facts.english import conflicts
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace


def resolve_conflicts(namespace: OpenNamespace, arrived: Collection[str], known_there: Collection[str]) -> list[str]:
    """Compare each fact that arrived with each that the other store did not know, and return the new tickets' ids.

    Duplicates become one fact. Of two that conflict, one stays, and the other waits for a person as a ticket.
    """
    current = {}
    for fact in records.listing(namespace, Fact, live=True):
        if fact.holds_at(max(now(), fact.at)):  # The other machine's clock may be ahead of ours.
            current[fact.id] = fact
    unknown_there = [fact_id for fact_id in current if fact_id not in known_there]

    tickets = []
    for new_id in arrived:
        for old_id in unknown_there:
            if new_id != old_id and new_id in current and old_id in current:
                ticket = _resolve_pair(namespace, current, current[new_id], current[old_id])
                if ticket and not records.row_of(namespace, ticket.id):
                    records.put(namespace, ticket)
                    tickets.append(ticket.id)
    curator.accept_fulfilled_tickets(namespace, [current[fact_id] for fact_id in arrived if fact_id in current])
    return tickets


def _resolve_pair(namespace: OpenNamespace, current: dict[str, Fact], one: Fact, other: Fact) -> Ticket | None:
    """Retire one of the two if they repeat or contradict each other, and keep `current` in step.

    Return the ticket for a fact that lost a conflict. The outcome depends on the two facts alone, so stores agree.
    """
    older, newer = sorted((one, other), key=lambda fact: (fact.at, fact.id))
    if not _are_comparable(older, newer):
        return None
    if _are_duplicates(older, newer):
        curator.retire(namespace, current.pop(newer.id), older, newer.at)
        current[older.id] = curator.merged(older, newer)
        queries.put(namespace, current[older.id])
        return None
    if older.kind == "skill" or not _conflict(older, newer):
        return None
    newer_wins = newer.trust == "verified" and older.trust != "verified"
    winner = newer if newer_wins else older
    loser = older if newer_wins else newer
    curator.retire(namespace, current.pop(loser.id), winner, newer.at)
    return _ticket_for(loser, winner)


def _are_comparable(one: Fact, other: Fact) -> bool:
    """Return whether both are skills or neither is, and both hold for the same sessions."""
    if (one.kind == "skill") != (other.kind == "skill"):
        return False
    return verdicts.only_session(one) == verdicts.only_session(other)


def _are_duplicates(older: Fact, newer: Fact) -> bool:
    if older.kind == "skill" and older.key and older.key == newer.key:
        return True
    return verdicts.repeats(newer, older)


def _conflict(older: Fact, newer: Fact) -> bool:
    if older.key and newer.key:
        return older.key == newer.key
    if verdicts.words_of(older) == verdicts.words_of(newer):
        return True  # They are no duplicates, so they give different reasons, or one is for and the other against.
    if older.rejected or newer.rejected:
        return False
    return conflicts.likely(older.text, newer.text)


def _ticket_for(loser: Fact, winner: Fact) -> Ticket:
    """Return the ticket by which a person can decide that the fact that lost should stand after all."""
    fields = {name: getattr(loser, name) for name in Fact._fields if name in Ticket._fields}
    fields["id"] = make_id("ticket", loser.id)
    reason = (
        f"it competes with {winner.id}, which was recorded apart from it; "
        f"it was {loser.id} before the two were brought together"
    )
    return Ticket(**fields, rivals=(winner.id,), fact=loser.id, reason=reason)
