"""Which branch a host's transcript goes on on. The host knows one name, even after its session has become two."""

from foldmem.conversation import lifecycle
from foldmem.core.ids import id_from_content
from foldmem.store import peers, sessions, sources, turns
from foldmem.store.open_namespace import Scope
from foldmem.store.sessions import Head
from foldmem.store.turns import Place


def own_branch(scope: Scope, trunk: Head, last: str) -> Head | None:
    """For a transcript whose last turn that is. None if only other transcripts have gone on from there."""
    if not (place := turns.place(scope, last)):
        return trunk
    family = [trunk, *(sessions.get(scope, name) for name in sources.branches(scope, trunk.info.name))]
    if exact := next((head for head in family if head.place == place), None):
        return exact
    if ahead := [head for head in family if turns.leads_to(scope, place, head.place)]:
        is_alone = not peers.locations(scope)  # Then it is one person's session, which a host has put in two files.
        return next((head for head in ahead if is_alone or _is_by_hand(scope, place, head.place)), None)
    rewound = [head for head in family if turns.leads_to(scope, head.place, place)]
    return max(rewound, key=lambda head: head.place.number, default=trunk)


def branch_off(scope: Scope, trunk: Head, last: str, first: str) -> Head:
    """The branch that a sync would have made, had the turn `first` been said before it."""
    name, place = lifecycle.branch_name(trunk.info.name, first), turns.place(scope, last) or turns.START
    info = trunk.info._replace(name=name, goal="", state="open", forked_from=trunk.info.name)
    head = sessions.find(scope, name) or lifecycle.start(scope, info, place)
    sessions.mark_compacted(scope, head.n, min(sessions.compacted(scope, trunk.n), place.number))
    return head


def _is_by_hand(scope: Scope, after: Place, last: Place) -> bool:
    """Whether no turn between the two is a transcript's. Those take their ids from the host, not from their words."""
    between = turns.stream(scope, turns.path(scope, last, after.number))
    return all(
        turn.id in (id_from_content(turn.parent or "", turn.message, at) for at in (None, turn.at))
        for _, turn in between
    )
