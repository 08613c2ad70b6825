"""Adding turns to the end of a session, as they are said."""

from collections.abc import Sequence

from foldmem.conversation import lifecycle, validation
from foldmem.core.fields import Said
from foldmem.core.ids import id_from_content, make_id
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.machine.settings import Settings
from foldmem.recall import indexing
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import Scope


def capture(scope: Scope, name: str, spoken: Sequence[Said], settings: Settings) -> list[Turn]:
    """All of the turns or none. The slow work is done before the lock is taken."""
    for said in spoken:
        validation.check(said.message, said.priority)
    drafts = [
        Turn("", name, now(), validation.cleaned(said.message, settings), priority=said.priority) for said in spoken
    ]
    analyses = [indexing.analysed_turn(draft) for draft in drafts]
    stored, rows = [], []
    with scope.write():
        head, moment = sessions.get(scope, name), now()
        place = head.place
        for said, draft in zip(spoken, drafts, strict=True):
            turn_id = id_from_content(place.id or name, said.message, said.at)
            while turns.place(scope, turn_id):  # Said again after a rewind, or in a fork: that is another turn.
                turn_id = make_id("turn", "again", turn_id)
            turn = draft._replace(id=turn_id, at=said.at or moment, parent=place.id or None, number=place.number + 1)
            place = turns.add(scope, head.n, place, turn)
            stored.append(turn)
            rows.append(place.n)
        indexing.add_analysed(scope, zip(rows, analyses, strict=True))
        sessions.advance(scope, head.n, place, moment)
        sessions.backdate(scope, head.n, min((turn.at for turn in stored), default=moment))
        lifecycle.set_state(scope, head, "open")
    return stored
