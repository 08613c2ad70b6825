"""Which branch a host's transcript goes on on. The host knows one name, even after its session has become two."""

from foldmem.conversation import lifecycle
from foldmem.core.ids import id_from_content
from foldmem.store import peers, sessions, sources, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.store.turns import Position


def own_branch(namespace: OpenNamespace, trunk: SessionRow, last: str) -> SessionRow | None:
    """For a transcript whose last turn that is. None if only other transcripts have gone on from there."""
    if not (place := turns.place(namespace, last)):
        return trunk
    family = [trunk, *(sessions.get(namespace, name) for name in sources.branches(namespace, trunk.info.name))]
    if exact := next((head for head in family if head.position == place), None):
        return exact
    if ahead := [head for head in family if turns.leads_to(namespace, place, head.position)]:
        is_alone = not peers.locations(namespace)  # Then it is one person's session, which a host has put in two files.
        return next((head for head in ahead if is_alone or _is_by_hand(namespace, place, head.position)), None)
    rewound = [head for head in family if turns.leads_to(namespace, head.position, place)]
    return max(rewound, key=lambda head: head.position.number, default=trunk)


def branch_off(namespace: OpenNamespace, trunk: SessionRow, last: str, first: str) -> SessionRow:
    """The branch that a sync would have made, had the turn `first` been said before it."""
    name, place = lifecycle.branch_name(trunk.info.name, first), turns.place(namespace, last) or turns.START
    info = trunk.info._replace(name=name, goal="", state="open", forked_from=trunk.info.name)
    head = sessions.find(namespace, name) or lifecycle.start(namespace, info, place)
    sessions.mark_compacted(namespace, head.row, min(sessions.compacted(namespace, trunk.row), place.number))
    return head


def _is_by_hand(namespace: OpenNamespace, after: Position, last: Position) -> bool:
    """Whether no turn between the two is a transcript's. Those take their ids from the host, not from their words."""
    between = turns.stream(namespace, turns.path(namespace, last, after.number))
    return all(
        turn.id in (id_from_content(turn.parent or "", turn.message, at) for at in (None, turn.at))
        for _, turn in between
    )
