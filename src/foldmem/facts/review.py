"""A person's verdict on a waiting ticket: what it would replace, giving it, and undoing it.

Merging stores only ever moves a record on, so nothing is set back. Undoing a verdict makes a new ticket, and brings
facts back as copies.
"""

from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import get_args

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.facts import Action, Fact, Ticket, Trust
from foldmem.core.ids import make_id
from foldmem.core.records import Operation
from foldmem.core.text import ERASED
from foldmem.core.times import format_day, now
from foldmem.facts import curator, judge, queries, verdicts, withdrawal
from foldmem.facts.related import Related
from foldmem.facts.trust_history import TrustHistory
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace

_BEFORE = "; before, "  # In a ticket's reason, this parts a person's verdict from the curator's.


def with_current_rivals(namespace: OpenNamespace, tickets: Iterable[Ticket]) -> list[Ticket]:
    """Return the tickets. Each one that waits has as its `rivals` the facts that accepting it would replace now."""
    indexes = {home.row: Related(home) for home in (namespace, namespace.user())}
    updated = []
    for ticket in tickets:
        if ticket.live:
            home = queries.home_of(namespace, ticket.scope)
            _, replaced = _at_stake(home, indexes[home.row], ticket)
            ticket = ticket._replace(rivals=replaced)
        updated.append(ticket)
    return updated


def accept(
    namespace: OpenNamespace, ticket_id: str, reason: str, *, keep_both: bool, replacing: Collection[str] | None
) -> Ticket:
    """Make a waiting ticket a verified fact, and return the ticket.

    With `keep_both`, it replaces nothing. `replacing` are the ids of the facts that the person was shown as the ones
    that would go. If those are no longer the ones, this raises BadInput.
    """
    with namespace.write():
        ticket = _waiting_ticket(namespace, ticket_id)
        if ticket.expires and ticket.expires <= now():
            day = format_day(ticket.expires, namespace.settings.zone)
            raise BadInput(f"{ticket.id} expired on {day}. Reject it, and propose it again if it still holds.")
        home = queries.home_of(namespace, ticket.scope)
        home.lock_for_writing()
        duplicate, replaced = _at_stake(home, Related(home), ticket)
        if keep_both:
            replaced = ()
        elif replacing is not None and set(replacing) != set(replaced):
            raise BadInput(
                f"the facts have changed: {ticket.id} would now replace {', '.join(replaced) or 'nothing'}. "
                f"Look at it again: foldmem tickets show {ticket.id}"
            )

        action: Action = "promote"
        if replaced:
            action = "update"
        elif duplicate:
            action = "merge"
        ticket = _with_decision(namespace, ticket, reason, accepted=True, replaced=replaced)
        ticket = ticket._replace(status="accepted", action=action, trust="verified", fact=duplicate, rivals=replaced)
        moment = now()
        return curator.carry_out(namespace, ticket._replace(stated=moment), moment)


def reject(namespace: OpenNamespace, ticket_id: str, reason: str) -> Ticket:
    """Reject a waiting ticket, and return it."""
    with namespace.write():
        ticket = _with_decision(namespace, _waiting_ticket(namespace, ticket_id), reason, accepted=False)
        return curator.carry_out(namespace, ticket._replace(status="rejected", action="discard"), now())


def undo(namespace: OpenNamespace, ticket_id: str) -> Ticket:
    """Take back a person's verdict, and return the ticket as which the proposal waits again."""
    with namespace.write():
        ticket = find(namespace, ticket_id)
        verdict = _verdict_to_undo(namespace, ticket)
        rivals = verdict.detail.get("ids", ticket.rivals)
        if ticket.status == "accepted":
            _take_back_fact(namespace, ticket, verdict)
        operations.record(namespace, "verdict", ticket.id, undone=True)

        earlier_trust = verdict.detail.get("trust", "")
        _, _, earlier_reason = ticket.reason.partition(_BEFORE)
        reopened = ticket._replace(
            id=_reopened_id(ticket.id),
            status="blocked" if verdict.detail.get("status") == "blocked" else "open",
            action="needs_review",
            trust=earlier_trust if earlier_trust in get_args(Trust) else "inferred",
            reason=f"a person undid the verdict on {ticket.id}; {earlier_reason}",
            rivals=tuple(rivals),
        )
        [reopened] = with_current_rivals(namespace, [reopened])
        records.put(namespace, reopened)
        return reopened


