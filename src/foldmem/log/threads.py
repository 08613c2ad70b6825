"""A way back into a session, for an agent that has lost it in a compaction or is taking it over from another."""

from collections.abc import Collection

from foldmem.core.frames import frame, origin
from foldmem.core.records import Injection
from foldmem.core.text import head, size, to_json
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.log import windows
from foldmem.store import injections, sessions, turns
from foldmem.store.scope import Scope
from foldmem.window.digest import digest_of
from foldmem.window.fold_map import entries
from foldmem.window.folds import Fold
from foldmem.window.layout import Policy

HINT = "The exact earlier text is kept. Give a handle to foldmem's unfold tool, or run: foldmem unfold HANDLE"
HANDOFF_BYTES = 5_500
# A map takes 15% of a budget. These are unlikely to be anyone's own, whose folds must stay as they are.
MAP_BUDGETS = (6_601, 3_301)


def hand_over(scope: Scope, session: str) -> None:
    """Leave the session's thread for the next one that starts in another host."""
    with scope.read():
        muted = injections.muted(scope)
    for share in (1, 2, 3, 7):  # A hook gives it out as JSON, whose escapes can make it six times as long.
        text, reasons = thread(scope, session, HANDOFF_BYTES // share, muted, with_reply=True)
        if size(to_json(text)) <= HANDOFF_BYTES * 5 // 4:
            break
    with scope.write():
        host = sessions.get(scope, session).info.host or ""
        injections.drop(scope, "")
        lead = f"The user has handed you unfinished work from {host or 'another session'}."
        injections.add(scope, Injection(host, "", "handoff", now(), 0, reasons, f"{lead}\n{text}"))


def thread(
    scope: Scope, session: str, room: int, muted: Collection[str], with_reply: bool = False
) -> tuple[str, dict[str, str]]:
    """The map of all its turns and its latest request, in `room` bytes, and why each id is there."""
    with scope.read():
        if not ((found := sessions.find(scope, session)) and found.place.number):
            return "", {}
        said = turns.load(scope, [turns.latest_request(scope, found.place) or 0, found.place.n * with_reply])
    said = list({turn.id: turn for turn in said if turn.id not in muted and turn.text}.values())
    window = windows.window(scope, session, Policy(MAP_BUDGETS[room < 6_000]), target=0)
    maps = [part.text for part in window.parts if window.folds and window.folds[0] in part.text][:1]
    maps = [_less_muted(scope, found.place, text, window.folds, muted) for text in maps if size(text) <= room]
    each = (room - sum(map(size, maps)) - size(HINT)) // max(1, len(said)) - 400
    said *= each > 0
    quoted = [
        frame(f"{'latest request' if t.role == 'user' else 'last turn'}: {origin(t)}", _cut(t, each)) for t in said
    ]
    reasons = {turn.id: "where the session stood" for turn in said}
    reasons |= dict.fromkeys(window.folds if maps else (), "in the map of folds")
    return "\n".join([*maps, *quoted, HINT]), reasons


def _less_muted(scope: Scope, last: turns.Place, text: str, handles: list[str], muted: Collection[str]) -> str:
    """The saved digests may quote a muted turn. If the session has one, they are made again without it."""
    with scope.read():
        rows = {place.n for item in muted if (place := turns.place(scope, item))}
        if not rows or rows.isdisjoint(turns.path(scope, last)):
            return text
        folds = []
        for handle in handles:
            span = turns.load(scope, turns.span(scope, handle))
            digest = digest_of([turn._replace(removal="erased") if turn.id in muted else turn for turn in span])
            folds.append(Fold(span[0].number, span[-1].number, span[-1].id, 1, digest))
    return frame("folded turns, oldest first", entries(folds, size(text)))


def _cut(turn: Turn, room: int) -> str:
    return turn.text if size(turn.text) <= room else f"{head(turn.text, room)}\n[the rest is in {turn.id}]"
