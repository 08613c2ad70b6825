"""Commands that propose facts and review the proposals, called tickets: `remember`, `decision` and `tickets`."""

import sys
from collections.abc import Sequence
from typing import Any, get_args

from foldmem.cli.command import Call, UsageError, command, model_named
from foldmem.cli.flags import PAGE, SESSION, MainText, checked, flag, number, positional, switch
from foldmem.cli.output import Reply
from foldmem.conversation.prefixes import whole_id
from foldmem.core.errors import BadInput, FoldmemError, NotFound
from foldmem.core.facts import FactKind, Ticket
from foldmem.core.records import FactScope
from foldmem.core.text import one_line, quoted
from foldmem.core.times import now, parse_expiry
from foldmem.display.pages import Framed, Part, framed_record
from foldmem.display.text import format_nearest, format_verdict
from foldmem.facts import review
from foldmem.facts.judge import facts_to_show
from foldmem.formats.memory_blocks import as_kind, as_scope
from foldmem.machine import settings
from foldmem.machine.caller import calling_agent

DETAIL_BYTES = 1_000  # How much of a ticket's reason, or of any other detail, is printed.
NO_RIVALS = "none"


def _check_expiry(expiry: str) -> None:
    if parse_expiry(expiry, settings.load().zone) <= now():
        raise BadInput(f"{quoted(expiry)} has passed already. Give a later time, or a span such as 30d.")


PROPOSAL_FLAGS = (
    flag("--key", "a name for what it is about; a newer fact with this key replaces it"),
    flag("--supersedes", "the fact that it replaces", metavar="ID"),
    flag("--evidence", "a turn's id or a file; may be repeated", action="append", metavar="REF"),
    checked("--scope", f"one of: {', '.join(get_args(FactScope))}", as_scope, default="project"),
    number("--importance", "1 to 3 (default: 2)", minimum=1, maximum=3, default=2),
    checked("--expires", "a date, or a span such as 30d", _check_expiry, metavar="TIME"),
    SESSION,
)
TICKET_ID = positional("id", "a ticket's id")
REASON = flag("--reason", "why", default="")


@command(
    'foldmem remember "Orders live in PostgreSQL" --key orders-db',
    MainText("text", "one statement", listed_by="memory list"),
    checked("--kind", f"one of: {', '.join(get_args(FactKind))}", as_kind, default="fact"),
    *PROPOSAL_FLAGS,
)
def remember(call: Call) -> Reply:
    """Propose a fact. The curator gives its verdict at once."""
    ticket = call.memory.remember(call.text, kind=call.kind, **_proposal_options(call))
    return _proposed(call, ticket)


@command(
    'foldmem decision --text "Cache sessions in Redis" --rejected --reason "one more service to run"',
    MainText("text", "what was considered", listed_by="memory list"),
    switch("--accepted", "it was chosen (the default)"),
    switch("--rejected", "it was turned down"),
    REASON,
    *PROPOSAL_FLAGS,
)
def decision(call: Call) -> Reply:
    """Record a decision, for or against."""
    if call.accepted and call.rejected:
        raise UsageError("give --accepted or --rejected, not both.")
    ticket = call.memory.decision(call.text, accepted=not call.rejected, reason=call.reason, **_proposal_options(call))
    return _proposed(call, ticket)


@command("foldmem tickets list", switch("--all", "the accepted and rejected ones too"), PAGE)
def tickets_list(call: Call) -> Reply:
    """List the tickets that wait for a person."""
    tickets = call.memory.tickets(waiting=not call.all, current_rivals=True)
    if not tickets:
        return Reply([], "There are no tickets." if call.all else "No ticket waits. See the rest with --all.")
    parts: list[Part] = []
    for ticket in tickets:
        parts.append(_framed_ticket(ticket))
        parts.append(f"Reason: {one_line(ticket.reason, DETAIL_BYTES)}")
    if not call.all:
        parts.append("To decide one: foldmem tickets accept ID, or foldmem tickets reject ID")
    return Reply(tickets, parts)


@command("foldmem tickets show ticket_3fa9c1d27e40b5a8", TICKET_ID)
def tickets_show(call: Call) -> Reply:
    """Show a ticket with its evidence, its verdict and the facts that it would replace now."""
    ticket = _find_ticket(call)
    parts: list[Part] = [_framed_ticket(ticket)]
    parts += _details(ticket)
    for fact_id in ticket.rivals:
        for version in call.memory.history(fact_id):
            if version.fact.id == fact_id:
                parts.append(Framed(f"its rival {fact_id}", str(version.fact), version.fact.at))
    if ticket.live:
        replacing = ",".join(ticket.rivals) or NO_RIVALS
        parts.append(f"To accept it as shown: foldmem tickets accept {ticket.id} --replacing {replacing}")
    return Reply(ticket, parts)


