"""Seeing and limiting what hooks do: `why`, `mute` and `pause`."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, flag, number, switch
from foldmem.cli.output import Reply, table
from foldmem.core.errors import StoreError
from foldmem.core.times import minute
from foldmem.machine import pause as switches
from foldmem.machine import settings


@command(
    "foldmem why",
    flag("--session", "only in this session", metavar="NAME"),
    number("--last", "what so many hooks injected (default: 1)", 1, default=1),
    PAGE,
)
def why(call: Call) -> Reply:
    """Show what a hook last injected, and why."""
    found, lines = call.memory.why(call.session, call.last), []
    for each in found:
        lines += [f"{minute(each.at)} UTC: the {each.kind} for {each.host}, in session {each.session}"]
        lines += [each.text or "(The text is not kept after an erasure.)", *table(list(each.reasons.items()))]
    hint = ["To keep an item out: foldmem mute ID"]
    return Reply(found, lines + hint if found else f"Nothing has been injected in namespace {call.memory.namespace}.")


@command(
    "foldmem mute turn_3fa9c1d27e40b5a8",
    flag("id", "of a turn, fold, note, fact, skill, pin or task", metavar="ID"),
    switch("--off", "let it in again"),
)
def mute(call: Call) -> Reply:
    """Keep an item out of what hooks inject. A search still finds it."""
    call.memory.mute(call.id, not call.off)
    return Reply({"id": call.id, "muted": not call.off}, f"{'Unmuted' if call.off else 'Muted'} {call.id}.")


@command("foldmem pause", switch("--off", "end the pause"))
def pause(call: Call) -> Reply:
    """Stop hooks capturing and injecting. What is said meanwhile is never imported."""
    if settings.load().read_only:
        raise StoreError("the read_only setting is on, so hooks cannot be paused or let go from here.")
    switches.set_paused(not call.off)
    text = (
        "Hooks are running again." if call.off else "Hooks are paused, in every project. To end it: foldmem pause --off"
    )
    return Reply({"paused": not call.off}, text)
