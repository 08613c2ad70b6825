"""Marking the turns that a host has rewound, and withdrawing the facts that stood on them."""

from collections.abc import Collection, Iterable

from foldmem.core.ids import id_from_content, id_from_source
from foldmem.core.turns import Turn
from foldmem.readers.base import Rewinds, SessionDetails
from foldmem.store import rewound, turns
from foldmem.store.open_namespace import OpenNamespace


def mark_rewinds(
    namespace: OpenNamespace, details: SessionDetails, rewinds: Rewinds, incoming: Iterable[Turn], last_turn: str
) -> None:
    """Bring a session's marks into line with its transcript, inside a write transaction.

    Call it before the `incoming` turns are stored, so that no fact is made from one of them that is rewound.
    `last_turn` is the id of the last turn that was stored from this transcript.
    """
    standing = {id_from_source(details.host, source_id) for source_id in rewinds.standing}
    taken_back = [id_from_source(details.host, source_id) for source_id in rewinds.rewound]
    if rewinds.lists_all:
        taken_back += _deleted(namespace, last_turn, standing)

    marked = rewound.ids(namespace)
    incoming_ids = {turn.id for turn in incoming}
    unmarked = [turn_id for turn_id in dict.fromkeys(taken_back) if turn_id not in marked]
    to_mark = [turn_id for turn_id in unmarked if _is_own(namespace, details.session, turn_id, incoming_ids)]
    to_restore = [turn_id for turn_id in sorted(standing & marked) if _is_own(namespace, details.session, turn_id, ())]
    if to_restore:
        rewound.restore(namespace, details.session, to_restore)
    if to_mark:
        from foldmem.facts.withdrawal import withdraw_rewound  # The curator is slow to load.

        rewound.mark(namespace, details.session, to_mark)
        withdraw_rewound(namespace)


def _is_own(namespace: OpenNamespace, session: str, turn_id: str, incoming_ids: Collection[str]) -> bool:
    """Return whether the turn was first said in this session or a branch of it. A fork cannot rewind its source."""
    position = turns.position_of(namespace, turn_id)
    if not position:
        return turn_id in incoming_ids
    (turn,) = turns.load(namespace, [position.row])
    return turn.session == session or turn.session.startswith(f"{session}@")


def _deleted(namespace: OpenNamespace, last_turn: str, standing: Collection[str]) -> list[str]:
    """Return the ids of the stored turns that the transcript no longer has. An undo starts with a request."""
    last = turns.position_of(namespace, last_turn) or turns.START
    deleted = []
    is_in_undo = False
    for _, turn in turns.stream(namespace, turns.path(namespace, last)):
        if turn.id in standing:
            is_in_undo = False
        elif (is_in_undo or turn.role == "user") and _is_from_transcript(turn):
            is_in_undo = True
            deleted.append(turn.id)
    return deleted


def _is_from_transcript(turn: Turn) -> bool:
    """Return False for a turn that was added to the session by hand, whose id is made from its content."""
    return all(turn.id != id_from_content(turn.parent or "", turn.message, at) for at in (None, turn.at))
