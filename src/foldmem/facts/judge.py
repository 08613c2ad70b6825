"""Reaching a verdict on a ticket: gathering its evidence and the facts that it bears on, and applying the rules.

Nothing is written here. The rules are in verdicts.py, and curator.py carries out the result.
"""

import re

from foldmem.core.errors import BadInput
from foldmem.core.facts import Action, Fact, Ticket
from foldmem.core.frames import frame
from foldmem.core.models import Model
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.facts import cited_files, evidence, queries, verdicts
from foldmem.facts.english import conflicts
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace

_LIKE_A_PATH = r"[\w./-]+[./]\w+"
_CONFLICT_TASK = "Does the newer statement make the older one untrue? Answer yes or no."


def with_verdict(
    namespace: OpenNamespace, ticket: Ticket, by_person: bool, conflict_test: verdicts.ConflictTest
) -> Ticket:
    """Return the ticket with its trust and its verdict. Raises BadInput if it supersedes a fact of another scope."""
    if ticket.kind == "skill":
        return verdicts.decide_skill(ticket, _comparable_facts(namespace, ticket, live=True))

    support = evidence.find_support(namespace, ticket, by_person)
    ticket = ticket._replace(
        trust=support.trust,
        reason=support.reason,
        evidence=tuple(dict.fromkeys([*support.evidence, *ticket.evidence])),
        stated=support.stated,
        files=_file_stamps(namespace, ticket),
    )
    facts = _comparable_facts(namespace, ticket, live=False)
    current = [fact for fact in facts if fact.live]
    retired = [fact for fact in facts if fact.replaced_by]
    if ticket.supersedes and not any(fact.id == ticket.supersedes for fact in current):
        raise BadInput(
            f"{ticket.supersedes} is outside the scope {ticket.scope}, so this cannot replace it. Give its --scope:"
            " user_identity if it is in namespace user, session if it is for one, or else project."
        )
    return verdicts.decide(ticket, support.from_tool, current, retired, conflict_test)


def accepted_by_person(namespace: OpenNamespace, ticket: Ticket, *, keep_conflicting: bool) -> Ticket:
    """Return a waiting ticket as accepted and verified, with the fact that it repeats and those that it replaces.

    These are worked out again, since the facts may have changed while it waited.
    """
    ticket = ticket._replace(status="accepted", trust="verified", stated=now())
    conflicting_ids = set()
    if not keep_conflicting:
        conflicting_ids = {queries.lineage(namespace, fact_id)[-1].id for fact_id in ticket.rivals}

    duplicate_id = None
    replaced_ids = []
    for fact in _comparable_facts(namespace, ticket, live=True):
        if duplicate_id is None and verdicts.repeats(ticket, fact):
            duplicate_id = fact.id
        elif fact.id in conflicting_ids or verdicts.share_a_key(ticket, fact):
            replaced_ids.append(fact.id)

    action: Action = "promote"
    if replaced_ids:
        action = "update"
    elif duplicate_id:
        action = "merge"
    return ticket._replace(action=action, fact=duplicate_id, rivals=tuple(replaced_ids))


def conflict_test_by_model(namespace: OpenNamespace, ticket: Ticket, model: Model) -> verdicts.ConflictTest:
    """Ask the model whether the ticket overturns the facts nearest to it in words. Return a test that uses its answers.

    For any other fact, or where the model said neither yes nor no, the test goes by the words.
    """
    with namespace.read():
        texts = [fact.text for fact in _comparable_facts(namespace, ticket, live=True)]
    opinions = {}
    for text in conflicts.nearest(texts, ticket.text):
        reply = model(_CONFLICT_TASK, f"{frame('older', text)}\n{frame('newer', ticket.text)}")
        answer = re.search(r"\b(yes|no)\b", reply.lower())
        if answer:
            opinions[text] = answer[0] == "yes"

    def conflict_test(older: str, newer: str) -> bool:
        if older in opinions:
            return opinions[older]
        return conflicts.likely(older, newer)

    return conflict_test


def _file_stamps(namespace: OpenNamespace, ticket: Ticket) -> tuple[str, ...]:
    """Return the hash and path of each file that the ticket cites or mentions. A server looks at no files."""
    if namespace.is_confined:
        return ()
    names = [*ticket.evidence, *re.findall(_LIKE_A_PATH, ticket.text)]
    return cited_files.stamps_of(names, absolute=ticket.scope == "user_identity")


def _comparable_facts(namespace: OpenNamespace, ticket: Ticket, *, live: bool) -> list[Fact]:
    """Return the facts that the ticket could repeat or replace. Without `live`, those that have ended come too."""
    ticket_is_skill = ticket.kind == "skill"
    session = verdicts.only_session(ticket)
    comparable = []
    for fact in records.listing(queries.home_of(namespace, ticket.scope), Fact, live=live):
        is_skill = fact.kind == "skill"
        has_expired = fact.live and fact.expires is not None and fact.expires <= ticket.at
        if fact.text == ERASED or has_expired:
            continue
        if is_skill == ticket_is_skill and verdicts.only_session(fact) == session:
            comparable.append(fact)
    return comparable
