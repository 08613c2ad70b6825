"""The only writer of facts. Every proposal becomes a ticket, and every verdict keeps its reason."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.facts import Fact, Ticket
from foldmem.core.frames import frame
from foldmem.core.ids import make_id
from foldmem.core.models import Model
from foldmem.core.text import ERASED, well_formed
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.facts import cited_files, evidence, queries, verdicts
from foldmem.facts.english import conflicts
from foldmem.facts.verdicts import STANDING
from foldmem.formats.memory_blocks import proposed_in
from foldmem.machine.settings import Settings
from foldmem.redaction.standard import redact
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace


def submit(
    namespace: OpenNamespace, ticket: Ticket, *, by_person: bool = False, second_opinion: Model | None = None
) -> Ticket:
    """A ticket whose id is known has had its verdict. One that comes rejected, as malformed, is only kept."""
    ticket = cleaned(ticket, namespace.settings)
    clash = _confirmed_by(second_opinion, namespace, ticket) if second_opinion else conflicts.likely
    with namespace.write():
        if known := records.find(namespace, Ticket, ticket.id):
            return known
        if ticket.live:
            ticket = _judged(namespace, ticket, by_person, clash)
        if ticket.live and (twin := _waiting_twin(namespace, ticket)):
            if STANDING[ticket.trust] > STANDING[twin.trust]:
                ticket = ticket._replace(key=ticket.key or twin.key)
                records.put(namespace, _giving_way(twin, ticket))
            else:
                ticket = _giving_way(ticket, twin)
        return _carried_out(namespace, ticket, ticket.at)


def submit_blocks(
    namespace: OpenNamespace, turns: Iterable[Turn], agent: str, second_opinion: Model | None = None
) -> list[Ticket]:
    """What an assistant proposed in these turns."""
    proposed = (ticket for turn in turns for ticket in proposed_in(turn))
    return [submit(namespace, ticket._replace(agent=agent), second_opinion=second_opinion) for ticket in proposed]


def review(namespace: OpenNamespace, ticket_id: str, *, accept: bool, reason: str, keep_rivals: bool = False) -> Ticket:
    """A person's verdict on a ticket that waits."""
    with namespace.write():
        if not (ticket := records.find(namespace, Ticket, ticket_id)):
            raise NotFound(f"there is no {ticket_id} in namespace {namespace.name}. See: foldmem tickets list")
        if not ticket.live:
            raise BadInput(f"{ticket_id} was {ticket.status} already. To change a fact: foldmem remember --supersedes")
        reason = (
            f"a person {'accepted' if accept else 'rejected'} it{f': {reason}' * bool(reason)}; before, {ticket.reason}"
        )
        operations.record(namespace, "verdict", ticket.id, accepted=accept)
        if not accept:
            return _carried_out(namespace, ticket._replace(status="rejected", action="discard", reason=reason), now())
        ticket = ticket._replace(status="accepted", trust="verified", reason=reason, stated=now())
        current = _peers(namespace, ticket, live=True)  # They may have changed while it waited.
        same = next((fact.id for fact in current if verdicts.repeats(ticket, fact)), None)
        doomed = set() if keep_rivals else {queries.lineage(namespace, rival)[-1].id for rival in ticket.rivals}
        rivals = tuple(f.id for f in current if f.id != same and (f.id in doomed or (f.key and f.key == ticket.key)))
        ticket = ticket._replace(
            fact=same, rivals=rivals, action="update" if rivals else "merge" if same else "promote"
        )
        return _carried_out(namespace, ticket, now())


def cleaned(ticket: Ticket, settings: Settings) -> Ticket:
    def clean(text: str) -> str:
        return well_formed(redact(text) if settings.redact else text).strip()

    return ticket._replace(
        text=clean(ticket.text),
        why=clean(ticket.why),
        reason=clean(ticket.reason),
        key=ticket.key and clean(ticket.key).casefold(),
        tags=tuple(map(clean, ticket.tags)),
        evidence=tuple(map(clean, ticket.evidence)),
    )


def merged(fact: Fact, repeat: Ticket | Fact) -> Fact:
    """A repeat never shortens a fact's life. One that is trusted less can only give it a key."""
    fact = fact._replace(key=fact.key or repeat.key)
    if STANDING[repeat.trust] < STANDING[fact.trust]:
        return fact
    cited = tuple(dict.fromkeys([*fact.evidence, *repeat.evidence]))
    if fact.kind == "skill" and len(cited) <= 50:  # Its cues may come only from turns whose erasure would take it.
        fact = fact._replace(tags=tuple(dict.fromkeys([*fact.tags, *repeat.tags])))
    stamps = {stamp.partition(" ")[2]: stamp for stamp in (*fact.files, *repeat.files)}
    return fact._replace(
        trust=repeat.trust,
        importance=max(fact.importance, repeat.importance),
        expires=fact.expires and repeat.expires and max(fact.expires, repeat.expires),
        evidence=cited[:50],
        files=tuple(stamps.values()),
        stated=max(filter(None, (fact.stated, repeat.stated)), default=None),
    )


