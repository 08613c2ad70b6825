"""Reading what is believed: now, on a given day, and how it came to be."""

from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import FoldmemError, NotFound
from foldmem.core.facts import Fact, Ticket
from foldmem.core.ids import span_of
from foldmem.core.records import FactScope
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.facts import cited_files
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import records, turns
from foldmem.store.open_namespace import OpenNamespace


class Version(NamedTuple):
    fact: Fact
    ticket: Ticket | None
    turns: list[Turn]


def home_of(namespace: OpenNamespace, fact_scope: FactScope) -> OpenNamespace:
    return namespace.user() if fact_scope == "user_identity" else namespace


def with_user(namespace: OpenNamespace) -> list[OpenNamespace]:
    """This namespace, and the one that spans projects."""
    user = namespace.user()
    return [namespace, user] if user.row not in (0, namespace.row) else [namespace]


def put(namespace: OpenNamespace, fact: Fact) -> None:
    """Only current facts are in the index."""
    if (old := records.find(namespace, Fact, fact.id)) and old.live:
        indexing.remove(namespace, [ref_of("fact", records.row_of(namespace, fact.id))])
    row = records.put(namespace, fact)
    if fact.live:
        indexing.add(namespace, [ref_of("fact", row)])


def current(namespace: OpenNamespace, as_of: datetime | None = None) -> list[Fact]:
    """Oldest first. Skills are not beliefs."""
    stored = (fact for each in with_user(namespace) for fact in records.listing(each, Fact, live=as_of is None))
    known = (fact for fact in stored if fact.kind != "skill")
    holding = [fact for fact in known if fact.holds_at(as_of or max(now(), fact.at)) and fact.text != ERASED]
    return sorted(holding if as_of else (checked(namespace, fact) for fact in holding), key=lambda fact: fact.at)


def checked(namespace: OpenNamespace, fact: Fact) -> Fact:
    is_stale = not namespace.is_confined and cited_files.changed(fact.files)
    return fact._replace(trust="stale_check_needed") if is_stale else fact


def lineage(namespace: OpenNamespace, fact_id: str) -> list[Fact]:
    """The fact, all that it replaced and all that replaced it. The one that stands comes last."""
    known = {fact.id: fact for each in with_user(namespace) for fact in records.listing(each, Fact)}
    if fact_id not in known:
        raise NotFound(f"there is no {fact_id} in namespace {namespace.name}. See: foldmem memory list")
    line = {fact_id}
    while (
        more := {end for f in known.values() if line & {f.id, f.replaced_by} for end in (f.id, f.replaced_by)}
        - line
        - {None}
    ):
        line |= {end for end in more if end}
    return sorted((fact for fact in known.values() if fact.id in line), key=lambda f: (not f.replaced_by, f.at))


def history(namespace: OpenNamespace, fact_id: str) -> list[Version]:
    """A fact about the user may have its ticket and its turns in any project."""
    versions = []
    for fact in lineage(namespace, fact_id):
        others = namespace.visible().values() if fact.scope == "user_identity" else ()
        places = [namespace, *(namespace.other(name) for name in others)]
        ticket = next(filter(None, (records.find(place, Ticket, fact.ticket) for place in places)), None)
        cited = {turn.id: turn for place in places for handle in fact.evidence for turn in _turns(place, handle)}
        versions.append(Version(fact, ticket, list(cited.values())))
    return versions


def _turns(namespace: OpenNamespace, handle: str) -> list[Turn]:
    try:
        return turns.load(namespace, turns.span(namespace, handle)[-10:]) if span_of(handle) else []
    except FoldmemError:
        return []
