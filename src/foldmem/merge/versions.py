"""Merging two versions of one record into one. No I/O.

Each function gives the same result whichever version is ours, and only ever moves a record on: from live to ended
to erased. So stores agree in the end, in whatever order they hear of changes.
"""

from collections.abc import Callable
from typing import TypeVar

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import ERASED
from foldmem.facts.verdicts import TRUST_RANK
from foldmem.formats.bundles import Record, write_record

R = TypeVar("R", bound=Record)

MAX_EVIDENCE = 50


def of_pins(one: Pin, other: Pin) -> Pin:
    """Return the merged pin, which is unpinned if either is."""
    ahead, _ = _ranked(one, other, lambda pin: (not pin.active,))
    return ahead


def of_checkpoints(one: Checkpoint, other: Checkpoint) -> Checkpoint:
    """Return the merged checkpoint, whose reason is erased if either's is."""
    ahead, _ = _ranked(one, other, lambda checkpoint: (checkpoint.reason == ERASED,))
    return ahead


def of_records(one: Ticket | Fact | Entry, other: Ticket | Fact | Entry) -> Ticket | Fact | Entry:
    """Return the merged ticket, fact or entry. An id tells its record's type, so the two have the same type."""
    by_type: dict[type, Callable[..., Ticket | Fact | Entry]] = {
        Ticket: _of_tickets,
        Fact: _of_facts,
        Entry: _of_entries,
    }
    return by_type[type(one)](one, other)


def of_sessions(one: SessionInfo, other: SessionInfo) -> SessionInfo:
    """Return a session's merged details: those of the version that was active last, with its gaps filled.

    The head and the state cannot be decided without the log, and are left to the caller.
    """
    ahead, behind = _ranked(one, other, lambda info: (info.last_active,))
    merged = SessionInfo._make(new or old for new, old in zip(ahead, behind, strict=True))
    if ERASED in (one.goal, other.goal):
        merged = merged._replace(goal=ERASED)
    return merged._replace(started=min(one.started, other.started))


def _of_entries(one: Entry, other: Entry) -> Entry:
    ahead, _ = _ranked(one, other, lambda entry: (entry.text == ERASED,))
    endings = [entry.ended for entry in (one, other) if entry.ended]
    return ahead._replace(ended=min(endings, default=None))


def _of_tickets(one: Ticket, other: Ticket) -> Ticket:
    """Return the merged ticket. Of two opposite verdicts the acceptance stands, since its fact exists."""

    def progress(ticket: Ticket) -> tuple[object, ...]:
        return ticket.text == ERASED, not ticket.live, ticket.status == "accepted", TRUST_RANK[ticket.trust]

    ahead, _ = _ranked(one, other, progress)
    return ahead


def _of_facts(one: Fact, other: Fact) -> Fact:
    """Return the better trusted version, with the earlier start and end, and the evidence and tags of both."""

    def progress(fact: Fact) -> tuple[object, ...]:
        return fact.text == ERASED, TRUST_RANK[fact.trust], fact.stated or fact.at

    ahead, behind = _ranked(one, other, progress)
    endings = [(fact.ended, fact.replaced_by or "") for fact in (one, other) if fact.ended]
    ended, replaced_by = min(endings, default=(None, ""))
    merged = ahead._replace(at=min(one.at, other.at), ended=ended, replaced_by=replaced_by or None)
    if merged.text == ERASED:
        return merged

    expires = None  # A fact that never expires in one store never does.
    if one.expires and other.expires:
        expires = max(one.expires, other.expires)
    return merged._replace(
        key=ahead.key or behind.key,
        importance=max(one.importance, other.importance),
        expires=expires,
        evidence=_union(ahead.evidence, behind.evidence)[:MAX_EVIDENCE],
        tags=_union(ahead.tags, behind.tags),
    )


def _ranked(one: R, other: R, progress: Callable[[R], tuple[object, ...]]) -> list[R]:
    """Return the two, the one that is further on first. A tie is broken the same way in every store."""
    if one == other:
        return [one, other]
    return sorted((one, other), key=lambda record: (*progress(record), write_record(record)), reverse=True)


def _union(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    """Return the items of both. If one has them all, it keeps its order."""
    both = {*one, *other}
    for items in (one, other):
        if set(items) == both:
            return items
    return tuple(sorted(both))
