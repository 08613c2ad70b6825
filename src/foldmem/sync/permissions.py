"""What a server takes from a token that may write, and may not review."""

from collections.abc import Sequence

from foldmem.core.errors import BadInput
from foldmem.core.facts import Fact, Ticket
from foldmem.core.records import Operation
from foldmem.core.text import ERASED
from foldmem.formats.bundles import Bundle, Record
from foldmem.merge.apply import Taken, take
from foldmem.merge.erase_guard import without_erasures
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace


def take_unreviewed(namespace: OpenNamespace, bundle: Bundle) -> tuple[Taken, int, list[str]]:
    """Inside a write. Also returns how many verdicts were held back, and what was not erased."""
    allowed, unerased = without_erasures(namespace, bundle.records)
    allowed, withheld = _without_verdicts(namespace, allowed)
    before = operations.count(namespace, "erase")
    taken = take(namespace, bundle._replace(records=allowed))
    told = sum(isinstance(each, Operation) and each.kind == "erase" for each in taken.news)
    if operations.count(namespace, "erase") > before + told:  # Whatever is erased here records an operation of our own.
        raise BadInput(
            "this bundle would erase text here, which needs the scope review. Nothing was taken; sync again."
        )
    return taken, withheld, unerased


def _without_verdicts(namespace: OpenNamespace, arriving: Sequence[Record]) -> tuple[list[Record], int]:
    """A ticket that is here keeps its status, and shared memory waits for a person. Also, how much was held back."""

    def is_overruled(record: Ticket) -> bool:
        ours = records.find(namespace, Ticket, record.id)
        return ours.status != record.status if ours else record.scope == "team_memory" and record.status == "accepted"

    def is_unapproved(fact: Fact) -> bool:
        ticket, ours = records.find(namespace, Ticket, fact.ticket), records.find(namespace, Fact, fact.id)
        is_shared = "team_memory" in (fact.scope, ours and ours.scope)
        return fact != ours and (is_shared or bool(ticket and ticket.status != "accepted" and not ours))

    worded = [record for record in arriving if isinstance(record, Ticket | Fact) and record.text != ERASED]
    held = {each.id for each in worded if (is_overruled(each) if isinstance(each, Ticket) else is_unapproved(each))}
    held |= {each.id for each in worded if isinstance(each, Fact) and each.replaced_by in held}
    kept: list[Record] = []
    for record in arriving:
        if isinstance(record, Operation) and record.kind == "verdict":
            continue
        if not (isinstance(record, Ticket | Fact) and record.id in held):
            kept.append(record)
        elif isinstance(record, Ticket) and not records.row_of(namespace, record.id):
            reason = "shared memory waits for a person"
            kept.append(record._replace(status="blocked", action="needs_review", reason=reason, fact=None))
    return kept, len(held)
