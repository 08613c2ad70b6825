"""Looking over sessions and moving their heads: `sessions list|show|search|fork|rewind`."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, MainText, flag, number
from foldmem.cli.output import Reply, table
from foldmem.core.records import SessionInfo
from foldmem.core.text import counted, one_line
from foldmem.core.times import minute
from foldmem.display.pages import Framed, Part, framed_turn

WHICH = MainText("session", "the session (default: the open one last active)", required=False)
POINT = "a turn's id or number, a checkpoint, or -N for N turns back"


def _point(text: str) -> str | int:
    return int(text) if text.removeprefix("-").isdecimal() else text


@command("foldmem sessions list", number("--limit", "at most this many", 1), PAGE)
def sessions_list(call: Call) -> Reply:
    """List the sessions, the last active first."""
    found = call.memory.sessions()
    names = {info.name for info in found}
    own = [info for info in found if info.parent not in names][: call.limit]
    hidden = sum(info.parent in names for info in found)
    lines = table([("SESSION", "STATE", "TURNS", "LAST ACTIVE", "GOAL"), *map(_row, own)])
    lines += [f"And {counted(hidden, 'session')} of their sub-agents. See: foldmem sessions show NAME"] * bool(hidden)
    return Reply(found[: call.limit], lines if found else f"Namespace {call.memory.namespace} has no sessions yet.")


@command("foldmem sessions show long --last 20", WHICH, number("--last", "only the last so many turns"), PAGE)
def sessions_show(call: Call) -> Reply:
    """Print a session's details, checkpoints and turns."""
    session = call.memory.session(call.session, ended=True)
    info, saved, turns = session.info, session.checkpoints(), session.turns(call.last)
    agents = [each for each in call.memory.sessions() if each.parent == info.name]
    details = {"model": info.model, "host": info.host, "branch": info.branch, "forked from": info.forked_from}
    parts: list[Part] = [
        f"Session {info.name} ({info.state}): {counted(info.turns, 'turn')}, {counted(info.tokens, 'token')}, "
        f"{minute(info.started)} to {minute(info.last_active)}",
        *(f"{name.capitalize()}: {value}" for name, value in details.items() if value),
        *(f"Sub-agent: {each.name}, {counted(each.turns, 'turn')}" for each in agents),
        *([Framed("goal", info.goal)] if info.goal else []),
        *(Framed(f"{each.id} {minute(each.at)} at {each.turn or 'the start'}", each.reason) for each in saved),
        *map(framed_turn, turns),
    ]
    return Reply({"session": info, "checkpoints": saved, "turns": turns}, parts)


@command(
    'foldmem sessions search "auth flow"',
    MainText("query", "words from a session's name, goal or turns"),
    number("--limit", "at most this many sessions", 1, default=10),
    PAGE,
)
def sessions_search(call: Call) -> Reply:
    """Find sessions by their name, goal or content."""
    known, words = {info.name: info for info in call.memory.sessions()}, call.query.casefold().split()
    matches = {name: "" for name, info in known.items() if all(w in f"{name} {info.goal}".casefold() for w in words)}
    for hit in call.memory.search(call.query, limit=20 * call.limit, kind="turn"):
        matches[hit.session] = matches.get(hit.session) or hit.text
    found = [(known[name], text) for name, text in matches.items() if name in known][: call.limit]
    parts: list[Part] = []
    for line, (info, text) in zip(table([_row(info) for info, _ in found]), found, strict=True):
        parts += [line, Framed(f"best match in {info.name}", one_line(text, 300))] if text else [line]
    return Reply([info._asdict() | {"match": text} for info, text in found], parts or "No session matches.")


@command(
    "foldmem sessions fork long --name try-redis --at 120",
    WHICH,
    flag("--name", "a name for the fork (default: the date and a random suffix)"),
    flag("--at", f"where to branch off (default: the head): {POINT}", metavar="POINT", type=_point),
)
def sessions_fork(call: Call) -> Reply:
    """Branch a session. The two share their past, and nothing is copied."""
    info = call.current_session.fork(call.name, at=call.at).info
    return Reply(info, f"Forked {info.forked_from} at turn {info.turns:,} as {info.name}, now the current session.")


@command(
    "foldmem sessions rewind long --to -4",
    WHICH,
    flag("--to", POINT, metavar="POINT", required=True, type=_point),
)
def sessions_rewind(call: Call) -> Reply:
    """Move a session's head back. Nothing is deleted."""
    session = call.session_to_change
    before = session.info
    session.rewind(call.to)
    info = session.info
    undo = f" It was at {before.head}, and --to that undoes this." if before.head not in (None, info.head) else ""
    return Reply(info, f"Session {info.name} is at turn {info.turns:,}.{undo}")


def _row(info: SessionInfo) -> tuple[str, ...]:
    return info.name, info.state, f"{info.turns:,}", minute(info.last_active), one_line(info.goal, 70)
