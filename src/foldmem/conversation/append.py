"""Adding turns to the end of a session, as they are said."""

from collections.abc import Sequence

from foldmem.conversation import lifecycle, validation
from foldmem.core.fields import IncomingMessage
from foldmem.core.ids import id_from_content, make_id
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.recall import indexing
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import OpenNamespace


def capture(namespace: OpenNamespace, name: str, spoken: Sequence[IncomingMessage]) -> list[Turn]:
    """All of the turns or none. The slow work is done before the lock is taken."""
    for said in spoken:
        validation.check(said.message, said.priority)
    drafts = [
        Turn("", name, now(), validation.cleaned(namespace, said.message), priority=said.priority) for said in spoken
    ]
    analyses = [indexing.analysed_turn(draft) for draft in drafts]
    stored, rows = [], []
    with namespace.write():
        head, moment = sessions.get(namespace, name), now()
        place = head.position
        for said, draft in zip(spoken, drafts, strict=True):
            turn_id = id_from_content(place.id or name, said.message, said.at)
            while turns.place(namespace, turn_id):  # Said again after a rewind, or in a fork: that is another turn.
                turn_id = make_id("turn", "again", turn_id)
            turn = draft._replace(id=turn_id, at=said.at or moment, parent=place.id or None, number=place.number + 1)
            place = turns.add(namespace, head.row, place, turn)
            stored.append(turn)
            rows.append(place.row)
        indexing.add_analysed(namespace, zip(rows, analyses, strict=True))
        sessions.advance(namespace, head.row, place, moment)
        sessions.backdate(namespace, head.row, min((turn.at for turn in stored), default=moment))
        lifecycle.set_state(namespace, head, "open")
    return stored
