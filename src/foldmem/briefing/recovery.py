"""A way back into a session, for an agent that has lost it in a compaction or is taking it over from another."""

from collections.abc import Collection
from datetime import timedelta

from foldmem.conversation import windows
from foldmem.core.frames import frame, origin
from foldmem.core.records import Injection
from foldmem.core.text import head, size
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.recall.requests import latest_requests
from foldmem.store import injections, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.digest import digest_of
from foldmem.window.fold_map import LABEL, entries
from foldmem.window.folds import Fold
from foldmem.window.policy import Policy

HINT = "The exact earlier text is kept. Give a handle to foldmem's unfold tool, or run: foldmem unfold HANDLE"
HANDOFF_KEEPS = timedelta(1)
FRAME_BYTES = 400
# A map takes 15% of a budget. These are unlikely to be anyone's own, whose folds must stay as they are.
MAP_BUDGETS = (6_601, 3_301)


def hand_over(namespace: OpenNamespace, session: str) -> None:
    """Leave the session for the next that starts in another host. Only its name waits, so later mutes count."""
    with namespace.write():
        host = sessions.get(namespace, session).info.host or ""
        injections.drop(namespace, "")
        injections.add(namespace, Injection(host, "", "handoff", now(), 0, {}, session))


def handed_to(namespace: OpenNamespace, host: str, room: int, muted: Collection[str]) -> tuple[str, dict[str, str]]:
    """The thread of the session that waits for this host, if one does."""
    with namespace.read():
        waiting = next(reversed(injections.of_session(namespace, "")), None)
    if not waiting or waiting.host == host or now() - waiting.at > HANDOFF_KEEPS:
        return "", {}
    text, reasons = thread(namespace, waiting.text, room, muted, with_reply=True)
    lead = f"The user has handed you unfinished work from {waiting.host or 'another session'}."
    return text and f"{lead}\n{text}", reasons


def thread(
    namespace: OpenNamespace, session: str, room: int, muted: Collection[str], with_reply: bool = False
) -> tuple[str, dict[str, str]]:
    """The map of all its turns and its latest request, in `room` bytes, and why each id is there."""
    with namespace.read():
        if not ((found := sessions.find(namespace, session)) and found.position.number):
            return "", {}
        said = _labelled(namespace, found.position, with_reply)
    said = {label: turn for label, turn in said.items() if turn.id not in muted and turn.text}
    window = windows.window(namespace, session, Policy(MAP_BUDGETS[room < 6_000]), target=0)
    maps = [part.text for part in window.parts if window.folds and window.folds[0] in part.text][:1]
    maps = [_less_muted(namespace, found.position, text, window.folds, muted) for text in maps if size(text) <= room]
    quotes = _quotes(said, room - sum(map(size, maps)) - size(HINT))
    reasons = dict.fromkeys(quotes, "where the session stood")
    reasons |= dict.fromkeys(window.folds if maps else (), "in the map of folds")
    return "\n".join([*maps, *quotes.values(), HINT]), reasons


def _labelled(namespace: OpenNamespace, last: turns.Position, with_reply: bool) -> dict[str, Turn]:
    requests = latest_requests(namespace, last)
    said = dict(zip(("earlier request", "latest request")[2 - len(requests) :], requests, strict=True))
    if with_reply and all(turn.id != last.id for turn in requests):
        [said["last turn"]] = turns.load(namespace, [last.row])
    return said


def _quotes(said: dict[str, Turn], room: int) -> dict[str, str]:
    """By id. The turns share the room, and what a short one leaves goes to the longer."""
    quotes = {}
    for index, (label, turn) in enumerate(sorted(said.items(), key=lambda item: size(item[1].text))):
        if (share := room // (len(said) - index) - FRAME_BYTES) > 0:
            quotes[turn.id] = frame(f"{label}: {origin(turn)}", _cut(turn, share))
            room -= size(quotes[turn.id]) + 1
    return {turn.id: quotes[turn.id] for turn in said.values() if turn.id in quotes}


def _less_muted(
    namespace: OpenNamespace, last: turns.Position, text: str, handles: list[str], muted: Collection[str]
) -> str:
    """The saved digests may quote a muted turn. If the session has one, they are made again without it."""
    with namespace.read():
        rows = {place.row for item in muted if (place := turns.place(namespace, item))}
        if not rows or rows.isdisjoint(turns.path(namespace, last)):
            return text
        folds = []
        for handle in handles:
            span = turns.load(namespace, turns.span(namespace, handle))
            digest = digest_of([turn._replace(removal="erased") if turn.id in muted else turn for turn in span])
            folds.append(Fold(span[0].number, span[-1].number, span[-1].id, 1, digest))
    return frame(LABEL, entries(folds, size(text) - size(frame(LABEL, ""))))


def _cut(turn: Turn, room: int) -> str:
    return turn.text if size(turn.text) <= room else f"{head(turn.text, room)}\n[the rest is in {turn.id}]"