def find(namespace: OpenNamespace, ticket_id: str) -> Ticket:
    """Return the ticket with this id. Raises NotFound."""
    ticket = records.find(namespace, Ticket, ticket_id)
    if not ticket:
        raise NotFound(f"there is no {ticket_id} in namespace {namespace.name}. See: foldmem tickets list --all")
    return ticket


def _waiting_ticket(namespace: OpenNamespace, ticket_id: str) -> Ticket:
    ticket = find(namespace, ticket_id)
    if not ticket.live:
        raise BadInput(f"{ticket_id} was {ticket.status} already. To change a fact: foldmem remember --supersedes")
    return ticket


def _at_stake(home: OpenNamespace, index: Related, ticket: Ticket) -> tuple[str | None, tuple[str, ...]]:
    """Return the id of the fact that a waiting ticket repeats, if any, and the ids of those that it would replace."""
    successors = [withdrawal.successor(home, fact_id) for fact_id in ticket.rivals]
    conflicting = [fact for fact in successors if fact]
    as_of_now = ticket._replace(at=max(ticket.at, now()))  # A fact that has expired since is no rival.
    duplicate = None
    replaced = []
    for fact in judge.comparable(as_of_now, index.facts_named(ticket) + conflicting):
        if not fact.live:
            continue
        if duplicate is None and verdicts.repeats(ticket, fact):
            duplicate = fact.id
        elif fact in conflicting or verdicts.share_a_key(ticket, fact):
            replaced.append(fact.id)
    return duplicate, tuple(replaced)


def _with_decision(
    namespace: OpenNamespace, ticket: Ticket, reason: str, *, accepted: bool, replaced: tuple[str, ...] = ()
) -> Ticket:
    """Record the verdict along with what undoing it needs, and return the ticket with it in its reason."""
    before = {"status": ticket.status, "trust": ticket.trust, "ids": list(ticket.rivals)}
    operations.record(namespace, "verdict", ticket.id, accepted=accepted, **before)
    decision = "a person accepted it" if accepted else "a person rejected it"
    if replaced and replaced != ticket.rivals:  # The curator's reason, which follows, names others.
        decision += f" in place of {', '.join(replaced)}"
    if reason:
        decision += f": {reason}"
    return ticket._replace(reason=f"{decision}{_BEFORE}{ticket.reason}")


def _reopened_id(ticket_id: str) -> str:
    return make_id("ticket", "reopened", ticket_id)


def _verdict_to_undo(namespace: OpenNamespace, ticket: Ticket) -> Operation:
    """Return the record of a person's verdict on the ticket. Raises BadInput if there is none that can be undone."""
    if ticket.text == ERASED:
        raise BadInput(f"{ticket.id} is erased, which cannot be undone.")
    if ticket.live:
        raise BadInput(f"{ticket.id} still waits, so it has no verdict to undo.")
    if records.row_of(namespace, _reopened_id(ticket.id)):
        raise BadInput(f"the verdict on {ticket.id} was undone already. See its new ticket, {_reopened_id(ticket.id)}.")
    for verdict in operations.listing(namespace, "verdict"):
        if verdict.subject == ticket.id and verdict.detail.get("accepted") == (ticket.status == "accepted"):
            return verdict
    raise BadInput(f"the curator {ticket.status} {ticket.id}, not a person. To change a fact: foldmem remember")


def _take_back_fact(namespace: OpenNamespace, ticket: Ticket, verdict: Operation) -> None:
    """End the fact that the ticket made or was merged into, and bring back what was there before the verdict."""
    home = queries.home_of(namespace, ticket.scope)
    with home.write():
        fact = withdrawal.latest_copy(home, ticket.fact or "")
        if not fact or not fact.live:
            raise BadInput(f"{ticket.fact} has ended since, so this cannot be undone. See: foldmem memory list")
        replaced = [records.find(home, Fact, fact_id) for fact_id in ticket.rivals]
        coming_back = [old for old in replaced if old and old.text != ERASED]
        if fact.ticket != ticket.id:  # It was there already, and the verdict only verified it.
            trust = TrustHistory(namespace).trust_at(fact, verdict.at - timedelta(microseconds=1))
            has_taken_key = any(verdicts.share_a_key(fact, old) for old in coming_back)
            coming_back.append(fact._replace(trust=trust, key=None if has_taken_key else fact.key))
        withdrawal.end(home, fact, coming_back)
