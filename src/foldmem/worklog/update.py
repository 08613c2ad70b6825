"""Keeping the index of what was done up to date.

Each session is indexed on its own, in the order in which its turns were stored. New turns are indexed in the
transaction that stores them. A session that is behind, after a migration or a change of rules, waits for `catch_up`.
"""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, suppress

from foldmem.core.errors import StoreError
from foldmem.core.turns import Turn
from foldmem.store import turns, work_files, work_index
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_index import CallEntry, Progress
from foldmem.worklog import paths

# Raise this when `activity` or this package would judge a turn differently. Every store then indexes itself again.
RULES = 3

STEP_TURNS = 200  # `catch_up` indexes this many in one transaction, so that no other writer waits long.
LOOKBACK_TURNS = 100  # A result's call is looked for among this many turns before it.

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
    work_files.drop_erased_working_folders(namespace)
    work_index.forget_turns(namespace, rows)
    complete(namespace)


def catch_up(namespace: OpenNamespace, deadline: float | None = None) -> bool:
    """Index what is not indexed yet, the latest sessions first, and return whether the index is now complete.

    What is left at `deadline`, a time of the monotonic clock, waits for the next call. This is for readers, so a store
    that cannot be written is no error. Inside a transaction, which may be one that only reads, it indexes nothing.
    """
    db = namespace.db
    with db.guarded():
        may_write = not db.in_transaction and (db.has_temporary_tables or not db.read_only)
    with namespace.read():
        if not namespace.row or work_index.is_complete(namespace, RULES):
            return True
    if may_write:
        with suppress(StoreError):
            return complete(namespace, deadline)
    with namespace.read():
        return not work_index.sessions_behind(namespace, RULES)


def complete(namespace: OpenNamespace, deadline: float | None = None) -> bool:
    """Do what `catch_up` does, for a writer: failures are raised, and a write transaction that is open is used."""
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
        _settle_roots(namespace)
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
    from foldmem.worklog.story import Story  # Whoever finds the index complete need not load it.

    folder = ""
    roots: list[str] = []
    if any(_uses_tools(turn) for _, turn in numbered):
        folder = work_files.working_folder(namespace, session_row)
        roots = paths.roots_of(namespace, folder)
    story = Story(progress, roots)
    for run in _unbroken_runs(numbered):
        calls = _calls_by_turn(namespace, run, folder)
        for row, turn in run:
            story.add(row, turn, calls.get(row, []))

    given = {path for call, _, _ in story.entries.calls for path in call.files}
    new_paths = work_files.add_paths(namespace, [_spelled(path, roots) for path in sorted(given)])
    work_index.save(namespace, session_row, story.progress, story.entries)
    if new_paths and not _is_known_root(namespace, folder):
        work_index.mark_incomplete(namespace)  # They may show that some root is wrong, or missing.


def _uses_tools(turn: Turn) -> bool:
    return turn.role == "tool" or bool(turn.tool_calls)


def _unbroken_runs(numbered: Numbered) -> Iterator[Numbered]:
    """Split turns wherever one does not follow from the one before, as after a rewind."""
    start = 0
    for index in range(1, len(numbered)):
        if numbered[index][1].parent != numbered[index - 1][1].id:
            yield numbered[start:index]
            start = index
    if numbered:
        yield numbered[start:]


def _calls_by_turn(namespace: OpenNamespace, run: Numbered, folder: str) -> dict[int, list[CallEntry]]:
    """Return the calls of consecutive turns, by the row id of each one's result, or of its own turn if it has none."""
    if not any(_uses_tools(turn) for _, turn in run):
        return {}
    from foldmem.worklog.tool_calls import entries  # Its patterns are slow to compile, and mere talk needs none.

    calls = defaultdict(list)
    for entry in entries([*_back_to_calls(namespace, run), *run], folder):
        calls[entry.answer or entry.asked].append(entry)
    return calls


def _back_to_calls(namespace: OpenNamespace, run: Numbered) -> Numbered:
    """Return the turns before these, from the earliest one whose call these answer."""
    missing: set[str | None] = set()
    for _, turn in reversed(run):
        _note_calls(turn, missing)
    earlier: list[tuple[int, Turn]] = []
    parent = run[0][1].parent
    while missing and parent and len(earlier) < LOOKBACK_TURNS:
        position = turns.position_of(namespace, parent) or turns.START
        for row, turn in turns.stream(namespace, [position.row]):
            earlier.append((row, turn))
            if turn.role != "tool":
                _note_calls(turn, missing)
        parent = earlier[-1][1].parent
    return earlier[::-1]


def _note_calls(turn: Turn, missing: set[str | None]) -> None:
    """Update the ids of the calls still to be found, going backwards. None stands for a result that gives no id."""
    if turn.role == "tool":
        missing.add(turn.tool_call_id or None)
    for call in turn.tool_calls:
        missing -= {call.id, None}


def _spelled(given: str, roots: Collection[str]) -> work_files.Spelling:
    path = paths.relative(given, roots)
    return work_files.Spelling(given, path, paths.is_inside(path))


def _is_known_root(namespace: OpenNamespace, folder: str) -> bool:
    """Return whether git says that the folder is in a copy of the repository that the index knows."""
    return _work_tree(namespace, folder) in work_files.roots(namespace)


def _work_tree(namespace: OpenNamespace, folder: str) -> str:
    """Return the top of the git work tree that a folder is in, or "" if it is in none or cannot be looked at."""
    from foldmem.machine.repository import work_tree

    if namespace.is_confined or not os.path.isdir(folder):
        return ""
    tree = work_tree(folder)
    return paths.normalised(tree) if tree else ""


def _settle_roots(namespace: OpenNamespace) -> None:
    """Work out the repository's roots from all that is indexed, and spell every path by them."""
    work_files.drop_unused_paths(namespace)
    spellings = work_files.spellings(namespace)
    roots: set[str] = set()
    if spellings:
        from foldmem.worklog.roots import find_roots

        folders = {paths.normalised(folder) for folder in work_files.working_folders(namespace)}
        certain = {_work_tree(namespace, folder) for folder in folders} - {""}
        roots = find_roots(certain, folders, [spelling.given for spelling in spellings])
    respelled = {_spelled(spelling.given, roots) for spelling in spellings}
    work_files.save_roots(namespace, sorted(roots), respelled.difference(spellings))
