"""After two sets of facts have met: one current fact for each key, and for each wording."""

from datetime import datetime

from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.times import now
from foldmem.facts import curator, queries, verdicts
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace


def reconcile(namespace: OpenNamespace) -> None:
    """The outcome depends on the facts alone, so two stores that import each other agree."""
    facts = [fact for fact in records.listing(namespace, Fact, live=True) if fact.holds_at(max(now(), fact.at))]
    standing: dict[str, Fact] = {}
    holders: dict[object, list[str]] = {}  # By session and key, and by session and wording.
    for fact in sorted(facts, key=lambda f: (f.trust == "verified", _said(f), f.id), reverse=True):
        slots = [(verdicts.only_session(fact), each) for each in (fact.key, verdicts.words_of(fact)) if each]
        rivals = (standing[holder] for slot in slots for holder in holders.get(slot, ()))
        if heir := next((rival for rival in rivals if verdicts.keys_agree(fact, rival)), None):
            curator.retire(namespace, fact, heir, max(fact.at, heir.at))
            if verdicts.repeats(fact, heir):
                queries.put(namespace, heir := curator.merged(heir, fact))
            elif _said(fact) > _said(heir):
                records.put(namespace, held(fact, heir, f"it is not verified, so it cannot replace {heir.id}"))
            slots = [(verdicts.only_session(heir), heir.key)] if heir.key else []
        kept = heir or fact
        standing[kept.id] = kept
        for slot in slots:
            holders.setdefault(slot, []).append(kept.id)
    curator.release(namespace, list(standing.values()))


def _said(fact: Fact) -> datetime:
    return fact.stated or fact.at


def held(fact: Fact, heir: Fact, why: str) -> Ticket:
    """For a person to decide whether the fact should stand after all."""
    shared = {name: getattr(fact, name) for name in Fact._fields if name in Ticket._fields}
    reason = f"{why}; it was {fact.id} before two stores were joined"
    return Ticket(**shared, rivals=(heir.id,), fact=fact.id, reason=reason)._replace(id=make_id("ticket", fact.id))
