"""Where a session stands once two stores have met. One that went on in both becomes two."""

from functools import cached_property

from foldmem.conversation.lifecycle import branch_name
from foldmem.core.ids import make_id
from foldmem.core.records import Operation, SessionInfo, SessionState
from foldmem.merge import versions
from foldmem.store import layouts, operations, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START, Position

_STATES: list[SessionState] = ["open", "ended", "erased"]


class Branches:
    """Use it after the operations that came along have been stored."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace = namespace
        self.made: list[str] = []
        self.touched: list[str] = []

    def join(self, theirs: SessionInfo, place: Position, lost: tuple[str, ...] = ()) -> None:
        """`lost` are the names that one of the two heads has just had to give up."""
        ours = sessions.find(self.namespace, theirs.name)
        if _trunk(theirs) != theirs.name and not (ours and ours.info.forked_from):  # Its turns may have come first.
            self.made.append(theirs.name)
        if not ours:
            sessions.add(self.namespace, theirs, place)
            return
        info = versions.of_sessions(ours.info, theirs)
        head, parting = self._head(info.name, ours.position, place)
        info = info._replace(state=self._state(info.name, head, max(ours.info.state, theirs.state, key=_STATES.index)))
        if (info := info._replace(head=head.id or None, turns=head.number, tokens=head.total)) != ours.info:
            sessions.add(self.namespace, info, head)
        if not turns.leads_to(self.namespace, ours.position, head):
            layouts.discard(self.namespace, ours)
        if parting:
            branch = self._branch(info, parting, place if head == ours.position else ours.position, (*lost, info.name))
            if head != ours.position and (compacted := sessions.compacted(self.namespace, ours.row)):
                sessions.mark_compacted(
                    self.namespace, sessions.get(self.namespace, branch).row, compacted
                )  # By our own host.

    def _head(self, name: str, one: Position, other: Position) -> tuple[Position, Position | None]:
        """The head that keeps the name. If the other must become a branch, also the first turn that is its own."""
        standing = [place for place in (one, other) if not self._was_left(name, place)]
        near, far = sorted((one, other), key=lambda place: (place.number, place.id))
        if len(standing) < 2 or turns.leads_to(self.namespace, near, far):
            return standing[0] if len(standing) == 1 else far, None
        paths = zip(turns.path(self.namespace, near), turns.path(self.namespace, far), strict=False)
        rows = next(pair for pair in paths if pair[0] != pair[1])
        firsts = zip(turns.load(self.namespace, rows), rows, (near, far), strict=True)
        (*_, head), (_, row, _) = sorted(firsts, key=lambda first: (first[0].at, first[0].id))
        return head, turns.place_at(self.namespace, row)

    def _was_left(self, name: str, place: Position) -> bool:
        """Whether the last rewind that concerns the turn went back past it."""
        for rewind in reversed(self._operations.get(("rewind", name), ())):
            if self._reaches(place, rewind, "head"):
                return False
            if self._reaches(place, rewind, "was"):
                return True
        return False

    def _state(self, name: str, head: Position, otherwise: SessionState) -> SessionState:
        """The last that was set. An erasure does not hide what was said elsewhere meanwhile."""
        for last in self._operations.get(("state", name), [])[-1:]:
            state = next((each for each in _STATES if each == last.detail.get("state")), otherwise)
            return "open" if state == "erased" and not self._reaches(head, last, "head") else state
        return otherwise

    def _branch(self, info: SessionInfo, parting: Position, head: Position, lost: tuple[str, ...]) -> str:
        trunk = _trunk(info)
        # Two stores may have one turn after different ones, and then a branch need not hold the turn in its name.
        names = (branch_name(trunk, first) for first in (parting.id, head.id, make_id("turn", head.id, *lost)))
        name = next(each for each in names if each not in lost)
        self.touched.append(name)
        self.join(info._replace(name=name, goal="", state="open", forked_from=trunk), head, lost)
        return name

    def _reaches(self, place: Position, operation: Operation, end: str) -> bool:
        """Whether the turn is on the way to the one that the operation names."""
        named = operation.detail.get(end)
        target = turns.place(self.namespace, named) if isinstance(named, str) and named.isidentifier() else None
        return turns.leads_to(self.namespace, place, target or START)

    @cached_property
    def _operations(self) -> dict[tuple[str, str], list[Operation]]:
        found: dict[tuple[str, str], list[Operation]] = {}
        for each in operations.listing(self.namespace, "rewind", "state"):
            found.setdefault((each.kind, each.subject), []).append(each)
        return found


def _trunk(info: SessionInfo) -> str:
    return info.forked_from if info.forked_from and info.name.startswith(f"{info.forked_from}@") else info.name
