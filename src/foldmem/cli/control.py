"""Commands that show and limit what hooks tell an agent: `why`, `mute` and `pause`."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, flag, number, positional, switch
from foldmem.cli.output import Reply, table
from foldmem.core.errors import StoreError
from foldmem.core.times import format_minute
from foldmem.machine import settings
from foldmem.machine.pause import set_paused


@command(
    "foldmem why",
    flag("--session", "only in this session", metavar="NAME"),
    number("--last", "what so many hooks injected (default: 1)", minimum=1, default=1),
    PAGE,
)
def why(call: Call) -> Reply:
    """Show what a hook last injected, and why."""
    injections = call.memory.why(call.session, call.last)
    if not injections:
        return Reply([], f"Nothing has been injected in namespace {call.memory.namespace}.")
    lines = []
    for injection in injections:
        time = format_minute(injection.at, call.open_namespace.settings.zone)
        lines.append(f"{time}: the {injection.kind} for {injection.host}, in session {injection.session}")
        lines.append(injection.text or "(The text is not kept after an erasure.)")
        lines += table(list(injection.reasons.items()))
    lines.append("To keep an item out: foldmem mute ID")
    return Reply(injections, lines)


@command(
    "foldmem mute turn_3fa9c1d27e40b5a8",
    positional("id", "of a turn, fold, note, fact, skill, pin or task"),
    switch("--off", "let it in again"),
)
def mute(call: Call) -> Reply:
    """Keep an item out of what hooks inject. A search still finds it."""
    muted = not call.off
    call.memory.mute(call.id, muted)
    verb = "Muted" if muted else "Unmuted"
    return Reply({"id": call.id, "muted": muted}, f"{verb} {call.id}.")


@command("foldmem pause", switch("--off", "end the pause"))
def pause(call: Call) -> Reply:
    """Stop hooks capturing and injecting. What is said meanwhile is never imported."""
    if settings.load().read_only:
        raise StoreError("the read_only setting is on, so hooks cannot be paused or let go from here.")
    if call.off:
        set_paused(False)
        return Reply({"paused": False}, "Hooks are running again.")
    set_paused(True)
    return Reply({"paused": True}, "Hooks are paused, in every project. To end it: foldmem pause --off")
