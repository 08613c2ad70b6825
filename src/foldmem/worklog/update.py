"""Keeping the index of what was done up to date.

Each session is indexed on its own, in the order in which its turns were stored. New turns are indexed in the
transaction that stores them. A session that is behind, after a migration or a change of rules, waits for `catch_up`.
"""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from itertools import chain
from typing import TYPE_CHECKING

from foldmem.core.errors import StoreError
from foldmem.core.turns import Turn
from foldmem.store import turns, work_index, working_folders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_index import Progress

if TYPE_CHECKING:
    from foldmem.store.work_call_entries import CallEntry
    from foldmem.worklog.story import Story

# Raise this when `activity` or this package would judge a turn differently. Every store then indexes itself again.
RULES = 3

STEP_TURNS = 200  # `catch_up` indexes this many in one transaction, so that no other writer waits long.

Numbered = Sequence[tuple[int, Turn]]  # Turns with their row ids, in the order of storing.


def add(namespace: OpenNamespace, session_row: int, numbered: Numbered) -> None:
    """Index turns that have just been stored in a session, inside the same write transaction."""
    progress = work_index.progress(namespace, session_row)
    if not progress and work_index.next_turns(namespace, session_row, 0, 1) == [numbered[0][0]]:
        progress = Progress(RULES, is_whole=True)
    if progress and progress.is_whole and progress.rules >= RULES:
        _index(namespace, session_row, progress, numbered)
    else:
        work_index.mark_incomplete(namespace)


def remove(namespace: OpenNamespace, rows: Sequence[int]) -> None:
    """Take out all that came from turns that have just been erased or pruned, inside the same write transaction."""
    working_folders.drop_erased(namespace)
    work_index.forget_turns(namespace, rows)
    complete(namespace)


def catch_up(namespace: OpenNamespace, deadline: float | None = None) -> bool:
    """Index what is not indexed yet, the latest sessions first, and return whether the index is now complete.

    What is left at `deadline`, a time of the monotonic clock, waits for the next call. This is for readers, so a store
    that is busy or cannot be written is no error. Inside a transaction, which may only read, it indexes nothing.
    """
    db = namespace.db
    with db.guarded():
        may_write = not db.in_transaction and (db.has_temporary_tables or not db.read_only)
    with namespace.read():
        if not namespace.row or work_index.is_complete(namespace, RULES):
            return True
    if may_write:
        with suppress(StoreError), db.waiting_briefly():
            return complete(namespace, deadline)
    with namespace.read():
        return not work_index.sessions_behind(namespace, RULES)


def complete(namespace: OpenNamespace, deadline: float | None = None) -> bool:
    """Do what `catch_up` does, for a writer: failures are raised, and a write transaction that is open is used."""
    from foldmem.worklog.spelling import settle_roots

    with namespace.read():
        behind = work_index.sessions_behind(namespace, RULES)
    for session_row in behind:
        is_whole = False
        while not is_whole:
            if deadline is not None and time.monotonic() > deadline:
                return False
            with _transaction(namespace):
                is_whole = _step(namespace, session_row)
    with _transaction(namespace):
        settle_roots(namespace)
        if work_index.sessions_behind(namespace, RULES):  # Another writer has come in between.
            return False
        work_index.mark_complete(namespace, RULES)
    return True


def _transaction(namespace: OpenNamespace) -> AbstractContextManager[None]:
    """Return a transaction in which the index can be written. Temporary tables need no right to write to the store."""
    return namespace.read() if namespace.db.has_temporary_tables else namespace.write()


def _step(namespace: OpenNamespace, session_row: int) -> bool:
    """Index the next turns of a session that is behind, and return whether they were its last."""
    progress = work_index.progress(namespace, session_row)
    if progress and progress.rules < RULES:
        work_index.forget_sessions(namespace, [session_row])
        progress = None
    progress = progress or Progress(RULES)
    rows = work_index.next_turns(namespace, session_row, progress.last_turn, STEP_TURNS)
    if not rows and not progress.last_turn:  # Its turns have been moved or merged away meanwhile.
        return True
    progress = progress._replace(is_whole=len(rows) < STEP_TURNS)
    _index(namespace, session_row, progress, list(turns.stream(namespace, rows)))
    return progress.is_whole


def _index(namespace: OpenNamespace, session_row: int, progress: Progress, numbered: Numbered) -> None:
    # Whoever finds the index complete needs none of these modules, and mere talk needs only the first.
    from foldmem.worklog.story import Story

    calls: dict[int, list[CallEntry]] = {}
    inside: set[str] = set()
    if any(turn.role == "tool" or turn.tool_calls for _, turn in numbered):
        from foldmem.worklog import pairing, spelling

        folder = working_folders.of_session(namespace, session_row)
        calls = pairing.calls_by_turn(namespace, numbered, folder)
        inside = spelling.add_paths(namespace, chain.from_iterable(calls.values()), folder)

    story = Story(progress, inside)
    for row, turn in numbered:
        story.add(row, turn, calls.get(row, []))
    _save(namespace, session_row, story)


def _save(namespace: OpenNamespace, session_row: int, story: "Story") -> None:
    for request in story.requests:
        work_index.add_request(namespace, session_row, request)
    for request_row, (reply_row, text) in story.replies.items():
        work_index.set_reply(namespace, request_row, reply_row, text)
    if story.calls:
        from foldmem.store import work_call_entries

        for call, at, led_by in story.calls:
            work_call_entries.add(namespace, session_row, call, at, led_by)
    work_index.save_progress(namespace, session_row, story.progress)
