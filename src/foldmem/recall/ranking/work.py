"""The part of a turn's context that comes from the index of what was done: the work of its session.

A coding session mentions most of its project in passing. What it changed tells what it was about.
"""

from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

from foldmem.recall.matching import Matches
from foldmem.recall.passages import Ref
from foldmem.recall.ranking.sessions import session_scores
from foldmem.store import work_context
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turn_metadata import TurnMetadata

MAX_DESCRIBED = 16  # The branch and the files are read for so many of the sessions that match best.


class WorkSignals(NamedTuple):
    """What speaks for every turn of a session."""

    change_terms: float = 0  # The weight of the query's terms in its requests that changed files, and their replies.
    branch: float = 0  # The share of the query's terms that are in the name of its branch.
    changed_files: float = 0  # The same for the paths of the files that it changed.

    def score(self) -> float:
        """Return the weighted sum of the signals."""
        return float(sum(map(mul, self, WEIGHTS)))


WEIGHTS = WorkSignals(
    change_terms=0.8,
    branch=2.3,
    changed_files=1.9,
)


def work_signals(
    namespace: OpenNamespace, matches: Matches, said: Sequence[TurnMetadata], masks: Mapping[Ref, int]
) -> dict[int, WorkSignals]:
    """Return the signals of the sessions in which these matching turns were said, by the sessions' rows."""
    if not said:
        return {}
    db = namespace.db
    sessions = work_context.sessions(db, list({turn.session for turn in said}))
    usual_length = sum(session.turn_count for session in sessions.values()) / len(sessions)
    lengths = {row: session.turn_count / usual_length for row, session in sessions.items()}

    in_changes = work_context.turns_in_changes(db, [turn.row for turn in said])
    change_masks = [(turn.session, masks[turn.row]) for turn in said if turn.row in in_changes]
    change_terms = session_scores(matches, change_masks, lengths)
    signals = {row: WorkSignals(change_terms=score) for row, score in change_terms.items()}

    session_terms = session_scores(matches, [(turn.session, masks[turn.row]) for turn in said], lengths)
    described = sorted(session_terms, key=session_terms.__getitem__, reverse=True)[:MAX_DESCRIBED]
    paths = work_context.changed_paths(db, described)
    for row in described:
        signals[row] = WorkSignals(
            change_terms=change_terms.get(row, 0),
            branch=_share_in(sessions[row].branch, matches),
            changed_files=_share_in(" ".join(paths[row]), matches),
        )
    return signals


def _share_in(text: str, matches: Matches) -> float:
    return matches[matches.mask_of(text)] / matches.total_weight
