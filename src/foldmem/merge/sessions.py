"""Merging two versions of a session: its head, its state and its details.

If one head leads to the other, the session takes the further one, unless a rewind left it. If the session went on
in both stores, it becomes two: the side that went on first keeps the name, and the other becomes a branch.
"""

from functools import cached_property

from foldmem.conversation.lifecycle import branch_name
from foldmem.core.ids import make_id
from foldmem.core.records import Operation, SessionInfo, SessionState
from foldmem.merge import versions
from foldmem.store import layouts, operations, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START, Position

# With no operation to say which state was set last, the later one in this list wins.
_STATES: list[SessionState] = ["open", "ended", "erased"]


class SessionMerger:
    """Merges sessions into a namespace. Use it after the other store's operations and turns have been stored."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace = namespace
        self.branches: list[str] = []  # Branches that are new here, whichever store made them.
        self.branches_made_here: list[str] = []
        self.our_branches: list[str] = []  # Those that hold what was said here, since the other side kept the name.
        self.rewound: list[str] = []

    def merge(self, theirs: SessionInfo, their_head: Position, taken_names: tuple[str, ...] = ()) -> None:
        """Merge their version of a session with ours. A branch that results avoids the `taken_names`."""
        ours = sessions.find(self.namespace, theirs.name)
        # A session that was added for its turns alone has no `forked_from` yet, so it is still news.
        is_news = not (ours and ours.info.forked_from)
        if is_news and _trunk_of(theirs) != theirs.name:
            self.branches.append(theirs.name)
        if not ours:
            sessions.add(self.namespace, theirs, their_head)
            return

        head, branch_start = self._choose_head(theirs.name, ours.position, their_head)
        state = self._choose_state(theirs.name, head, max(ours.info.state, theirs.state, key=_STATES.index))
        info = versions.of_sessions(ours.info, theirs)
        if info.model and not ours.info.model and self._is_model_erased(info.name):
            info = info._replace(model=None)
        info = info._replace(state=state, head=head.id or None, turns=head.number, tokens=head.total_tokens)
        if info != ours.info:
            sessions.add(self.namespace, info, head)
        if not turns.is_on_path(self.namespace, ours.position, head):
            layouts.discard(self.namespace, ours)
            if not branch_start:
                self.rewound.append(info.name)
        if not branch_start:
            return

        taken_names = (*taken_names, info.name)
        if head == ours.position:
            self._branch(info, branch_start, their_head, taken_names)
        else:
            branch = self._branch(info, branch_start, ours.position, taken_names)
            self.our_branches.append(branch)
            self._copy_compaction_mark(ours.row, branch)

    def _is_model_erased(self, name: str) -> bool:
        return sessions.model_id(name) in operations.ids_listed_by(self.namespace, "erase")

    def _choose_head(self, name: str, one: Position, other: Position) -> tuple[Position, Position | None]:
        """Return the head that keeps the name and, if the other must become a branch, that branch's first turn."""
        near, far = sorted((one, other), key=lambda head: (head.number, head.id))
        standing = [head for head in (one, other) if not self._was_rewound_past(name, head)]
        if len(standing) == 1:
            return standing[0], None
        if not standing or turns.is_on_path(self.namespace, near, far):
            return far, None

        near_row, far_row = self._first_rows_that_differ(near, far)
        near_first, far_first = turns.load(self.namespace, [near_row, far_row])
        if (near_first.at, near_first.id) < (far_first.at, far_first.id):
            return near, turns.position_at(self.namespace, far_row)
        return far, turns.position_at(self.namespace, near_row)

    def _first_rows_that_differ(self, one: Position, other: Position) -> tuple[int, int]:
        pairs = zip(turns.path(self.namespace, one), turns.path(self.namespace, other), strict=False)
        return next(pair for pair in pairs if pair[0] != pair[1])

    def _was_rewound_past(self, name: str, turn: Position) -> bool:
        """Return whether the session's last rewind that concerns the turn went back to before it."""
        for rewind in reversed(self._operations.get(("rewind", name), ())):
            if self._leads_to(turn, rewind.detail.get("head")):
                return False
            if self._leads_to(turn, rewind.detail.get("was")):
                return True
        return False

    def _choose_state(self, name: str, head: Position, default: SessionState) -> SessionState:
        """Return the state that was set last. An erasure does not hide what was said elsewhere meanwhile."""
        changes = self._operations.get(("state", name))
        if not changes:
            return default
        last = changes[-1].detail
        state: SessionState = last["state"] if last.get("state") in _STATES else default
        if state == "erased" and not self._leads_to(head, last.get("head")):
            return "open"
        return state

    def _branch(self, info: SessionInfo, first: Position, head: Position, taken_names: tuple[str, ...]) -> str:
        """Make or advance the branch that runs from `first` to `head`, and return its name."""
        trunk = _trunk_of(info)
        # Two stores may have one turn after different parents. The name after `first` is then taken already.
        suffixes = (first.id, head.id, make_id("turn", head.id, *taken_names))
        names = [branch_name(trunk, suffix) for suffix in suffixes]
        name = next(name for name in names if name not in taken_names)
        self.branches_made_here.append(name)
        self.merge(info._replace(name=name, goal="", state="open", forked_from=trunk), head, taken_names)
        return name

    def _copy_compaction_mark(self, session_row: int, branch: str) -> None:
        """Our side became the branch, so the mark of where our host last compacted goes with it."""
        compacted = sessions.compacted_turns(self.namespace, session_row)
        if compacted:
            sessions.mark_compacted(self.namespace, sessions.get(self.namespace, branch).row, compacted)

    def _leads_to(self, turn: Position, target_id: object) -> bool:
        """Return whether the turn is on the path to another, whose id comes unchecked from an operation."""
        target = None
        if isinstance(target_id, str) and target_id.isidentifier():
            target = turns.position_of(self.namespace, target_id)
        return turns.is_on_path(self.namespace, turn, target or START)

    @cached_property
    def _operations(self) -> dict[tuple[str, str], list[Operation]]:
        """The rewinds and changes of state, oldest first, by their kind and their session."""
        found: dict[tuple[str, str], list[Operation]] = {}
        for operation in operations.listing(self.namespace, "rewind", "state"):
            found.setdefault((operation.kind, operation.subject), []).append(operation)
        return found


def _trunk_of(info: SessionInfo) -> str:
    """Return the name of the session that this is a branch of, or its own name if it is no branch."""
    if info.forked_from and info.name.startswith(f"{info.forked_from}@"):
        return info.forked_from
    return info.name
