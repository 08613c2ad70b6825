"""Merging another store's turns. A turn never changes, so stores can only disagree on how it is filed."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from foldmem.conversation import placeholders
from foldmem.core.errors import BadInput
from foldmem.core.records import SessionInfo
from foldmem.core.turns import Turn
from foldmem.recall import indexing
from foldmem.store import operations, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START, Position
from foldmem.worklog import update as worklog


class MissingTurn(BadInput):
    """The records build on a turn that is not here, as when bundles arrive out of order."""


def position_of(namespace: OpenNamespace, turn_id: str | None) -> Position:
    """Return where the turn is, or the start of a session for None. Raise `MissingTurn` if it is not here."""
    if not turn_id:
        return START
    position = turns.position_of(namespace, turn_id)
    if not position:
        raise MissingTurn(f"this bundle builds on {turn_id}, which has not come yet.")
    return position


def known_among(namespace: OpenNamespace, arriving: Sequence[Turn]) -> set[str]:
    """Return the ids of those of the turns that the namespace has."""
    return turns.known_ids(namespace, [turn.id for turn in arriving])


def add_new(
    namespace: OpenNamespace, new: Sequence[Turn], analyses: Mapping[str, indexing.Analysis], is_local: bool
) -> list[Turn]:
    """Store and index turns that the namespace lacks, each under its own parent, and return them. No head moves."""
    if not new:
        return []
    erased = operations.ids_listed_by(namespace, "erase")
    session_rows: dict[str, int] = {}
    positions: dict[str, Position] = {}
    added = []
    to_index = []
    by_session: dict[int, list[tuple[int, Turn]]] = {}
    for turn in new:
        if turn.id in positions:
            continue
        if turn.id in erased:
            turn = turn._replace(message=turn.message.stub("erased"), removal="erased")
        elif turn.removal == "pruned" and not is_local:
            turn = placeholders.placeholder_for(turn)
        if turn.session not in session_rows:
            session_rows[turn.session] = _session_row(namespace, turn)
        parent = positions.get(turn.parent or "") or position_of(namespace, turn.parent)
        position = turns.add(namespace, session_rows[turn.session], parent, turn)
        positions[turn.id] = position
        added.append(turn)
        by_session.setdefault(session_rows[turn.session], []).append((position.row, turn))
        if not turn.removal:
            to_index.append((position.row, analyses[turn.id]))
    indexing.add_analysed(namespace, to_index)
    for session_row, numbered in by_session.items():
        worklog.add(namespace, session_row, numbered)
    return added


def fill_placeholders(namespace: OpenNamespace, in_both: Sequence[Turn]) -> list[Turn]:
    """Give our placeholders the text that these turns have for them, and return the turns that did."""
    whole = {turn.id: turn for turn in in_both if not turn.removal}
    filled = placeholders.fill(namespace, {turn_id: turn.message for turn_id, turn in whole.items()})
    return [whole[turn_id] for turn_id in filled]


def agree_on_filing(namespace: OpenNamespace, in_both: Sequence[Turn]) -> list[str]:
    """Settle the time, session and priority of turns that both stores captured or imported on their own.

    Both choose the earlier version, unless its session is erased. Return the ids of the turns for which the other
    store must hear our version.
    """
    if not in_both:
        return []
    erased_sessions = {head.info.name for head in sessions.listing(namespace) if head.info.state == "erased"}

    def filing(turn: Turn) -> tuple[bool, datetime, str, int]:
        return turn.session in erased_sessions, turn.at, turn.session, turn.priority

    rows = [position_of(namespace, turn.id).row for turn in in_both]
    ours_is_ahead = []
    for (row, ours), theirs in zip(turns.stream(namespace, rows), in_both, strict=True):
        if filing(theirs) < filing(ours):
            turns.update_origin(namespace, row, _session_row(namespace, theirs), theirs)
        is_erased_only_here = ours.removal == "erased" and theirs.removal != "erased"
        if filing(ours) < filing(theirs) or is_erased_only_here:
            ours_is_ahead.append(ours.id)
    return ours_is_ahead


def _session_row(namespace: OpenNamespace, turn: Turn) -> int:
    """Return the row of the turn's session. A session's own record follows its turns, so a bare one may be added."""
    head = sessions.find(namespace, turn.session)
    if not head:
        head = sessions.add(namespace, SessionInfo(turn.session, turn.at, turn.at))
    return head.row