@command(
    "foldmem tickets accept ticket_3fa9c1d27e40b5a8",
    TICKET_ID,
    REASON,
    switch("--keep-both", "it does not conflict after all, so replace nothing"),
    flag("--replacing", f"refuse unless just these facts would go: ids with commas, or {NO_RIVALS}", metavar="IDS"),
)
def tickets_accept(call: Call) -> Reply:
    """Make a waiting ticket a verified fact. This is for a person to do."""
    _require_person()
    ticket = call.memory.accept(call.id, call.reason, keep_both=call.keep_both, replacing=_rivals_seen(call))
    return Reply(ticket, format_verdict(ticket))


@command("foldmem tickets reject ticket_3fa9c1d27e40b5a8", TICKET_ID, REASON)
def tickets_reject(call: Call) -> Reply:
    """Turn a waiting ticket down."""
    ticket = call.memory.reject(call.id, call.reason)
    return Reply(ticket, format_verdict(ticket))


@command("foldmem tickets reopen ticket_3fa9c1d27e40b5a8", TICKET_ID)
def tickets_reopen(call: Call) -> Reply:
    """Undo a person's verdict: the proposal waits again, and what it replaced comes back."""
    _require_person()
    ticket = call.memory.reopen(call.id)
    return Reply(ticket, format_verdict(ticket))


def _require_person() -> None:
    agent = calling_agent()
    if agent:
        raise FoldmemError(
            f"a ticket waits for a person, and {agent} is running this. Run it in a terminal of your own."
        )


def _rivals_seen(call: Call) -> Sequence[str] | None:
    """Return the facts that the caller expects to go. A person who names none has seen those in the ticket's reason."""
    if call.replacing:
        ids = [word.strip() for word in call.replacing.lower().split(",")]
        return [fact_id for fact_id in ids if fact_id != NO_RIVALS]
    if not sys.stdout.isatty():
        return None
    namespace = call.open_namespace
    with namespace.read():
        return review.find(namespace, whole_id(namespace, call.id)).rivals


def _proposed(call: Call, ticket: Ticket) -> Reply:
    """Return the verdict on a proposal, and the facts that it may have overturned unnoticed."""
    nearest = facts_to_show(call.open_namespace, ticket)
    return Reply(ticket, [format_verdict(ticket), *format_nearest(nearest, "run this again with: --supersedes ID")])


def _proposal_options(call: Call) -> dict[str, Any]:
    """Return the keyword arguments that `remember` and `decision` share: their flags, and who is proposing."""
    agent = calling_agent()
    is_person = not agent and sys.stdin.isatty() and sys.stdout.isatty()
    session = call.session or None
    if agent and not session:
        session = call.memory.catch_up()  # The agent's latest turns may be the evidence, so they are captured first.
    return {
        "key": call.key,
        "supersedes": call.supersedes,
        "evidence": call.evidence,
        "scope": call.scope,
        "importance": call.importance,
        "expires": call.expires,
        "session": session,
        "second_opinion": model_named(settings.load().curator_model),
        "by_person": is_person,
        "agent": "person" if is_person else agent or "",
    }


def _find_ticket(call: Call) -> Ticket:
    for ticket in call.memory.tickets(current_rivals=True):
        if ticket.id == call.id:
            return ticket
    raise NotFound(f"there is no {call.id} in namespace {call.memory.namespace}. See: foldmem tickets list --all")


def _framed_ticket(ticket: Ticket) -> Framed:
    details = f"{ticket.status}, {ticket.trust}"
    if ticket.rejected:
        details += ", a decision against"
    return framed_record(ticket, ticket.text, details)


def _details(ticket: Ticket) -> list[str]:
    """Return a line for each of the ticket's details that is set."""
    details = {
        "Kind": ticket.kind,
        "Scope": ticket.scope,
        "Key": ticket.key,
        "Action": ticket.action,
        "Reason": ticket.reason,
        "Why": ticket.why,
        "Agent": ticket.agent,
        "Session": ticket.session,
        "Source": ticket.source,
        "Fact": ticket.fact,
        "Evidence": " ".join(ticket.evidence),
    }
    return [f"{label}: {one_line(value, DETAIL_BYTES)}" for label, value in details.items() if value]
