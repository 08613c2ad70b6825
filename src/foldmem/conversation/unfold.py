"""Getting exact text back, by a handle or by a query, and returning it to a session's window."""

from collections.abc import Sequence
from contextlib import suppress

from foldmem.conversation import lookup, prefixes
from foldmem.core.errors import BadInput, NotFound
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
from foldmem.store.sessions import SessionRow
from foldmem.window.fold_map import map_entries, outline
from foldmem.window.folds import children

TEXT_BYTES = PAGE_BYTES - 1_000  # What a page has for turns, beside its heading and its last line.
PART_BYTES = TEXT_BYTES * 2 // 3  # What each part of a long fold aims at, so that it fits a page with its frames.
FRAME_BYTES = 120  # About what the frame around one turn takes.
MAX_MATCHES = 5
MAX_AROUND = 50
OUTLINE_TOKENS = 700


def by_handle(namespace: OpenNamespace, handle: str, session: str | None, around: int = 0) -> Unfolded:
    """Return the text behind a handle or an id, and put its turns back into the window of `session`, if one is given.

    A fold that is too long for a page gives the smaller folds inside it instead, and a session gives its outline.
    `around` is how many turns to add on each side of a turn.
    """
    if not 0 <= around <= MAX_AROUND:
        raise BadInput(f"around is {around}. Use 0 to {MAX_AROUND} turns.")
    with namespace.read():
        handle = prefixes.whole_id(namespace, handle)
        named = None if lookup.is_id(handle.strip().lower()) else _session_named(namespace, handle)
        if named:
            return outline_of(namespace, named)
        other_texts = lookup.as_turns(namespace, handle)
        if other_texts:
            return Unfolded(other_texts, [], "", False)
        rows = turns.rows_of_handle(namespace, handle)
        if around and len(rows) == 1:
            rows = turns.with_neighbours(namespace, rows[0], around)
            return Unfolded(turns.load(namespace, rows), [], "", False)
        found = turns.load(namespace, rows)
        whole = sessions.find(namespace, found[-1].session) if found[0].number == 1 else None
    if sum(map(_shown_bytes, found)) > TEXT_BYTES:
        if whole and whole.info.head == found[-1].id and len((outlined := outline_of(namespace, whole)).folds) > 1:
            return outlined
        parts = children(found, PART_BYTES // BYTES_PER_TOKEN)
        if len(parts) > 1:
            label = f"{handle} holds {counted(len(found), 'turn')}, too many to show: unfold one of its parts"
            entries = map_entries(parts, PART_BYTES, namespace.settings.zone)
            return Unfolded([], [part.handle for part in parts], frame(label, entries), False)
    return Unfolded(found, [], "", _put_back(namespace, session, rows))


def outline_of(namespace: OpenNamespace, session: SessionRow) -> Unfolded:
    """Return a session as a few folds, each with its digest."""
    with namespace.read():
        path = turns.load(namespace, turns.path(namespace, session.position))
    label = f"outline of session {session.info.name}, {counted(len(path), 'turn')}: unfold a part for more"
    if not path:
        return Unfolded([], [], frame(label, ""), False)
    parts, entries = outline(path, OUTLINE_TOKENS, namespace.settings.zone)
    return Unfolded([], [part.handle for part in parts], frame(label, entries), False)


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


def _session_named(namespace: OpenNamespace, text: str) -> SessionRow | None:
    """Return the session whose name is this text or starts with it, if there is one."""
    with suppress(BadInput):  # It could not be a name.
        return sessions.find(namespace, prefixes.whole_name(namespace, text))
    return None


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
