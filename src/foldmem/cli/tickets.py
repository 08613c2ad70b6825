"""Proposing facts and reviewing them: `remember`, `decision` and `tickets`."""

import sys
from typing import Any, get_args

from foldmem.cli.command import Call, UsageError, command, model_named
from foldmem.cli.flags import PAGE, SESSION, MainText, checked, flag, number, switch
from foldmem.cli.output import Reply
from foldmem.core.errors import BadInput, FoldmemError, NotFound
from foldmem.core.facts import FactKind, Ticket
from foldmem.core.models import Model
from foldmem.core.records import FactScope
from foldmem.core.text import one_line, quoted
from foldmem.core.times import minute, now, parse_expiry
from foldmem.display import text
from foldmem.display.pages import Framed, Part
from foldmem.formats.memory_blocks import as_kind, as_scope
from foldmem.machine import settings
from foldmem.machine.caller import calling_agent


def _still_to_come(expiry: str) -> None:
    if parse_expiry(expiry) <= now():
        raise BadInput(f"{quoted(expiry)} has passed already. Give a later time, or a span such as 30d.")


DETAILS = (
    flag("--key", "a name for what it is about; a newer fact with this key replaces it"),
    flag("--supersedes", "the fact that it replaces", metavar="ID"),
    flag("--evidence", "a turn's id or a file; may be repeated", action="append", metavar="REF"),
    checked("--scope", f"one of: {', '.join(get_args(FactScope))}", as_scope, default="project"),
    number("--importance", "1 to 3 (default: 2)", 1, 3, default=2),
    checked("--expires", "a date, or a span such as 30d", _still_to_come, metavar="TIME"),
    SESSION,
)
TICKET = flag("id", "a ticket's id", metavar="ID")
REASON = flag("--reason", "why", default="")


@command(
    'foldmem remember "Orders live in PostgreSQL" --key orders-db',
    MainText("text", "one statement", listed_by="memory list"),
    checked("--kind", f"one of: {', '.join(get_args(FactKind))}", as_kind, default="fact"),
    *DETAILS,
)
def remember(call: Call) -> Reply:
    """Propose a fact. The curator gives its verdict at once."""
    return _verdict(call.memory.remember(call.text, kind=call.kind, **_details(call)))


@command(
    'foldmem decision --text "Cache sessions in Redis" --rejected --reason "one more service to run"',
    MainText("text", "what was considered", listed_by="memory list"),
    switch("--accepted", "it was chosen (the default)"),
    switch("--rejected", "it was turned down"),
    REASON,
    *DETAILS,
)
def decision(call: Call) -> Reply:
    """Record a decision, for or against."""
    if call.accepted and call.rejected:
        raise UsageError("give --accepted or --rejected, not both.")
    return _verdict(call.memory.decision(call.text, accepted=not call.rejected, reason=call.reason, **_details(call)))


@command("foldmem tickets list", switch("--all", "those that were settled too"), PAGE)
def tickets_list(call: Call) -> Reply:
    """List the tickets that wait for a person."""
    found = call.memory.tickets(waiting=not call.all)
    listed: list[Part] = []
    for ticket in found:
        listed += [_framed(ticket), f"Reason: {one_line(ticket.reason, 1_000)}"]
    return Reply(
        found, listed or ("There are no tickets." if call.all else "No ticket waits. See the rest with --all.")
    )


@command("foldmem tickets show ticket_3fa9c1d27e40b5a8", TICKET)
def tickets_show(call: Call) -> Reply:
    """Show a ticket with its evidence, its verdict and the facts at stake."""
    if not (ticket := next((each for each in call.memory.tickets() if each.id == call.id), None)):
        raise NotFound(f"there is no {call.id} in namespace {call.memory.namespace}. See: foldmem tickets list --all")
    names = ("kind", "scope", "key", "action", "reason", "why", "agent", "session", "source", "fact")
    details = {name: getattr(ticket, name) for name in names} | {"evidence": " ".join(ticket.evidence)}
    rivals = [
        version.fact for rival in ticket.rivals for version in call.memory.history(rival) if version.fact.id == rival
    ]
    parts: list[Part] = [_framed(ticket)]
    parts += [f"{name.capitalize()}: {one_line(value, 1_000)}" for name, value in details.items() if value]
    return Reply(ticket, [*parts, *(Framed(f"its rival {fact.id} {minute(fact.at)}", str(fact)) for fact in rivals)])


@command(
    "foldmem tickets accept ticket_3fa9c1d27e40b5a8",
    TICKET,
    REASON,
    switch("--keep-both", "it does not conflict after all, so replace nothing"),
)
def tickets_accept(call: Call) -> Reply:
    """Make a waiting ticket a verified fact. This is for a person to do."""
    if agent := calling_agent():
        raise FoldmemError(
            f"a ticket waits for a person, and {agent} is running this. Run it in a terminal of your own."
        )
    return _verdict(call.memory.accept(call.id, call.reason, keep_both=call.keep_both))


@command("foldmem tickets reject ticket_3fa9c1d27e40b5a8", TICKET, REASON)
def tickets_reject(call: Call) -> Reply:
    """Turn a waiting ticket down."""
    return _verdict(call.memory.reject(call.id, call.reason))


def _details(call: Call) -> dict[str, Any]:
    is_person = sys.stdin.isatty() and sys.stdout.isatty() and not calling_agent()
    given = {name: getattr(call, name) for name in (each.names[0].removeprefix("--") for each in DETAILS)}
    given["session"] = call.session or (call.memory.catch_up() if calling_agent() else None)
    given["second_opinion"] = _configured("curator_model")
    return given | {"by_person": is_person, "agent": calling_agent() or ("person" if is_person else "")}


def _framed(ticket: Ticket) -> Framed:
    against = ", a decision against" * ticket.rejected
    return Framed(f"{ticket.id} {minute(ticket.at)} {ticket.status}, {ticket.trust}{against}", ticket.text)


def _verdict(ticket: Ticket) -> Reply:
    return Reply(ticket, text.of_ticket(ticket))


def _configured(setting: str) -> Model | None:
    name = getattr(settings.load(), setting)
    return model_named(name) if name else None
