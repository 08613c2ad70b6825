"""The earlier sessions that a briefing chooses among, and the files that they changed."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from foldmem.briefing.withheld import Withheld
from foldmem.machine.repository import Project, current_project, work_tree
from foldmem.store import work_history
from foldmem.store.open_namespace import OpenNamespace


class History:
    """A namespace's sessions, as the one named `reader` sees them. Make and use it inside a read.

    What a sub-agent did counts as the work of the session that started it.
    """

    def __init__(self, namespace: OpenNamespace, reader: str | None, muted: Collection[str]) -> None:
        self.namespace = namespace
        self.withheld = Withheld(namespace, muted)
        self.branch = _current_branch(namespace)
        self.all_sessions = work_history.past_sessions(namespace)  # The last active comes first.
        rows_by_name = {session.name: session.row for session in self.all_sessions}
        self.reader_row = rows_by_name.get(reader or "")
        self.earlier = [each for each in self.all_sessions if each.name != reader and not each.parent]
        self.owners = {}  # For each session's row id, that of the session whose work it is.
        for session in self.all_sessions:
            self.owners[session.row] = rows_by_name.get(session.parent or "", session.row)

    def changes(self, session_rows: Collection[int]) -> dict[int, set[str]]:
        """Return the files that each of these sessions changed. One that changed none is left out."""
        with_helpers = [row for row, owner in self.owners.items() if owner in session_rows]
        found = defaultdict(set)
        for edit in work_history.edits(self.namespace, with_helpers):
            if edit.turn_id not in self.withheld.ids and not edit.path.startswith(".git/"):
                found[self.owners[edit.session_row]].add(edit.path)
        return dict(found)

    @cached_property
    def roots(self) -> list[str]:
        """The top folder of each known copy of the repository, and of this one."""
        from foldmem.worklog.paths import roots_of

        return roots_of(self.namespace, None if self.namespace.is_confined else os.getcwd())

    def still_there(self, paths: Sequence[str]) -> list[str]:
        """Return the paths without those of files that are gone. If most are missing, this is another repository."""
        tree = None if self.namespace.is_confined else work_tree(os.getcwd())
        if not tree:
            return list(paths)
        present = [path for path in paths if os.path.exists(os.path.join(tree, path))]
        return present if 2 * len(present) >= len(paths) else list(paths)


def _current_branch(namespace: OpenNamespace) -> str | None:
    """Return the git branch that is checked out. A namespace that was chosen by name has no repository of its own."""
    if isinstance(namespace.owner, Project):
        return namespace.owner.branch
    return None if namespace.is_confined else current_project().branch
