"""Telling a request from small talk such as "yes, go on", and finding what a session was last asked to do."""

from foldmem.core.frames import without_frames
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.recall.analysis import terms
from foldmem.recall.query import Query, parse
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace

LOOK_BACK = 6  # Requests.

_SMALL_TALK = frozenset(
    terms(
        "yes yeah yep no nope not ok okay sure fine good great nice cool perfect right wrong thanks thank hi hello hey "
        "go going ahead continue proceed keep carry try retry look looks sound sounds seem work works fix done stop "
        "wait now next other one more else first last make sense let know think see like want need get same way still"
    )
)


def is_small_talk(query: Query) -> bool:
    return query.is_empty or len(set(query.terms) - _SMALL_TALK) < 2 - bool(query.literals)


def latest_requests(namespace: OpenNamespace, last: turns.Position) -> list[Turn]:
    """The latest request. If that is small talk, the last one that was not stands before it."""
    passed: list[Turn] = []
    place: turns.Position | None = last
    while place and len(passed) < LOOK_BACK and (row := turns.latest_request(namespace, place)):
        [turn] = turns.load(namespace, [row])
        if not is_small_talk(parse(without_frames(turn.text), now())):
            return [turn, *passed[:1]]
        passed.append(turn)
        place = turns.place(namespace, turn.parent) if turn.parent else None
    return passed[:1]
