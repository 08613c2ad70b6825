"""Where the last session stood, for the brief."""

from collections.abc import Collection

from foldmem.core.frames import without_frames
from foldmem.core.text import counted, one_line
from foldmem.core.times import minute
from foldmem.facts import entries
from foldmem.formats.memory_blocks import without_blocks
from foldmem.machine.repository import Project
from foldmem.recall.packs import Lead
from foldmem.recall.requests import latest_requests
from foldmem.store import checkpoints, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.digest import gist

RECENT_TURNS = 8
LINE_BYTES = 320


def last_session(namespace: OpenNamespace, reader: str | None, hidden: Collection[str]) -> list[Lead]:
    """Its goal, latest request and reply, last checkpoint and errors."""
    branch = namespace.owner.branch if isinstance(namespace.owner, Project) else None
    if not (last := sessions.before(namespace, reader, branch)):
        return []
    info = last.info
    recent = turns.load(namespace, turns.path(namespace, last.position, last.position.number - RECENT_TURNS))
    requests = latest_requests(namespace, last.position)
    since = (turn for turn in recent if not requests or turn.number > requests[0].number)
    replies = [turn for turn in since if turn.role == "assistant" and turn.text.strip() and not turn.removal]
    said = [(turn.id, "user", _own(turn.text)) for turn in requests if not turn.removal]
    said += [(turn.id, "assistant", gist(_own(turn.text), LINE_BYTES)) for turn in replies[-1:]]
    said += [(saved.id, "reason", saved.reason) for saved in checkpoints.listing(namespace, info.name)[-1:]]
    said += [(e.id, "error", e.text) for e in entries.listing(namespace, "error") if e.session == info.name][-2:]
    where = ", ".join(filter(None, [info.host, info.branch and f"branch {info.branch}", minute(info.last_active)]))
    goal = "" if _opens_hidden(namespace, last.position, hidden) else one_line(info.goal, 200)
    return [
        Lead("session", one_line(f"{info.name} ({where})", 250), goal or counted(info.turns, "turn")),
        *(Lead(name, f"{name} {what}", one_line(text, LINE_BYTES)) for name, what, text in said if text.strip()),
    ]


def _own(text: str) -> str:
    return without_blocks(without_frames(text))


def _opens_hidden(namespace: OpenNamespace, last: turns.Position, hidden: Collection[str]) -> bool:
    """A host's session takes its goal from its first request."""
    rows = turns.path(namespace, last) if hidden else []
    return next((turn.id in hidden for _, turn in turns.stream(namespace, rows) if turn.role == "user"), False)