def retire(home: OpenNamespace, fact: Fact, heir: Fact, at: datetime) -> None:
    queries.put(home, fact._replace(ended=at, replaced_by=heir.id))
    operations.record(home, "supersede", fact.id, by=heir.id)


def release(namespace: OpenNamespace, facts: Sequence[Fact]) -> None:
    """A ticket stops waiting once its words are a fact, unless it also asks for another scope or another fact's key."""
    for ticket in records.listing(namespace, Ticket, live=True):
        for fact in (f for f in facts if verdicts.repeats(ticket, f)):
            is_placed = (ticket.scope, verdicts.only_session(ticket)) == (fact.scope, verdicts.only_session(fact))
            if is_placed and not (ticket.rivals and ticket.key and not fact.key):
                reason = f"it has since become {fact.id}; before, {ticket.reason}"
                records.put(
                    namespace,
                    ticket._replace(status="accepted", action="merge", reason=reason, fact=fact.id, rivals=()),
                )


def _judged(namespace: OpenNamespace, ticket: Ticket, by_person: bool, clash: verdicts.Clash) -> Ticket:
    if ticket.kind == "skill":
        return verdicts.decide_skill(ticket, _peers(namespace, ticket, live=True))
    weighed = evidence.weigh(namespace, ticket, by_person)
    named = [*ticket.evidence, *re.findall(r"[\w./-]+[./]\w+", ticket.text)]
    files = () if namespace.is_confined else cited_files.stamps(named, absolute=ticket.scope == "user_identity")
    kept = tuple(dict.fromkeys([*weighed.evidence, *ticket.evidence]))
    ticket = ticket._replace(
        trust=weighed.trust, reason=weighed.reason, evidence=kept, stated=weighed.stated, files=files
    )
    known = _peers(namespace, ticket, live=False)
    current, retired = [fact for fact in known if fact.live], [fact for fact in known if fact.replaced_by]
    if ticket.supersedes and ticket.supersedes not in (fact.id for fact in current):
        raise BadInput(
            f"{ticket.supersedes} is outside the scope {ticket.scope}, so this cannot replace it. Give its --scope:"
            " user_identity if it is in namespace user, session if it is for one, or else project."
        )
    return verdicts.decide(ticket, weighed.from_tool, current, retired, clash)


def _peers(namespace: OpenNamespace, ticket: Ticket, live: bool) -> list[Fact]:
    """The facts that it could repeat or replace."""
    facts = records.listing(queries.home_of(namespace, ticket.scope), Fact, live=live)
    return [
        fact
        for fact in facts
        if fact.text != ERASED
        and (fact.kind == "skill") == (ticket.kind == "skill")
        and not (fact.live and fact.expires and fact.expires <= ticket.at)
        and verdicts.only_session(fact) == verdicts.only_session(ticket)
    ]


def _waiting_twin(namespace: OpenNamespace, ticket: Ticket) -> Ticket | None:
    def place(each: Ticket) -> object:
        return each.scope, verdicts.only_session(each), each.rivals

    waiting = records.listing(namespace, Ticket, live=True)
    return next((t for t in waiting if place(t) == place(ticket) and verdicts.repeats(ticket, t)), None)


def _giving_way(ticket: Ticket, twin: Ticket) -> Ticket:
    return ticket._replace(status="rejected", action="discard", reason=f"it repeats {twin.id}, which waits")


def _carried_out(namespace: OpenNamespace, ticket: Ticket, at: datetime) -> Ticket:
    if ticket.status == "accepted":
        home = queries.home_of(namespace, ticket.scope)
        with home.write():
            same = records.find(home, Fact, ticket.fact or "")
            fact = merged(same, ticket) if same else _fact_of(ticket, at)
            queries.put(home, fact)
            for rival in filter(None, (records.find(home, Fact, rival) for rival in ticket.rivals)):
                retire(home, rival, fact, at)
        ticket = ticket._replace(fact=fact.id)
        release(namespace, [fact] if fact.holds_at(max(at, fact.at)) else [])
    records.put(namespace, ticket)
    return ticket


def _fact_of(ticket: Ticket, at: datetime) -> Fact:
    shared = {name: getattr(ticket, name) for name in Fact._fields if name in Ticket._fields}
    return Fact(**shared, ticket=ticket.id)._replace(id=make_id("fact", ticket.id), at=at)


def _confirmed_by(model: Model, namespace: OpenNamespace, ticket: Ticket) -> verdicts.Clash:
    """The model is asked before the lock is taken, about the facts that are nearest in their words."""
    task = "Does the newer statement make the older one untrue? Answer yes or no."
    with namespace.read():
        nearest = conflicts.nearest([fact.text for fact in _peers(namespace, ticket, live=True)], ticket.text)
    answers = {old: model(task, f"{frame('older', old)}\n{frame('newer', ticket.text)}").lower() for old in nearest}
    opinions = {old: found[0] == "yes" for old, text in answers.items() if (found := re.search(r"\b(yes|no)\b", text))}
    return lambda old, new: opinions.get(old, conflicts.likely(old, new))
