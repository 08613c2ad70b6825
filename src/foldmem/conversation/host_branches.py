"""Finding the branch that a host's transcript continues.

A session that is continued on two machines splits into branches, but the host still knows it by one name. The
session with that name is called the trunk here.
"""

from foldmem.core.ids import id_from_content
from foldmem.store import sessions, sources, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.store.sources import Source
from foldmem.store.turns import Position


def current_branch(namespace: OpenNamespace, source: Source, session: str) -> SessionRow | None:
    """Return the host's session, or this transcript's branch of it if it has split. None if it is not stored yet."""
    trunk = sessions.find(namespace, session)
    if not trunk:
        return None
    last_turn = sources.read_position(namespace.db, source).last_turns.get(session, "")
    return own_branch(namespace, trunk, last_turn) or trunk


def own_branch(namespace: OpenNamespace, trunk: SessionRow, last_turn: str) -> SessionRow | None:
    """Return the branch that continues the transcript whose last stored turn has the id `last_turn`.

    Return None if every branch past that turn belongs to another transcript.
    """
    if last_turn in ("", trunk.position.id):
        return trunk
    position = turns.position_of(namespace, last_turn)
    if not position:
        return trunk
    branches = [trunk]
    for name in sources.branches(namespace, trunk.info.name):
        branches.append(sessions.get(namespace, name))
    for branch in branches:
        if branch.position == position:
            return branch
    ahead = [branch for branch in branches if turns.is_on_path(namespace, position, branch.position)]
    if ahead:
        return _first_to_continue(namespace, ahead, position)
    rewound = [branch for branch in branches if turns.is_on_path(namespace, branch.position, position)]
    return max(rewound, key=lambda branch: branch.position.number, default=trunk)


def branch_off(namespace: OpenNamespace, trunk: SessionRow, last_turn: str, next_turn: str) -> SessionRow:
    """Start a branch at `last_turn`, named as a sync would name the one that goes on with `next_turn`."""
    from foldmem.conversation import lifecycle  # A hook that only injects does not need it.

    name = lifecycle.branch_name(trunk.info.name, next_turn)
    position = turns.position_of(namespace, last_turn) or turns.START
    info = trunk.info._replace(name=name, goal="", state="open", forked_from=trunk.info.name)
    branch = sessions.find(namespace, name) or lifecycle.start(namespace, info, position)
    sessions.mark_compacted(namespace, branch.row, min(sessions.compacted_turns(namespace, trunk.row), position.number))
    return branch


def _first_to_continue(namespace: OpenNamespace, ahead: list[SessionRow], position: Position) -> SessionRow | None:
    """Return the first of these branches that a transcript which stopped at `position` may add to."""
    from foldmem.store import peers  # Few hooks get this far.

    if not peers.locations(namespace):
        return ahead[0]  # With no other store, this is one person's session, which the host has put in two files.
    for branch in ahead:
        if not _has_transcript_turns(namespace, position, branch.position):
            return branch
    return None


def _has_transcript_turns(namespace: OpenNamespace, after: Position, last: Position) -> bool:
    """Return whether a turn between the two came from a transcript. Any other has an id made from its content."""
    for _, turn in turns.stream(namespace, turns.path(namespace, last, after.number)):
        content_ids = [id_from_content(turn.parent or "", turn.message, at) for at in (None, turn.at)]
        if turn.id not in content_ids:
            return True
    return False
