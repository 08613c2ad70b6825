"""Commands for facts and the brief: `memory list`, `history`, `retire`, `master` and `inspect`, and `brief`."""

from foldmem.api.base import namespace_of
from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, MainText, checked, flag, number, positional, switch
from foldmem.cli.output import Reply, table
from foldmem.core.facts import Fact
from foldmem.core.times import format_day, parse_end
from foldmem.display.pages import Framed, Part, framed_record, framed_turn, reframed
from foldmem.machine import settings

BRIEF_FLAGS = (
    number("--budget", "at most this many tokens (default: 1,000, and the master context's)", minimum=1),
    flag("--session", "the session that will read it", metavar="NAME"),
    PAGE,
)


@command(
    "foldmem memory list --as-of 2026-03-01",
    checked("--as-of", "what was believed then", parse_end, metavar="DATE"),
    PAGE,
)
def memory_list(call: Call) -> Reply:
    """List the current facts."""
    facts = call.memory.facts(call.as_of)
    parts = [_framed_fact(fact) for fact in facts]
    return Reply(facts, parts or "There are no facts.")


@command("foldmem memory history fact_3fa9c1d27e40b5a8", positional("id", "a fact's id"), PAGE)
def memory_history(call: Call) -> Reply:
    """Show what replaced what, and the turns behind each."""
    versions = call.memory.history(call.id)
    parts: list[Part] = []
    for fact, ticket, turns in versions:
        parts.append(_framed_fact(fact))
        if ticket:
            parts.append(f"From {ticket.id}: {ticket.reason}.")
        parts += map(framed_turn, turns)
        if fact.replaced_by and fact.ended:
            parts.append(
                f"Replaced by {fact.replaced_by} on {format_day(fact.ended, call.open_namespace.settings.zone)}.\n"
            )
        elif fact.ended:
            parts.append(f"Ended on {format_day(fact.ended, call.open_namespace.settings.zone)}.\n")
    return Reply(versions, parts)


@command("foldmem memory retire fact_3fa9c1d27e40b5a8", positional("id", "a fact's id"))
def memory_retire(call: Call) -> Reply:
    """End a fact that no longer holds. It stays in the history."""
    fact = call.memory.retire_fact(call.id)
    return Reply(fact, f"Retired {fact.id}.")


@command(
    'foldmem memory master "A web shop in Django. Never touch the billing tables."',
    MainText("text", "the new master context", required=False, listed_by="memory master"),
    switch("--clear", "leave none"),
)
def memory_master(call: Call) -> Reply:
    """Show or set the master context, which leads every brief."""
    text = call.memory.master("" if call.clear else call.text)
    data = {"text": text}
    if not text:
        return Reply(data, "There is no master context.")
    framed = Framed("master context", text)
    if call.text is None:
        return Reply(data, [framed])
    return Reply(data, ["Set the master context.", framed])


@command("foldmem memory inspect", *BRIEF_FLAGS)
def memory_inspect(call: Call) -> Reply:
    """Show exactly what a brief holds, with the tokens of each part."""
    budget = _brief_budget(call)
    inspected = call.memory.inspect(budget, session=call.session)
    rows = []
    for part, tokens in inspected.parts.items():
        rows.append([part, tokens, inspected.left_out.get(part) or ""])
    rows.append(["all, framed", f"{inspected.pack.tokens} of {budget}", ""])
    parts = reframed(inspected.pack.text)
    parts += table(rows, header=("PART", "TOKENS", "LEFT OUT"))
    return Reply(inspected, parts)


@command("foldmem brief --budget 1000", *BRIEF_FLAGS)
def brief(call: Call) -> Reply:
    """Print what an agent should read when it starts."""
    pack = call.memory.brief(_brief_budget(call), session=call.session)
    return Reply(pack, reframed(pack.text) or "There is nothing to tell, or nothing fits the budget.")


def _brief_budget(call: Call) -> int:
    from foldmem.briefing.brief import default_budget

    return call.budget or default_budget(namespace_of(call.memory))


def _framed_fact(fact: Fact) -> Framed:
    details: list[str] = [fact.scope]
    if fact.key:
        details.append(f"key {fact.key}")
    if fact.expires:
        details.append(f"until {format_day(fact.expires, settings.load().zone)}")
    return framed_record(fact, str(fact), ", ".join(details))
