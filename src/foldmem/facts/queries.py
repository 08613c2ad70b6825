"""Reading and storing facts: what is believed now, what was on a given day, and how a fact came to be."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import FoldmemError, NotFound
from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import parse_handle
from foldmem.core.records import FactScope
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.facts import cited_files
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import namespaces, records, turns
from foldmem.store.open_namespace import OpenNamespace

MAX_TURNS_PER_HANDLE = 10  # A fact's history shows only the latest turns of a cited fold.


class Version(NamedTuple):
    """One step in a fact's history: the fact, the ticket that made it, and the turns that it cites."""

    fact: Fact
    ticket: Ticket | None
    turns: list[Turn]


def home_of(namespace: OpenNamespace, fact_scope: FactScope) -> OpenNamespace:
    """Return the namespace that keeps the facts of this scope."""
    if fact_scope == "user_identity":
        return namespace.user()
    return namespace


def with_user(namespace: OpenNamespace) -> list[OpenNamespace]:
    """Return this namespace, and the user's, which spans projects, if that exists and is another."""
    user = namespace.user()
    if not user.row or user.row == namespace.row:
        return [namespace]
    return [namespace, user]


def put(namespace: OpenNamespace, fact: Fact) -> None:
    """Store a new or changed fact, and keep it in the search index for as long as it is current."""
    old = records.find(namespace, Fact, fact.id)
    if old and old.live:
        indexing.remove(namespace, [ref_of("fact", records.row_of(namespace, fact.id))])
    row = records.put(namespace, fact)
    if fact.live:
        indexing.add(namespace, [ref_of("fact", row)])


def current(namespace: OpenNamespace, as_of: datetime | None = None) -> list[Fact]:
    """Return the facts here and about the user as they stand now or stood at `as_of`, oldest first, without skills."""
    holding = []
    for fact in _stored_facts(namespace, live=as_of is None):
        if fact.kind == "skill" or fact.text == ERASED:
            continue
        moment = as_of or max(now(), fact.at)  # A fact may come from a machine whose clock is ahead.
        if fact.holds_at(moment):
            holding.append(fact)
    if as_of is None:
        holding = [marked_if_stale(namespace, fact) for fact in holding]
    else:
        from foldmem.facts.trust_history import TrustHistory  # A brief need not load the curator's rules.

        history = TrustHistory(namespace)
        holding = [fact._replace(trust=history.trust_at(fact, as_of)) for fact in holding]
    return sorted(holding, key=lambda fact: fact.at)


def is_current(namespace: OpenNamespace, fact_id: str) -> bool:
    """Return whether this is the id of one of the facts that `current` lists now."""
    for home in with_user(namespace):
        fact = records.find(home, Fact, fact_id)
        if fact and fact.kind != "skill":
            return fact.live and fact.holds_at(max(now(), fact.at))
    return False


def marked_if_stale(namespace: OpenNamespace, fact: Fact) -> Fact:
    """Return the fact, marked as stale if a file that it cites has changed. A server looks at no files."""
    if fact.files and not namespace.is_confined and cited_files.any_changed(fact.files, _folders_of(namespace)):
        return fact._replace(trust="stale_check_needed")
    return fact


def disputed_ids(namespace: OpenNamespace) -> set[str]:
    """Return the ids of the facts that an open ticket contradicts."""
    disputed: set[str] = set()
    for ticket in records.listing(namespace, Ticket, live=True):
        if ticket.status == "open":
            disputed.update(ticket.rivals)
    return disputed


def lineage(namespace: OpenNamespace, fact_id: str) -> list[Fact]:
    """Return the fact, all that it replaced and all that replaced it, with the latest last. Raises NotFound."""
    facts = {fact.id: fact for fact in _stored_facts(namespace, live=False)}
    if fact_id not in facts:
        raise NotFound(f"there is no {fact_id} in namespace {namespace.name}. See: foldmem memory list")

    links = defaultdict(set)  # In both directions, between a fact and its replacement.
    for fact in facts.values():
        if fact.replaced_by:
            links[fact.id].add(fact.replaced_by)
            links[fact.replaced_by].add(fact.id)
    reached = {fact_id}
    to_visit = [fact_id]
    while to_visit:
        new_ids = links[to_visit.pop()] - reached
        reached |= new_ids
        to_visit += new_ids

    related = [fact for fact in facts.values() if fact.id in reached]
    return sorted(related, key=lambda fact: (not fact.replaced_by, fact.at))


def history(namespace: OpenNamespace, fact_id: str) -> list[Version]:
    """Return each version of the fact with its ticket and its evidence, the latest last. Raises NotFound."""
    return [_version_of(namespace, fact) for fact in lineage(namespace, fact_id)]


def turns_cited_by(namespace: OpenNamespace, handle: str, limit: int) -> list[Turn]:
    """Return the last `limit` turns that a piece of evidence names, or none if it is not a turn's id or a fold."""
    if not parse_handle(handle):
        return []
    try:
        return turns.load(namespace, turns.rows_of_handle(namespace, handle)[-limit:])
    except FoldmemError:
        return []  # A model may cite a turn that does not exist.


def _folders_of(namespace: OpenNamespace) -> list[str]:
    """Return where the project is on this machine, if it was opened by its name and so may not be the current one."""
    return namespaces.folders(namespace.db, namespace.row) if isinstance(namespace.owner, str) else []


def _stored_facts(namespace: OpenNamespace, *, live: bool) -> list[Fact]:
    """Return the facts of this namespace and of the user's. With `live`, leave out those that have ended."""
    facts = []
    for home in with_user(namespace):
        facts += records.listing(home, Fact, live=live)
    return facts


def origin_of(namespace: OpenNamespace, fact: Fact) -> OpenNamespace:
    """Return the namespace that has the fact's ticket, or else this one."""
    return next((each for each in _origins(namespace, fact) if records.row_of(each, fact.ticket)), namespace)


def _origins(namespace: OpenNamespace, fact: Fact) -> list[OpenNamespace]:
    """Return where a fact's ticket and turns may be. For a fact about the user, that is any project."""
    if fact.scope != "user_identity":
        return [namespace]
    return [namespace, *(namespace.other(name) for name in namespace.visible_namespaces().values())]


def _version_of(namespace: OpenNamespace, fact: Fact) -> Version:
    ticket = None
    cited = {}
    for origin in _origins(namespace, fact):
        ticket = ticket or records.find(origin, Ticket, fact.ticket)
        for handle in fact.evidence:
            for turn in turns_cited_by(origin, handle, MAX_TURNS_PER_HANDLE):
                cited[turn.id] = turn
    return Version(fact, ticket, list(cited.values()))
