"""Cutting another store's records into slices, each quick enough to merge that no hook gives up waiting."""

from collections.abc import Sequence

from foldmem.conversation import validation
from foldmem.core.facts import Fact
from foldmem.core.limits import BATCH_COST, FACT_COST, RECORD_COST
from foldmem.core.notes import Note
from foldmem.core.records import Operation, SessionInfo
from foldmem.core.text import checked_name
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block, Record
from foldmem.merge import turns
from foldmem.store.open_namespace import OpenNamespace

# As in one merge, an erasure goes before the text, and a turn or a note before what builds on it. The rest follows.
_FIRST = (Operation, Turn, Note, Block)


def in_slices(namespace: OpenNamespace, records: Sequence[Record]) -> list[list[Record]]:
    """Return the records in at least one slice. Merging these in turn has the result of merging them at once.

    If a later slice would be refused, this raises at once, so that none is merged.
    """
    slices: list[list[Record]] = [[]]
    total = 0
    for record in sorted(records, key=_place):
        cost = _checked_cost(record)
        if total + cost > BATCH_COST and slices[-1]:
            slices.append([])
            total = 0
        slices[-1].append(record)
        total += cost
    if len(slices) > 1:
        _check_nothing_is_missing(namespace, records)
    return slices


def _place(record: Record) -> int:
    return _FIRST.index(type(record)) if isinstance(record, _FIRST) else len(_FIRST)


def _checked_cost(record: Record) -> int:
    if isinstance(record, Turn):
        checked_name(record.session, "session")
        return RECORD_COST + validation.check(record.message, record.priority)
    return FACT_COST if isinstance(record, Fact) else RECORD_COST


def _check_nothing_is_missing(namespace: OpenNamespace, records: Sequence[Record]) -> None:
    """Raise `MissingTurn` if the records build on a turn that is neither here nor earlier among them."""
    arrived: set[str | None] = set()
    with namespace.read():
        for turn in records:
            if isinstance(turn, Turn):
                if turn.parent not in arrived:
                    turns.position_of(namespace, turn.parent)
                arrived.add(turn.id)
        for session in records:
            if isinstance(session, SessionInfo) and session.head not in arrived:
                turns.position_of(namespace, session.head)
