"""The section of the brief that says where the previous session stood."""

from collections.abc import Collection, Sequence

from foldmem.core.frames import without_frames
from foldmem.core.text import counted, one_line
from foldmem.core.times import format_minute
from foldmem.core.turns import Turn
from foldmem.facts import entries
from foldmem.formats.memory_blocks import without_blocks
from foldmem.machine.repository import Project
from foldmem.recall.packs import Lead
from foldmem.recall.requests import latest_requests
from foldmem.store import checkpoints, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.digest import gist

RECENT_TURNS = 8  # How far back to look for the last reply.
MAX_ERRORS = 2
HEADING_BYTES = 250
GOAL_BYTES = 200
LINE_BYTES = 320


def last_session(namespace: OpenNamespace, reader: str | None, muted: Collection[str]) -> list[Lead]:
    """Return entries for the previous session's goal, latest request and reply, last checkpoint and last errors.

    `reader` is the session that will read them, which is passed over. One on the current git branch is preferred.
    """
    branch = namespace.owner.branch if isinstance(namespace.owner, Project) else None
    session = sessions.previous(namespace, reader, branch)
    if session is None:
        return []
    name = session.info.name
    lines = []

    def add_line(item_id: str, label: str, text: str) -> None:
        if text.strip():
            lines.append(Lead(item_id, f"{item_id} {label}", one_line(text, LINE_BYTES)))

    requests = latest_requests(namespace, session.position)
    for request in requests:
        if not request.removal:
            add_line(request.id, "user", _own_words(request))
    reply = _last_reply(namespace, session, requests)
    if reply:
        add_line(reply.id, "assistant", gist(_own_words(reply), LINE_BYTES))
    for checkpoint in checkpoints.listing(namespace, name)[-1:]:
        add_line(checkpoint.id, "reason", checkpoint.reason)
    errors = [error for error in entries.listing(namespace, "error") if error.session == name]
    for error in errors[-MAX_ERRORS:]:
        add_line(error.id, "error", error.text)
    return [_title(namespace, session, muted), *lines]


def _title(namespace: OpenNamespace, session: SessionRow, muted: Collection[str]) -> Lead:
    """Return the entry that names the session, says where and when it ran, and gives its goal or its length."""
    info = session.info
    details = []
    if info.host:
        details.append(info.host)
    if info.branch:
        details.append(f"branch {info.branch}")
    details.append(format_minute(info.last_active))
    heading = one_line(f"{info.name} ({', '.join(details)})", HEADING_BYTES)

    goal = one_line(info.goal, GOAL_BYTES)
    # A session that was captured from a host has its first request as its goal.
    if not goal or _is_first_request_muted(namespace, session, muted):
        return Lead("session", heading, counted(info.turns, "turn"))
    return Lead("session", heading, goal)


def _is_first_request_muted(namespace: OpenNamespace, session: SessionRow, muted: Collection[str]) -> bool:
    if not muted:
        return False
    for _, turn in turns.stream(namespace, turns.path(namespace, session.position)):
        if turn.role == "user":
            return turn.id in muted
    return False


def _last_reply(namespace: OpenNamespace, session: SessionRow, requests: Sequence[Turn]) -> Turn | None:
    """Return the assistant's last words since the first of these requests, if they are among the recent turns."""
    recent_rows = turns.path(namespace, session.position, session.position.number - RECENT_TURNS)
    for turn in turns.load(namespace, recent_rows)[::-1]:
        if requests and turn.number <= requests[0].number:
            break
        if turn.role == "assistant" and turn.text.strip() and not turn.removal:
            return turn
    return None


def _own_words(turn: Turn) -> str:
    """Return a turn's text without what foldmem injected into it, and without its memory blocks."""
    return without_blocks(without_frames(turn.text))
