"""The curator, which is the only writer of facts: it takes a ticket, gets a verdict on it, and carries that out.

Every proposed fact becomes a ticket, and every ticket keeps the reason for its verdict.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.models import Model
from foldmem.core.text import well_formed
from foldmem.core.turns import Turn
from foldmem.facts import cited_files, judge, queries, related, verdicts
from foldmem.facts.english import conflicts
from foldmem.facts.rule_tickets import is_stated_rule
from foldmem.facts.trust_history import FULFILLED
from foldmem.facts.verdicts import TRUST_RANK
from foldmem.formats.memory_blocks import proposed_in
from foldmem.store import operations, records, rewound
from foldmem.store.open_namespace import OpenNamespace

MAX_EVIDENCE = 50  # For one fact, however often it is repeated.
WITHDRAWN = "its turn was rewound"


def submit(
    namespace: OpenNamespace, ticket: Ticket, *, by_person: bool = False, second_opinion: Model | None = None
) -> Ticket:
    """Judge the ticket, carry out the verdict, and return the ticket as stored.

    If its id is known, return the stored one. One that comes already rejected, as malformed, is only stored.
    `second_opinion` is a model that is asked whether the ticket conflicts with the facts nearest to it.
    """
    ticket = clean_ticket(namespace, ticket)
    related.up_to_date(queries.home_of(namespace, ticket.scope))  # A backlog is not left for the lock below.
    conflict_test: verdicts.ConflictTest = conflicts.likely
    if second_opinion:
        conflict_test = judge.conflict_test_by_model(namespace, ticket, second_opinion)  # Before the lock is taken.
    with namespace.write():
        known = records.find(namespace, Ticket, ticket.id)
        if known:
            return known
        if ticket.live and ticket.source in rewound.ids(namespace):
            ticket = withdrawn(ticket)
        if ticket.live:
            ticket = judge.with_verdict(namespace, ticket, by_person, conflict_test)
        if ticket.live:  # It has to wait for a person.
            ticket = _keep_one_waiting(namespace, ticket)
        return carry_out(namespace, ticket, ticket.at)


def submit_blocks(
    namespace: OpenNamespace, turns: Iterable[Turn], agent: str, second_opinion: Model | None = None
) -> list[Ticket]:
    """Submit the facts that an assistant proposed in the memory blocks of these turns, and return their tickets."""
    tickets = []
    for turn in turns:
        for proposed in proposed_in(turn):
            tickets.append(submit(namespace, proposed._replace(agent=agent), second_opinion=second_opinion))
    return tickets


def clean_ticket(namespace: OpenNamespace, ticket: Ticket) -> Ticket:
    """Return the ticket as it may be stored: its texts redacted, well formed and trimmed, and its key in lower case."""

    def clean(text: str) -> str:
        return well_formed(namespace.redacted(text)).strip()

    if ticket.key:
        ticket = ticket._replace(key=clean(ticket.key).casefold())
    return ticket._replace(
        text=clean(ticket.text),
        why=clean(ticket.why),
        reason=clean(ticket.reason),
        tags=tuple(map(clean, ticket.tags)),
        evidence=tuple(map(clean, ticket.evidence)),
    )


def withdrawn(ticket: Ticket) -> Ticket:
    """Return the ticket as rejected because the person took back the turn that it stood on."""
    return ticket._replace(status="rejected", action="discard", reason=WITHDRAWN, rivals=())


def merged(fact: Fact, duplicate: Ticket | Fact) -> Fact:
    """Return the fact with the evidence and details of its duplicate added.

    A duplicate never shortens a fact's life. One that is trusted less can only give it a key.
    """
    fact = fact._replace(key=fact.key or duplicate.key)
    if TRUST_RANK[duplicate.trust] < TRUST_RANK[fact.trust]:
        return fact

    evidence = _union(fact.evidence, duplicate.evidence)
    if fact.kind == "skill" and len(evidence) <= MAX_EVIDENCE:
        # A skill's keywords may come only from turns that it cites, so that erasing the turn erases them too.
        fact = fact._replace(tags=_union(fact.tags, duplicate.tags))
    expires = None
    if fact.expires and duplicate.expires:
        expires = max(fact.expires, duplicate.expires)
    stated_times = filter(None, [fact.stated, duplicate.stated])
    return fact._replace(
        trust=duplicate.trust,
        importance=max(fact.importance, duplicate.importance),
        expires=expires,
        evidence=evidence[:MAX_EVIDENCE],
        files=cited_files.latest_stamps([*fact.files, *duplicate.files]),
        stated=max(stated_times, default=None),
    )


def retire(home: OpenNamespace, fact: Fact, replacement: Fact, at: datetime) -> None:
    """End the fact at this time in the namespace that holds it, and record what replaced it."""
    queries.put(home, fact._replace(ended=at, replaced_by=replacement.id))
    operations.record(home, "supersede", fact.id, by=replacement.id)


def accept_fulfilled_tickets(namespace: OpenNamespace, facts: Sequence[Fact]) -> None:
    """Accept each waiting ticket that asks for no more than one of these facts now gives."""
    for fact in facts:
        for ticket in related.up_to_date(namespace).waiting_tickets(fact):
            if _fulfils(fact, ticket):
                reason = f"{FULFILLED} {fact.id}; before, {ticket.reason}"
                accepted = ticket._replace(status="accepted", action="merge", reason=reason, fact=fact.id, rivals=())
                records.put(namespace, accepted)


def _fulfils(fact: Fact, ticket: Ticket) -> bool:
    """Return whether the fact says what the ticket does, for the same audience, and nothing is left to decide."""
    if not verdicts.repeats(ticket, fact) or not _same_audience(ticket, fact):
        return False
    if is_stated_rule(ticket) and TRUST_RANK[fact.trust] < TRUST_RANK[ticket.trust]:
        return False  # Accepting it would still verify the fact.
    claims_key_of_another_fact = ticket.rivals and ticket.key and not fact.key
    return not claims_key_of_another_fact


def _same_audience(ticket: Ticket, other: Ticket | Fact) -> bool:
    return ticket.scope == other.scope and verdicts.only_session(ticket) == verdicts.only_session(other)


def _keep_one_waiting(namespace: OpenNamespace, ticket: Ticket) -> Ticket:
    """If a duplicate of the ticket waits already, reject the less trusted of the two, or else the new one."""
    for waiting in related.up_to_date(namespace).waiting_tickets(ticket):
        if _same_audience(ticket, waiting) and waiting.rivals == ticket.rivals and verdicts.repeats(ticket, waiting):
            if TRUST_RANK[ticket.trust] <= TRUST_RANK[waiting.trust]:
                return _rejected_as_duplicate(ticket, of=waiting)
            records.put(namespace, _rejected_as_duplicate(waiting, of=ticket))
            return ticket._replace(key=ticket.key or waiting.key)
    return ticket


def _rejected_as_duplicate(ticket: Ticket, of: Ticket) -> Ticket:
    return ticket._replace(status="rejected", action="discard", reason=f"it repeats {of.id}, which waits")


def carry_out(namespace: OpenNamespace, ticket: Ticket, at: datetime) -> Ticket:
    """Store the ticket, and its fact if it was accepted. Return the ticket as stored."""
    if ticket.status == "accepted":
        fact = _write_fact(queries.home_of(namespace, ticket.scope), ticket, at)
        ticket = ticket._replace(fact=fact.id)
        if fact.holds_at(max(at, fact.at)):
            accept_fulfilled_tickets(namespace, [fact])
    records.put(namespace, ticket)
    return ticket


def _write_fact(home: OpenNamespace, ticket: Ticket, at: datetime) -> Fact:
    """Make the ticket a new fact or merge it into the one that it repeats, and retire those that it replaces."""
    with home.write():
        if _leaves_key_to_another(home, ticket):
            ticket = ticket._replace(key=None)
        existing = records.find(home, Fact, ticket.fact or "")
        fact = merged(existing, ticket) if existing else _new_fact(ticket, at)
        queries.put(home, fact)
        for replaced_id in ticket.rivals:
            replaced = records.find(home, Fact, replaced_id)
            if replaced:
                retire(home, replaced, fact, at)
    return fact


def _leaves_key_to_another(home: OpenNamespace, ticket: Ticket) -> bool:
    """Return whether a fact with the ticket's key stays, as when a person keeps both. A key names only one fact."""
    if not ticket.key or ticket.kind == "skill":
        return False
    named = judge.comparable(ticket, related.up_to_date(home).facts_named(ticket))
    staying = [fact for fact in named if fact.live and fact.id not in (ticket.fact, *ticket.rivals)]
    return any(verdicts.share_a_key(ticket, fact) for fact in staying)


def _new_fact(ticket: Ticket, at: datetime) -> Fact:
    shared_fields = {name: getattr(ticket, name) for name in Fact._fields if name in Ticket._fields}
    fact = Fact(**shared_fields, ticket=ticket.id)
    return fact._replace(id=make_id("fact", ticket.id), at=at)


def _union(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    """Return the values of both in order, each once."""
    return tuple(dict.fromkeys([*first, *second]))
