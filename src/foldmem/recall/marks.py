"""Marks: the few words beside a recalled turn that say why it cannot be taken at face value.

A turn is marked if its call failed, was refused or was interrupted, if it was rewound, and if a file that it is about
has changed since. Marks are worked out when a turn is shown, since most of them come about after it is stored.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from foldmem.recall.changed_files import changed_since
from foldmem.recall.items import Item, in_namespaces
from foldmem.recall.passages import Ref
from foldmem.store import operations, rewound, sessions, turn_metadata, turns, work_calls
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turn_metadata import Origin

Marks = tuple[str, ...]

BAD_OUTCOMES = ("refused", "interrupted", "failed")  # The worst comes first.
CALL_REACH = 12  # Where the index lags, a call and its result are looked for within so many turns of each other.


def marks_of(
    namespace: OpenNamespace, turn_rows: Sequence[int], shown: Mapping[int, str] | None = None
) -> dict[int, Marks]:
    """Return the marks of those of the namespace's turns that have any. Call this inside a transaction.

    A turn is about the files of its calls. One without such is about the files that are named in its text in `shown`.
    """
    origins = turn_metadata.origins(namespace.db, turn_rows)
    if not origins:
        return {}
    marks = defaultdict(list)
    for row, outcome in _outcomes(namespace, origins).items():
        if outcome in BAD_OUTCOMES:
            marks[row].append(outcome)
    for row in _rewound_rows(namespace, origins):
        marks[row].append("rewound")
    for row, mark in changed_since(namespace, origins, shown or {}).items():
        marks[row].append(mark)
    return {row: tuple(of_turn) for row, of_turn in marks.items()}


def marks_of_passages(namespace: OpenNamespace, passages: Sequence[tuple[Ref, Item, str]]) -> dict[Ref, Marks]:
    """Return the marks of those that have any among passages of items, which may be of any kind and namespace."""
    shown_by_namespace: dict[int, dict[Ref, str]] = defaultdict(dict)
    for ref, item, passage in passages:
        if item.kind == "turn":
            shown_by_namespace[item.namespace][ref] = passage
    marks: dict[Ref, Marks] = {}
    for each in in_namespaces(namespace, list(shown_by_namespace)):
        shown = shown_by_namespace[each.row]
        marks |= marks_of(each, list(shown), shown)
    return marks


def _outcomes(namespace: OpenNamespace, origins: Sequence[Origin]) -> dict[int, str]:
    """Return the outcome of the call that each turn made or answered, from the index or else from the turns."""
    outcomes = work_calls.outcomes(namespace, [origin.row for origin in origins])
    unindexed = {origin.row for origin in origins if not origin.is_indexed and origin.role != "user"}
    if unindexed:
        for row, outcome in _bad_outcomes_around(namespace, sorted(unindexed)):
            if row in unindexed:
                outcomes[row] = outcome
    return outcomes


def _bad_outcomes_around(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Read the turns around these, and yield both turns of each call that went badly, with its outcome."""
    outlines = turn_metadata.around(namespace.db, rows, CALL_REACH)
    outlines.sort(key=lambda outline: (outline.session, outline.row))
    for _, of_session in groupby(outlines, key=lambda outline: outline.session):
        nearby = list(of_session)
        if not any(outline.role == "tool" for outline in nearby):
            continue
        from foldmem.activity.calls import Action, activities  # It is slow to load, and mere talk has no calls.

        loaded = dict(turns.stream(namespace, [outline.row for outline in nearby]))
        row_by_id = {turn.id: row for row, turn in loaded.items()}
        for action in activities(loaded.values()):
            if isinstance(action, Action) and action.outcome in BAD_OUTCOMES:
                yield row_by_id[action.asked.id], action.outcome
                yield row_by_id[action.answer.id], action.outcome


def _rewound_rows(namespace: OpenNamespace, origins: Sequence[Origin]) -> set[int]:
    """Return the turns that a host's rewind took back, or that one of ours took out of their session."""
    rewound_ids = rewound.ids(namespace)
    rows = {origin.row for origin in origins if origin.id in rewound_ids}
    for name in {operation.subject for operation in operations.listing(namespace, "rewind")}:
        of_session = {origin.row for origin in origins if origin.session == name}
        session = sessions.find(namespace, name) if of_session else None
        if session:
            rows |= of_session.difference(turns.path(namespace, session.position))
    return rows
