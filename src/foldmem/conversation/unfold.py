"""Getting exact text back, by handle or by query, and returning it to a window."""

from collections.abc import Sequence

from foldmem.conversation import lookup
from foldmem.core.errors import NotFound
from foldmem.core.frames import frame
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.reports import Unfolded
from foldmem.core.text import counted, quoted, size
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import Turn
from foldmem.messages.text import as_text
from foldmem.recall.search import Question, finder
from foldmem.recall.select import near_the_best, search
from foldmem.store import layouts, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.fold_map import entries
from foldmem.window.folds import children

ROOM = PAGE_BYTES - 1_000
FRAME_BYTES = 120
MOST_MATCHES = 5


def by_handle(namespace: OpenNamespace, handle: str, session: str | None) -> Unfolded:
    with namespace.read():
        if others := lookup.behind(namespace, handle):
            return Unfolded(others, [], "", False)
        rows = turns.span(namespace, handle)
        found = turns.load(namespace, rows)
    total = sum(map(_length, found))
    if total > ROOM and len(inner := children(found, ROOM * 2 // 3 // BYTES_PER_TOKEN)) > 1:
        label = f"{handle} holds {counted(len(found), 'turn')}, too many to show: unfold one of its parts"
        return Unfolded([], [fold.handle for fold in inner], frame(label, entries(inner, ROOM * 2 // 3)), False)
    return Unfolded(found, [], "", _put_back(namespace, session, rows))


def by_query(namespace: OpenNamespace, query: str, session: str) -> Unfolded:
    """The best match, and as many of the next as fit on a page with it, in the order they were said."""
    with namespace.read():
        found = search(finder(namespace, Question(query, session=session)), MOST_MATCHES)
        if not found:
            raise NotFound(f"nothing in session {session} matches {quoted(query)}. Try other words, or: foldmem search")
        rows = [each.ref for each in near_the_best(found)]
        chosen: dict[int, Turn] = {}
        room = ROOM
        for n, turn in turns.stream(namespace, rows):
            if not chosen or _length(turn) <= room:
                chosen[n] = turn
                room -= _length(turn)
    return Unfolded([chosen[n] for n in sorted(chosen)], [], "", _put_back(namespace, session, list(chosen)))


def _length(turn: Turn) -> int:
    return size(as_text(turn.message)) + FRAME_BYTES


def _put_back(namespace: OpenNamespace, session: str | None, rows: Sequence[int]) -> bool:
    """Calls come back with their results, and results with their calls. Turns of another session stay out."""
    if session is None or namespace.db.read_only:
        return False
    with namespace.write():
        head = sessions.get(namespace, session)
        path, wanted = turns.path(namespace, head.position), set(rows)
        steps: set[int] = set()
        for index in (index for index, n in enumerate(path) if n in wanted and n not in steps):
            start, stop = index, index + 1
            while start and turns.is_result(namespace, path[start]):
                start -= 1
            while stop < len(path) and turns.is_result(namespace, path[stop]):
                stop += 1
            steps.update(path[start:stop])
        layouts.ask_back(namespace, head, list(steps))
    return bool(steps)
