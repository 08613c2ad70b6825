"""Telling a request from small talk such as "yes, go on", and finding what a session was last asked to do."""

from foldmem.core.frames import without_frames
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.recall.analysis import terms
from foldmem.recall.query import Query, parse
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace

MAX_REQUESTS_BACK = 6

_SMALL_TALK = frozenset(
    terms(
        "yes yeah yep no nope not ok okay sure fine good great nice cool perfect right wrong thanks thank hi hello hey "
        "go going ahead continue proceed keep carry try retry look looks sound sounds seem work works fix done stop "
        "wait now next other one more else first last make sense let know think see like want need get same way still"
    )
)


def is_small_talk(query: Query) -> bool:
    """Return whether the query has no subject. That takes two terms, or one if it has an identifier or a path."""
    if query.only_stop_words:
        return True
    subject = set(query.terms) - _SMALL_TALK
    if query.literals:
        return not subject
    return len(subject) < 2


def latest_requests(namespace: OpenNamespace, last: turns.Position) -> list[Turn]:
    """Return the user's latest request up to `last`. If it is small talk, the last one that was not comes first."""
    latest: list[Turn] = []
    position: turns.Position | None = last
    for _ in range(MAX_REQUESTS_BACK):
        row = turns.latest_request(namespace, position) if position else None
        if not row:
            break
        [request] = turns.load(namespace, [row])
        if not is_small_talk(parse(without_frames(request.text), now())):
            return [request, *latest]
        if not latest:
            latest = [request]
        if not request.parent:
            break
        position = turns.position_of(namespace, request.parent)
    return latest
