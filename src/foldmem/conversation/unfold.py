"""Getting exact text back, by a handle or by a query, and returning it to a session's window."""

from collections.abc import Sequence

from foldmem.conversation import lookup
from foldmem.core.errors import NotFound
from foldmem.core.frames import frame
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.reports import Unfolded
from foldmem.core.text import counted, quoted, utf8_size
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import Turn
from foldmem.messages.text import as_text
from foldmem.recall.search import Question, search
from foldmem.recall.select import near_the_best
from foldmem.store import layouts, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.fold_map import map_entries
from foldmem.window.folds import children

TEXT_BYTES = PAGE_BYTES - 1_000  # What a page has for turns, beside its heading and its last line.
PART_BYTES = TEXT_BYTES * 2 // 3  # What each part of a long fold aims at, so that it fits a page with its frames.
FRAME_BYTES = 120  # About what the frame around one turn takes.
MAX_MATCHES = 5


def by_handle(namespace: OpenNamespace, handle: str, session: str | None) -> Unfolded:
    """Return the text behind a handle or an id, and put its turns back into the window of `session`, if one is given.

    A fold that is too long for a page gives the smaller folds inside it instead.
    """
    with namespace.read():
        other_texts = lookup.as_turns(namespace, handle)
        if other_texts:
            return Unfolded(other_texts, [], "", False)
        rows = turns.rows_of_handle(namespace, handle)
        found = turns.load(namespace, rows)
    if sum(map(_shown_bytes, found)) > TEXT_BYTES:
        parts = children(found, PART_BYTES // BYTES_PER_TOKEN)
        if len(parts) > 1:
            label = f"{handle} holds {counted(len(found), 'turn')}, too many to show: unfold one of its parts"
            return Unfolded([], [part.handle for part in parts], frame(label, map_entries(parts, PART_BYTES)), False)
    return Unfolded(found, [], "", _put_back(namespace, session, rows))


def by_query(namespace: OpenNamespace, query: str, session: str) -> Unfolded:
    """Put the session's best match back into its window, with as many of the next best as fit on a page.

    They are returned in the order in which they were said.
    """
    with namespace.read():
        matches = search(namespace, Question(query, session=session), MAX_MATCHES)
        if not matches:
            raise NotFound(f"nothing in session {session} matches {quoted(query)}. Try other words, or: foldmem search")
        chosen: dict[int, Turn] = {}
        bytes_left = TEXT_BYTES
        for row, turn in turns.stream(namespace, [match.ref for match in near_the_best(matches)]):
            if not chosen or _shown_bytes(turn) <= bytes_left:
                chosen[row] = turn
                bytes_left -= _shown_bytes(turn)
    in_order = [chosen[row] for row in sorted(chosen)]
    return Unfolded(in_order, [], "", _put_back(namespace, session, list(chosen)))


def _shown_bytes(turn: Turn) -> int:
    return utf8_size(as_text(turn.message)) + FRAME_BYTES


def _put_back(namespace: OpenNamespace, name: str | None, rows: Sequence[int]) -> bool:
    """Return the turns to the session's window, and say whether any came back. Those of another session stay out."""
    if name is None or namespace.db.read_only:
        return False
    with namespace.write():
        session = sessions.get(namespace, name)
        path = turns.path(namespace, session.position)
        wanted = set(rows)
        returning: set[int] = set()
        for index, row in enumerate(path):
            if row in wanted and row not in returning:
                returning.update(_call_with_results(namespace, path, index))
        layouts.mark_unfolded(namespace, session, list(returning))
    return bool(returning)


def _call_with_results(namespace: OpenNamespace, path: Sequence[int], index: int) -> Sequence[int]:
    """Return the rows that must stay together with the one at `index`: a tool call and all of its results."""
    start = index
    while start > 0 and turns.is_result(namespace, path[start]):
        start -= 1
    stop = index + 1
    while stop < len(path) and turns.is_result(namespace, path[stop]):
        stop += 1
    return path[start:stop]
