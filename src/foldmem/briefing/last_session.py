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
from foldmem.store.open_namespace import Scope
from foldmem.window.digest import gist

RECENT_TURNS = 8
LINE_BYTES = 320


def last_session(scope: Scope, reader: str | None, hidden: Collection[str]) -> list[Lead]:
    """Its goal, latest request and reply, last checkpoint and errors."""
    branch = scope.owner.branch if isinstance(scope.owner, Project) else None
    if not (last := sessions.before(scope, reader, branch)):
        return []
    info = last.info
    recent = turns.load(scope, turns.path(scope, last.place, last.place.number - RECENT_TURNS))
    requests = latest_requests(scope, last.place)
    since = (turn for turn in recent if not requests or turn.number > requests[0].number)
    replies = [turn for turn in since if turn.role == "assistant" and turn.text.strip() and not turn.removal]
    said = [(turn.id, "user", _own(turn.text)) for turn in requests if not turn.removal]
    said += [(turn.id, "assistant", gist(_own(turn.text), LINE_BYTES)) for turn in replies[-1:]]
    said += [(saved.id, "reason", saved.reason) for saved in checkpoints.listing(scope, info.name)[-1:]]
    said += [(e.id, "error", e.text) for e in entries.listing(scope, "error") if e.session == info.name][-2:]
    where = ", ".join(filter(None, [info.host, info.branch and f"branch {info.branch}", minute(info.last_active)]))
    goal = "" if _opens_hidden(scope, last.place, hidden) else one_line(info.goal, 200)
    return [
        Lead("session", one_line(f"{info.name} ({where})", 250), goal or counted(info.turns, "turn")),
        *(Lead(name, f"{name} {what}", one_line(text, LINE_BYTES)) for name, what, text in said if text.strip()),
    ]


def _own(text: str) -> str:
    return without_blocks(without_frames(text))


def _opens_hidden(scope: Scope, last: turns.Place, hidden: Collection[str]) -> bool:
    """A host's session takes its goal from its first request."""
    rows = turns.path(scope, last) if hidden else []
    return next((turn.id in hidden for _, turn in turns.stream(scope, rows) if turn.role == "user"), False)
