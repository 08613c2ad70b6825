"""Working out which turns go when a session is erased, and closing that session."""

from functools import partial

from foldmem.conversation import lifecycle
from foldmem.maintenance.erase_derived import ErasureStep
from foldmem.store import checkpoints, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow


class Family:
    """A session that is to be erased, together with the sessions of its sub-agents, and of theirs.

    Its turns, rewound ones too, are erased unless a session outside it shares them. A shared turn is handed over to
    the outside session that was last active.
    """

    def __init__(self, namespace: OpenNamespace, name: str) -> None:
        self._namespace = namespace
        all_sessions = sessions.listing(namespace)
        self._members = _with_sub_agents(sessions.get(namespace, name), all_sessions)
        self.names = {member.info.name for member in self._members}

        self.unshared_rows: set[int] = set()
        for member in self._members:
            self.unshared_rows.update(turns.rows_of(namespace, session=member.row))
            self.unshared_rows.update(turns.path(namespace, member.position))

        self._shared_rows: dict[int, list[int]] = {}  # By the row id of the session that takes them over.
        for other in all_sessions:
            if other.info.name not in self.names and other.info.state != "erased":
                shared = self.unshared_rows.intersection(turns.path(namespace, other.position))
                self._shared_rows[other.row] = sorted(shared)
                self.unshared_rows -= shared

    @property
    def shared_count(self) -> int:
        """How many of the family's turns are kept because another session shares them."""
        return sum(len(rows) for rows in self._shared_rows.values())

    def closing_steps(self) -> list[ErasureStep]:
        """Return a name for each session of the family, with a function that marks it as erased."""
        return [(f"session {member.info.name}", partial(self._close, member)) for member in self._members]

    def _close(self, member: SessionRow) -> None:
        """Hand over a session's shared turns, erase its goal, model and checkpoints' reasons, and mark it erased."""
        namespace = self._namespace
        for new_session_row, rows in self._shared_rows.items():
            turns.reassign(namespace, rows, member.row, new_session_row)
        sessions.erase_goal(namespace, member)
        if member.info.model:
            sessions.erase_model(namespace, member)
        for checkpoint in checkpoints.listing(namespace, member.info.name):
            checkpoints.erase_reason(namespace, checkpoint)
        lifecycle.set_state(namespace, member, "erased")


def _with_sub_agents(session: SessionRow, all_sessions: list[SessionRow]) -> list[SessionRow]:
    members = [session]
    for member in members:  # The list grows during the loop, so sub-agents at any depth are reached.
        for other in all_sessions:
            if other.info.parent == member.info.name and other not in members:
                members.append(other)
    return members
