"""Facts that two stores took in apart, so that no curator has seen them side by side."""

from collections.abc import Collection

from foldmem.core.facts import Fact
from foldmem.core.times import now
from foldmem.facts import curator, queries, verdicts
from foldmem.facts.english import conflicts
from foldmem.merge import reconcile
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace


def weigh(namespace: OpenNamespace, arrived: Collection[str], known_there: Collection[str]) -> list[str]:
    """Twins become one. Of two that compete, one stays and the other waits as a ticket. Returns those tickets."""
    current = {
        fact.id: fact for fact in records.listing(namespace, Fact, live=True) if fact.holds_at(max(now(), fact.at))
    }
    pairs = [(new, old) for new in arrived for old in current if old != new and old not in known_there]
    held = []
    for pair in pairs:
        if not all(each in current for each in pair):
            continue
        older, newer = sorted((current[each] for each in pair), key=lambda fact: (fact.at, fact.id))
        if not _are_comparable(older, newer):
            continue
        if verdicts.repeats(newer, older) or (older.kind == "skill" and older.key and older.key == newer.key):
            curator.retire(namespace, current.pop(newer.id), older, newer.at)
            current[older.id] = curator.merged(older, newer)
            queries.put(namespace, current[older.id])
        elif older.kind != "skill" and _compete(older, newer):
            kept, other = (newer, older) if newer.trust == "verified" != older.trust else (older, newer)
            curator.retire(namespace, current.pop(other.id), kept, newer.at)
            ticket = reconcile.held(other, kept, f"it competes with {kept.id}, which was recorded on another machine")
            if not records.row_of(namespace, ticket.id):
                records.put(namespace, ticket)
                held.append(ticket.id)
    curator.release(namespace, [current[each] for each in arrived if each in current])
    return held


def _are_comparable(one: Fact, other: Fact) -> bool:
    same_sort = (one.kind == "skill") == (other.kind == "skill")
    return same_sort and verdicts.only_session(one) == verdicts.only_session(other)


def _compete(older: Fact, newer: Fact) -> bool:
    if older.key and newer.key:
        return older.key == newer.key
    if verdicts.words_of(older) == verdicts.words_of(newer):
        return True  # With another reason, or one is for and the other against.
    return not (older.rejected or newer.rejected) and conflicts.likely(older.text, newer.text)
