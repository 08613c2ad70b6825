"""Ending facts that nothing replaces: those that a person retires, and those that stand only on rewound turns."""

from collections.abc import Collection, Sequence

from foldmem.core.errors import NotFound
from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED, quoted
from foldmem.core.times import now
from foldmem.facts import curator, evidence, queries
from foldmem.facts.verdicts import TRUST_RANK
from foldmem.store import operations, records, rewound
from foldmem.store.open_namespace import OpenNamespace


def retire(namespace: OpenNamespace, fact_id: str) -> Fact:
    """End a current fact, here or about the user, and return it as it is now."""
    with namespace.write():
        for home in queries.with_user(namespace):
            fact = records.find(home, Fact, fact_id)
            if fact and fact.live and fact.kind != "skill":
                home.lock_for_writing()
                return end(home, fact, coming_back=())
    raise NotFound(f"{quoted(fact_id)} is not a current fact. See: foldmem memory list")


def withdraw_rewound(namespace: OpenNamespace) -> None:
    """Reject the waiting tickets, and end the facts, that rest on rewound turns. This is safe to repeat.

    What a person stated or accepted themselves stays. Call it inside a write transaction.
    """
    taken_back = rewound.ids(namespace)
    if not taken_back:
        return
    reviewed = {verdict.subject for verdict in operations.listing(namespace, "verdict")}
    stored = records.listing(namespace, Ticket)
    tickets = [_with_restored_fact(namespace, ticket) for ticket in stored if ticket.kind != "skill"]
    shaken = [ticket for ticket in tickets if ticket.id not in reviewed and _rests_on(ticket, taken_back)]
    fallen = [ticket for ticket in shaken if ticket.source in taken_back or not _is_said_elsewhere(namespace, ticket)]
    for ticket in fallen:
        if ticket.live:
            records.put(namespace, curator.withdrawn(ticket))
        elif ticket.status == "accepted":
            home = queries.home_of(namespace, ticket.scope)
            fact = records.find(home, Fact, ticket.fact or "")
            if fact and fact.live and not _has_other_support(fact, tickets, fallen):
                with home.write():
                    end(home, fact, _replaced_by(records.listing(home, Fact), fact, taken_back))


def restored_id(fact_id: str) -> str:
    """Return the id under which this fact comes back if what replaced it is rewound or undone."""
    return make_id("fact", "restored", fact_id)


def latest_copy(home: OpenNamespace, fact_id: str) -> Fact | None:
    """Return the fact with this id, or the copy as which it last came back."""
    while records.row_of(home, restored_id(fact_id)):
        fact_id = restored_id(fact_id)
    return records.find(home, Fact, fact_id)


def successor(home: OpenNamespace, fact_id: str) -> Fact | None:
    """Return the fact that stands for this one now: itself, or the last of those that replaced it in turn."""
    seen = set()
    fact = latest_copy(home, fact_id)
    while fact and fact.replaced_by and fact.id not in seen:
        seen.add(fact.id)
        fact = latest_copy(home, fact.replaced_by)
    return fact


def end(home: OpenNamespace, fact: Fact, coming_back: Sequence[Fact]) -> Fact:
    """End the fact and return it. Others come back in its place, each as a copy, since an ended fact stays ended."""
    moment = max(now(), fact.at)
    ended = fact._replace(ended=moment)
    queries.put(home, ended)
    for old in coming_back:
        queries.put(home, old._replace(id=restored_id(old.id), at=moment, ended=None, replaced_by=None))
    return ended


def _with_restored_fact(namespace: OpenNamespace, ticket: Ticket) -> Ticket:
    """Return the ticket naming the latest copy of its fact, if an earlier rewind has brought that fact back."""
    home = queries.home_of(namespace, ticket.scope)
    while ticket.fact and records.row_of(home, restored_id(ticket.fact)):
        ticket = ticket._replace(fact=restored_id(ticket.fact))
    return ticket


def _rests_on(ticket: Ticket, taken_back: Collection[str]) -> bool:
    """Return whether the ticket was proposed in one of these turns, or has its trust from one."""
    if ticket.source in taken_back:
        return True
    is_from_person = not ticket.source and ticket.stated == ticket.at
    if is_from_person or ticket.trust == "inferred" or not ticket.evidence:
        return False
    return ticket.evidence[0] in taken_back  # The curator puts the support that it found first.


def _is_said_elsewhere(namespace: OpenNamespace, ticket: Ticket) -> bool:
    """Return whether a turn that stands supports the ticket as well as the rewound one did."""
    support = evidence.find_support(namespace, ticket._replace(evidence=ticket.evidence[1:]), by_person=False)
    return TRUST_RANK[support.trust] >= TRUST_RANK[ticket.trust]


def _has_other_support(fact: Fact, tickets: Sequence[Ticket], fallen: Sequence[Ticket]) -> bool:
    """Return whether a ticket that stands is trusted as much as the fact, or another project's evidence is in it."""
    own = [ticket for ticket in tickets if ticket.fact == fact.id and ticket.status == "accepted"]
    if any(ticket not in fallen and TRUST_RANK[ticket.trust] >= TRUST_RANK[fact.trust] for ticket in own):
        return True
    own_evidence = {cited for ticket in own for cited in ticket.evidence}
    return fact.scope == "user_identity" and not own_evidence.issuperset(fact.evidence)


def _replaced_by(facts: Sequence[Fact], fact: Fact, taken_back: Collection[str]) -> list[Fact]:
    """Return the facts that this one replaced, looking past any that were rewound too."""
    found = []
    to_visit = [fact.id]
    for fact_id in to_visit:  # The list grows as it is read.
        for older in facts:
            if older.replaced_by != fact_id or older.text == ERASED or older.id in to_visit:
                continue
            if older.evidence and older.evidence[0] in taken_back:
                to_visit.append(older.id)
            else:
                found.append(older)
    return found
