"""Reading lasting memory: `memory list|history|master|inspect` and `brief`."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, MainText, checked, flag, number, switch
from foldmem.cli.output import Reply, table
from foldmem.core.facts import Fact
from foldmem.core.times import minute, parse_end
from foldmem.display.pages import Framed, Part, framed_turn, reframed

BRIEFING = (
    number("--budget", "at most this many tokens", 1, default=1_000),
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
    return Reply(facts, [_framed(fact) for fact in facts] or "There are no facts.")


@command("foldmem memory history fact_3fa9c1d27e40b5a8", flag("id", "a fact's id", metavar="ID"), PAGE)
def memory_history(call: Call) -> Reply:
    """Show what replaced what, and the turns behind each."""
    versions = call.memory.history(call.id)
    parts: list[Part] = []
    for fact, ticket, turns in versions:
        fate = f"Replaced by {fact.replaced_by} on {fact.ended.date()}." if fact.replaced_by and fact.ended else ""
        parts += [_framed(fact), *([f"From {ticket.id}: {ticket.reason}."] if ticket else [])]
        parts += [*map(framed_turn, turns), *([f"{fate}\n"] if fate else [])]
    return Reply(versions, parts)


@command(
    'foldmem memory master "A web shop in Django. Never touch the billing tables."',
    MainText("text", "the new master context", required=False, listed_by="memory master"),
    switch("--clear", "leave none"),
)
def memory_master(call: Call) -> Reply:
    """Show or set the master context, which leads every brief."""
    text = call.memory.master("" if call.clear else call.text)
    done = ["Set the master context."] * (call.text is not None)
    return Reply({"text": text}, [*done, Framed("master context", text)] if text else "There is no master context.")


@command("foldmem memory inspect", *BRIEFING)
def memory_inspect(call: Call) -> Reply:
    """Show exactly what a brief holds, with the tokens of each part."""
    pack, parts, left_out, _ = seen = call.memory.inspect(call.budget, session=call.session)
    rows = [(part, tokens, left_out.get(part) or "") for part, tokens in parts.items()]
    sums = table([("PART", "TOKENS", "LEFT OUT"), *rows, ("all, framed", f"{pack.tokens} of {call.budget}", "")])
    return Reply(seen, [*reframed(pack.text), *sums])


@command("foldmem brief --budget 1000", *BRIEFING)
def brief(call: Call) -> Reply:
    """Print what an agent should read when it starts."""
    pack = call.memory.brief(call.budget, session=call.session)
    return Reply(pack, reframed(pack.text) or "There is nothing to tell, or nothing fits the budget.")


def _framed(fact: Fact) -> Framed:
    details = [fact.scope, fact.key and f"key {fact.key}", f"until {fact.expires.date()}" if fact.expires else None]
    return Framed(f"{fact.id} {minute(fact.at)} {', '.join(filter(None, details))}", str(fact))
