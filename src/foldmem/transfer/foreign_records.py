"""Writing the records of another tool's store that cannot simply be merged as if foldmem had made them."""

from foldmem.conversation import validation
from foldmem.conversation.pins import add_if_it_fits
from foldmem.core.errors import BadInput
from foldmem.core.facts import Proposal, Ticket
from foldmem.core.records import Pin, SessionInfo
from foldmem.core.text import quoted
from foldmem.facts import curator
from foldmem.merge import apply as merge
from foldmem.merge.turns import position_of
from foldmem.readers.foreign import FollowedSession
from foldmem.store import operations, pins, records, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.report import Report

Foreign = FollowedSession | Pin | Proposal


def write(namespace: OpenNamespace, record: Foreign, report: Report) -> None:
    """Write one record inside the caller's transaction, after the turns that came with it."""
    if isinstance(record, FollowedSession):
        _follow(namespace, SessionInfo(*record), report)
    elif isinstance(record, Pin):
        _add_pin(namespace, record, report)
    elif submit_once(namespace, record.ticket):
        report.others["ticket"] += 1


def submit_once(namespace: OpenNamespace, ticket: Ticket) -> bool:
    """Put another tool's memory before the curator, unless an earlier import did. Return whether it was new."""
    if records.row_of(namespace, ticket.id):
        return False
    curator.submit(namespace, ticket)
    return True


def _follow(namespace: OpenNamespace, theirs: SessionInfo, report: Report) -> None:
    """Merge a session whose tool moves heads without recording it.

    If the head has left our path, and the session was not active here since, that is recorded as a rewind.
    """
    ours = sessions.find(namespace, theirs.name)
    if ours and ours.info.state != "erased" and ours.info.last_active <= theirs.last_active:
        head = position_of(namespace, theirs.head)
        if not turns.is_on_path(namespace, ours.position, head):
            operations.record(namespace, "rewind", theirs.name, head=head.id, was=ours.position.id)
    report.add_merge([theirs], merge.apply(namespace, merge.prepare(namespace, [theirs])))


def _add_pin(namespace: OpenNamespace, new: Pin, report: Report) -> None:
    """Another tool may have more pins than a window has room for. Its oldest are kept, and the rest reported."""
    new = new._replace(text=validation.checked_label(namespace, new.text, "pin"))
    for pin in pins.listing(namespace):
        if pin.id == new.id or (pin.active and pin.text == new.text):
            return
    try:
        add_if_it_fits(namespace, new)
    except BadInput as error:
        report.skipped.append(f"the pin {quoted(new.text)}: {error}")
    else:
        report.others["pin"] += 1
