"""Commands that look over sessions and move their heads: `sessions list`, `show`, `search`, `fork` and `rewind`."""

from datetime import tzinfo

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, SESSION_AS_TEXT, MainText, flag, number, switch
from foldmem.cli.output import Reply, table
from foldmem.core.records import SessionInfo
from foldmem.core.text import counted, one_line
from foldmem.core.times import format_minute
from foldmem.display.pages import Framed, Part, framed_record, framed_turn
from foldmem.worklog.timeline import titles_of

POINT_HELP = "a turn's id or number, a checkpoint, or -N for N turns back"
TITLE_BYTES = 70  # Of a title, in a table.
MATCH_BYTES = 300  # Of a session's best match.
HITS_PER_SESSION = 20  # Many hits may be in one session, so a search asks for this many for each session wanted.


def _parse_point(text: str) -> str | int:
    """Return a turn's number as a number, and an id as it is."""
    return int(text) if text.removeprefix("-").isdecimal() else text


@command("foldmem sessions list", number("--limit", "at most this many", minimum=1), PAGE)
def sessions_list(call: Call) -> Reply:
    """List the sessions, the last active first."""
    sessions = call.memory.sessions()
    if not sessions:
        return Reply([], f"Namespace {call.memory.namespace} has no sessions yet.")
    names = {info.name for info in sessions}
    top_level = [info for info in sessions if info.parent not in names]
    titles = titles_of(call.open_namespace)
    rows = [_row(call, info, titles) for info in top_level[: call.limit]]
    lines = table(rows, header=("SESSION", "STATE", "TURNS", "LAST ACTIVE", "TITLE"))
    sub_agents = len(sessions) - len(top_level)
    if sub_agents:
        lines.append(f"And {counted(sub_agents, 'session')} of their sub-agents. See: foldmem sessions show NAME")
    data = [info._asdict() | {"title": titles.get(info.name, info.goal)} for info in sessions[: call.limit]]
    return Reply(data, lines)


@command(
    "foldmem sessions show long --last 20",
    SESSION_AS_TEXT,
    number("--last", "only the last so many turns"),
    switch("--outline", "digests of its parts, in place of its turns"),
    PAGE,
)
def sessions_show(call: Call) -> Reply:
    """Print a session's details, checkpoints and turns."""
    session = call.memory.session(call.whole_session_name, ended=True)
    info = session.info
    checkpoints = session.checkpoints()
    turns = [] if call.outline else session.turns(call.last)

    parts = _details(info, call.open_namespace.settings.zone)
    for other in call.memory.sessions():
        if other.parent == info.name:
            parts.append(f"Sub-agent: {other.name}, {counted(other.turns, 'turn')}")
    if info.goal:
        parts.append(Framed("goal", info.goal))
    for checkpoint in checkpoints:
        parts.append(framed_record(checkpoint, checkpoint.reason, f"at {checkpoint.turn or 'the start'}"))
    parts += map(framed_turn, turns)
    data = {"session": info, "checkpoints": checkpoints, "turns": turns}
    if not call.outline:
        return Reply(data, parts)
    outline = call.memory.peek(info.name)
    return Reply(data | {"folds": outline.folds, "outline": outline.map}, [*parts, outline.map])


@command(
    'foldmem sessions search "auth flow"',
    MainText("query", "words from a session's name, goal or turns"),
    number("--limit", "at most this many sessions", minimum=1, default=10),
    PAGE,
)
def sessions_search(call: Call) -> Reply:
    """Find sessions by their name, goal or content."""
    matches = _matching_sessions(call)[: call.limit]
    titles = titles_of(call.open_namespace)
    rows = [_row(call, info, titles) for info, _ in matches]
    data = []
    parts: list[Part] = []
    for line, (info, passage) in zip(table(rows), matches, strict=True):
        data.append(info._asdict() | {"match": passage})
        parts.append(line)
        if passage:
            parts.append(Framed(f"best match in {info.name}", one_line(passage, MATCH_BYTES)))
    return Reply(data, parts or "No session matches.")


@command(
    "foldmem sessions fork long --name try-redis --at 120",
    SESSION_AS_TEXT,
    flag("--name", "a name for the fork (default: the date and a random suffix)"),
    flag("--at", f"where to branch off (default: the head): {POINT_HELP}", metavar="POINT", type=_parse_point),
)
def sessions_fork(call: Call) -> Reply:
    """Branch a session. The two share their past, and nothing is copied."""
    info = call.current_session.fork(call.name, at=call.at).info
    return Reply(info, f"Forked {info.forked_from} at turn {info.turns:,} as {info.name}, now the current session.")


@command(
    "foldmem sessions rewind long --to -4",
    SESSION_AS_TEXT,
    flag("--to", POINT_HELP, metavar="POINT", required=True, type=_parse_point),
)
def sessions_rewind(call: Call) -> Reply:
    """Move a session's head back. Nothing is deleted."""
    session = call.session_to_change
    old_head = session.info.head
    session.rewind(call.to)
    info = session.info
    text = f"Session {info.name} is at turn {info.turns:,}."
    if old_head and old_head != info.head:
        text += f" It was at {old_head}, and --to that undoes this."
    return Reply(info, text)


def _matching_sessions(call: Call) -> list[tuple[SessionInfo, str]]:
    """Return each session that matches the query, with its best passage, which is empty if no turn matches.

    Those whose name or goal has every word of the query come first.
    """
    sessions = {info.name: info for info in call.memory.sessions()}
    words = call.query.casefold().split()
    passages = {}
    for name, info in sessions.items():
        name_and_goal = f"{name} {info.goal}".casefold()
        if all(word in name_and_goal for word in words):
            passages[name] = ""
    for hit in call.memory.search(call.query, limit=HITS_PER_SESSION * call.limit, kind="turn"):
        if hit.session in sessions and not passages.get(hit.session):
            passages[hit.session] = hit.text
    return [(sessions[name], passage) for name, passage in passages.items()]


def _details(info: SessionInfo, zone: tzinfo) -> list[Part]:
    """Return a line with the session's size and times, and a line for each detail that it has."""
    size = f"{counted(info.turns, 'turn')}, {counted(info.tokens, 'token')}"
    period = f"{format_minute(info.started, zone)} to {format_minute(info.last_active, zone)}"
    lines: list[Part] = [f"Session {info.name} ({info.state}): {size}, {period}"]
    details = {"Model": info.model, "Host": info.host, "Branch": info.branch, "Forked from": info.forked_from}
    for label, value in details.items():
        if value:
            lines.append(f"{label}: {value}")
    return lines


def _row(call: Call, info: SessionInfo, titles: dict[str, str]) -> list[str]:
    last_active = format_minute(info.last_active, call.open_namespace.settings.zone)
    title = one_line(titles.get(info.name, info.goal), TITLE_BYTES)
    return [info.name, info.state, f"{info.turns:,}", last_active, title]
