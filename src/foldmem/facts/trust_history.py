"""Working out how far a fact was trusted at an earlier time.

A fact holds only its latest trust. That rises when a ticket or a duplicate is merged into it, and those are on record.
"""

from collections import defaultdict
from datetime import datetime

from foldmem.core.facts import Fact, Ticket, Trust
from foldmem.facts import verdicts
from foldmem.facts.verdicts import TRUST_RANK
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace

FULFILLED = "it has since become"  # So starts the reason of a ticket that was accepted without adding to its fact.


class TrustHistory:
    """The times at which the facts of a namespace, and those about the user, gained support."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self._support: dict[str, list[tuple[datetime, Trust]]] = defaultdict(list)  # By the id of the fact.
        self._add_tickets(namespace)
        self._add_duplicates(namespace)
        user = namespace.user()
        if user.row and not namespace.is_confined:  # A fact about the user may have its tickets in any project.
            self._add_duplicates(user)
            for name in namespace.visible_namespaces().values():
                self._add_tickets(namespace.other(name))

    def trust_at(self, fact: Fact, moment: datetime) -> Trust:
        """Return the trust that the fact had at that time."""
        earlier: list[Trust] = []
        was_raised_later = False
        for at, trust in self._support[fact.id]:
            if at <= max(moment, fact.at):
                earlier.append(trust)
            elif trust == fact.trust:
                was_raised_later = True
        if not was_raised_later:
            return fact.trust
        return max(earlier, key=TRUST_RANK.__getitem__, default="inferred")

    def _add_tickets(self, namespace: OpenNamespace) -> None:
        accepted_at: dict[str, datetime] = {}
        for verdict in operations.listing(namespace, "verdict"):
            if verdict.detail.get("accepted"):
                accepted_at.setdefault(verdict.subject, verdict.at)
        for ticket in records.listing(namespace, Ticket):
            if ticket.status == "accepted" and ticket.fact and not ticket.reason.startswith(FULFILLED):
                self._support[ticket.fact].append((accepted_at.get(ticket.id, ticket.at), ticket.trust))

    def _add_duplicates(self, namespace: OpenNamespace) -> None:
        """Add the facts that another store had too, and that were merged into ours."""
        facts = {fact.id: fact for fact in records.listing(namespace, Fact)}
        for fact in facts.values():
            replacement = facts.get(fact.replaced_by or "")
            if replacement and fact.ended and verdicts.repeats(fact, replacement):
                self._support[replacement.id].append((fact.ended, fact.trust))
