"""The tickets for rules that a person stated. They cite the person's words, and always wait for that person."""

from foldmem.core.facts import Ticket
from foldmem.store import records, rewound
from foldmem.store.open_namespace import OpenNamespace

TAG = "rule"  # On these tickets, and on the facts that they become.


def waiting(namespace: OpenNamespace) -> list[Ticket]:
    """Return the rules that wait for a person: the most plainly stated first, and of those the newest."""
    rules = [ticket for ticket in records.listing(namespace, Ticket, live=True) if is_stated_rule(ticket)]
    taken_back = rewound.ids(namespace) if rules else set()
    standing = [ticket for ticket in rules if ticket.source not in taken_back]
    return sorted(standing, key=lambda ticket: (ticket.importance, ticket.at), reverse=True)


def is_stated_rule(ticket: Ticket) -> bool:
    """Return whether the ticket was made from a person's own turn, and not proposed by an agent."""
    return TAG in ticket.tags and not ticket.agent and ticket.source in ticket.evidence
