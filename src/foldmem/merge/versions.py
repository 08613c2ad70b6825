"""One record from two versions of it. No I/O.

Each join gives the same whichever version is ours, and only ever moves a record on: from live to ended to erased.
So stores agree in the end, in whatever order they hear of things.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.records import Checkpoint, Pin, SessionInfo
from foldmem.core.text import ERASED
from foldmem.facts.verdicts import STANDING
from foldmem.formats.bundles import Record, write_record

R = TypeVar("R", bound=Record)


def of_pins(one: Pin, other: Pin) -> Pin:
    return _ranked(one, other, lambda pin: (not pin.active,))[0]


def of_checkpoints(one: Checkpoint, other: Checkpoint) -> Checkpoint:
    return _ranked(one, other, lambda saved: (saved.reason == ERASED,))[0]


def of_records(one: Ticket | Fact | Entry, other: Ticket | Fact | Entry) -> Ticket | Fact | Entry:
    """An id tells its record's type, so the two are of one."""
    by_type: dict[type, Callable[..., Ticket | Fact | Entry]] = {
        Ticket: _of_tickets,
        Fact: _of_facts,
        Entry: _of_entries,
    }
    return by_type[type(one)](one, other)


def _of_entries(one: Entry, other: Entry) -> Entry:
    ahead = _ranked(one, other, lambda entry: (entry.text == ERASED,))[0]
    return ahead._replace(ended=_earliest([one.ended, other.ended]))


def _of_tickets(one: Ticket, other: Ticket) -> Ticket:
    """Of two opposite verdicts the acceptance stands, since its fact exists."""
    return _ranked(one, other, lambda t: (t.text == ERASED, not t.live, t.status == "accepted", STANDING[t.trust]))[0]


def _of_facts(one: Fact, other: Fact) -> Fact:
    ahead, behind = _ranked(one, other, lambda f: (f.text == ERASED, STANDING[f.trust], f.stated or f.at))
    endings = [(fact.ended, fact.replaced_by or "") for fact in (one, other) if fact.ended]
    ended, heir = min(endings) if endings else (None, "")
    ahead = ahead._replace(at=min(one.at, other.at), ended=ended, replaced_by=heir or None)
    if ahead.text == ERASED:
        return ahead
    return ahead._replace(
        key=ahead.key or behind.key,
        importance=max(one.importance, other.importance),
        expires=one.expires and other.expires and max(one.expires, other.expires),
        evidence=_pooled(ahead.evidence, behind.evidence)[:50],
        tags=_pooled(ahead.tags, behind.tags),
    )


def of_sessions(one: SessionInfo, other: SessionInfo) -> SessionInfo:
    """Its description. Its head and its state take the log to decide: see `branches`."""
    ahead, behind = _ranked(one, other, lambda info: (info.last_active,))
    filled = SessionInfo._make(new or old for new, old in zip(ahead, behind, strict=True))
    goal = ERASED if ERASED in (one.goal, other.goal) else filled.goal
    return filled._replace(started=min(one.started, other.started), goal=goal)


def _ranked(one: R, other: R, rank: Callable[[R], tuple[object, ...]]) -> list[R]:
    """The further on first. A tie is broken the same way everywhere."""
    return sorted((one, other), key=lambda record: (*rank(record), write_record(record)), reverse=True)


def _pooled(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    both = {*one, *other}
    return next((each for each in (one, other) if set(each) == both), tuple(sorted(both)))


def _earliest(times: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, times), default=None)
