"""What a server takes from a token that may write but may not review: no erasures, and no verdicts."""

from collections.abc import Collection, Sequence

from foldmem.core.errors import BadInput
from foldmem.core.facts import Fact, Ticket
from foldmem.core.records import Operation
from foldmem.core.text import ERASED
from foldmem.formats.bundles import Record
from foldmem.merge.apply import Prepared, apply
from foldmem.merge.erase_guard import without_erasures
from foldmem.merge.result import Merged
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.teammates import without_removals


def take_unreviewed(
    namespace: OpenNamespace, prepared: Prepared, known_facts: Collection[str], token_id: str, held_back: set[str]
) -> Merged:
    """Merge what such a token may send, inside the caller's write transaction. What was not erased is under `kept`.

    `held_back` are the ids of the bundle's tickets and facts that need review. Any more that are found are added.
    """
    allowed, unerased = without_erasures(namespace, prepared.records)
    allowed, spared = without_removals(namespace, allowed, token_id)
    held_back |= needing_review(namespace, allowed)
    allowed = _without_verdicts(namespace, allowed, held_back)

    erasures_before = operations.count(namespace, "erase")
    merged = apply(namespace, prepared._replace(records=allowed), known_facts)
    # Erasing anything here records an operation of our own, so any beyond the sender's show that text was lost.
    senders_erasures = sum(_is_operation(record, "erase") for record in merged.added)
    if operations.count(namespace, "erase") > erasures_before + senders_erasures:
        raise BadInput("this bundle would erase text here, which needs the scope review. Sync again.")
    merged.kept = unerased + spared
    return merged


def at_risk(namespace: OpenNamespace, arriving: Sequence[Record]) -> set[str]:
    """Return the names of what has text here, and would lose it if all of these records were merged."""
    _, erased = without_erasures(namespace, arriving)
    _, removed = without_removals(namespace, arriving, token_id=None)
    return {*erased, *removed}


def needing_review(namespace: OpenNamespace, arriving: Sequence[Record]) -> set[str]:
    """Return the ids of the tickets and facts that would carry a verdict past this server's reviewers."""
    tickets = [record for record in arriving if isinstance(record, Ticket) and record.text != ERASED]
    facts = [record for record in arriving if isinstance(record, Fact) and record.text != ERASED]
    held_back = {ticket.id for ticket in tickets if _changes_a_verdict(namespace, ticket)}
    held_back |= {fact.id for fact in facts if _lacks_approval(namespace, fact)}
    # A fact stays current here as long as its replacement is held back.
    return held_back | {fact.id for fact in facts if fact.replaced_by in held_back}


def _changes_a_verdict(namespace: OpenNamespace, ticket: Ticket) -> bool:
    ours = records.find(namespace, Ticket, ticket.id)
    if ours:
        return ours.status != ticket.status
    return ticket.scope == "team_memory" and ticket.status == "accepted"


def _lacks_approval(namespace: OpenNamespace, fact: Fact) -> bool:
    """Return whether this changes the team's shared memory, or is new and its ticket is not accepted here."""
    ours = records.find(namespace, Fact, fact.id)
    if ours:
        return fact != ours and "team_memory" in (fact.scope, ours.scope)
    ticket = records.find(namespace, Ticket, fact.ticket)
    return fact.scope == "team_memory" or (ticket is not None and ticket.status != "accepted")


def _without_verdicts(namespace: OpenNamespace, arriving: Sequence[Record], held_back: set[str]) -> list[Record]:
    """Drop verdicts and what is held back. A held-back ticket that is new here comes in, to wait for a person."""
    allowed: list[Record] = []
    for record in arriving:
        if _is_operation(record, "verdict"):
            continue
        if not (isinstance(record, Ticket | Fact) and record.id in held_back):
            allowed.append(record)
        elif isinstance(record, Ticket) and not records.row_of(namespace, record.id):
            reason = "shared memory waits for a person"
            allowed.append(record._replace(status="blocked", action="needs_review", reason=reason, fact=None))
    return allowed


def _is_operation(record: Record, kind: str) -> bool:
    return isinstance(record, Operation) and record.kind == kind
