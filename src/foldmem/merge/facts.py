"""Resolving duplicates and conflicts between facts that two stores accepted apart from each other."""

from collections.abc import Collection, Iterable

from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.times import now
from foldmem.facts import curator, queries, related, verdicts
from foldmem.facts.english import conflicts
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace


def resolve_conflicts(namespace: OpenNamespace, arrived: Collection[str], known_there: Collection[str]) -> list[str]:
    """Compare each fact that arrived with those near it that the other store did not know. Return new tickets' ids.

    Duplicates become one fact. Of two that conflict, one stays, and the other waits for a person as a ticket.
    """
    unknown_there = set()
    for row, fact_id in records.fact_ids(namespace, live=True).items():
        if fact_id not in known_there:
            unknown_there.add(row)

    tickets = []
    for new_id in arrived if unknown_there else ():
        for old_id in _candidates(namespace, new_id, unknown_there):
            both = _current(namespace, [new_id, old_id])  # An earlier pair may have changed or ended either.
            ticket = _resolve_pair(namespace, *both) if len(both) == 2 else None
            if ticket and not records.row_of(namespace, ticket.id):
                records.put(namespace, ticket)
                tickets.append(ticket.id)
    curator.accept_fulfilled_tickets(namespace, _current(namespace, arrived))
    return tickets


def _candidates(namespace: OpenNamespace, fact_id: str, among: Collection[int]) -> list[str]:
    """Return the ids of those of the facts with these row ids that this one may repeat or contradict, oldest first."""
    found = {}
    for fact in _current(namespace, [fact_id]):
        index = related.up_to_date(namespace)
        for other in index.facts_named(fact, among) + index.facts_near(fact.text, among):
            if other.id != fact_id and _may_collide(fact, other):
                found[other.id] = other.at
    return sorted(found, key=found.__getitem__)


def _current(namespace: OpenNamespace, fact_ids: Iterable[str]) -> list[Fact]:
    """Return those of these facts that hold now. The other machine's clock may be ahead of ours."""
    facts = [records.find(namespace, Fact, fact_id) for fact_id in fact_ids]
    return [fact for fact in facts if fact and fact.live and fact.holds_at(max(now(), fact.at))]


def _may_collide(one: Fact, other: Fact) -> bool:
    older, newer = _by_age(one, other)
    return _are_comparable(older, newer) and (_are_duplicates(older, newer) or _conflict(older, newer))


def _by_age(one: Fact, other: Fact) -> list[Fact]:
    return sorted((one, other), key=lambda fact: (fact.at, fact.id))


def _resolve_pair(namespace: OpenNamespace, one: Fact, other: Fact) -> Ticket | None:
    """Retire one of the two if they repeat or contradict each other.

    Return the ticket for a fact that lost a conflict. The outcome depends on the two facts alone, so stores agree.
    """
    older, newer = _by_age(one, other)
    if _are_duplicates(older, newer):
        curator.retire(namespace, newer, older, newer.at)
        queries.put(namespace, curator.merged(older, newer))
        return None
    if older.kind == "skill" or not _conflict(older, newer):
        return None
    newer_wins = newer.trust == "verified" and older.trust != "verified"
    winner = newer if newer_wins else older
    loser = older if newer_wins else newer
    curator.retire(namespace, loser, winner, newer.at)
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
