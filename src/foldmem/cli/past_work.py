"""Commands that tell what earlier sessions did: `blame` and `timeline`."""

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import PAGE, MainText, flag, number, switch
from foldmem.cli.output import Reply
from foldmem.display.history import BLAME_SESSIONS, TIMELINE_SESSIONS, format_blame, format_timeline


@command(
    "foldmem blame src/cart.py",
    MainText("target", "a file, a folder, a name that only one file has, or a commit"),
    switch("--readers", "also list the sessions that only read it"),
    number("--limit", f"at most this many sessions (default: {BLAME_SESSIONS}, or all under --json)", minimum=1),
    PAGE,
)
def blame(call: Call) -> Reply:
    """List the sessions that changed a file or led to a commit, and why."""
    entries = call.memory.blame(call.target, readers=call.readers)
    text = format_blame(call.target, entries, call.limit or BLAME_SESSIONS, call.open_namespace.settings.zone)
    return Reply(entries[: call.limit], text)


@command(
    "foldmem timeline --since 7d --branch main",
    MainText("day", "only this day, such as 2026-03-01 or yesterday", required=False),
    flag("--since", "from this date, time or age, such as 2026-03-01 or 7d", metavar="TIME"),
    flag("--until", "up to and including this date, time or age", metavar="TIME"),
    flag("--branch", "only sessions on this git branch", metavar="NAME"),
    number("--limit", f"at most this many sessions (default: {TIMELINE_SESSIONS}, or all under --json)", minimum=1),
    PAGE,
)
def timeline(call: Call) -> Reply:
    """List what each session did, the latest first."""
    if call.day and (call.since or call.until):
        raise UsageError("give either a day, or --since and --until. See: foldmem timeline --help")
    entries = call.memory.timeline(since=call.day or call.since, until=call.day or call.until, branch=call.branch)
    text = format_timeline(entries, call.limit or TIMELINE_SESSIONS, call.open_namespace.settings.zone)
    return Reply(entries[: call.limit], text)
