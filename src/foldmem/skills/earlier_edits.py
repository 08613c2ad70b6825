"""Which files an agent had written before any point in an episode, without reading the episode again for each."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.activity import edits
from foldmem.activity.calls import Action
from foldmem.activity.paths import file_name


class EditHistory:
    """Where, among some actions, each file was written whole. Every position is an index into `done`."""

    def __init__(self, done: Sequence[Action]) -> None:
        self.done = done
        self.first_edit = len(done)
        self.writes_by_path: dict[str, list[int]] = defaultdict(list)
        self.first_write_by_name: dict[str, int] = {}
        for index, action in enumerate(done):
            if action.edited:
                self.first_edit = min(self.first_edit, index)
                for path in edits.whole_files(action):
                    self.writes_by_path[path].append(index)
                    self.first_write_by_name.setdefault(file_name(path), index)


class EarlierEdits(NamedTuple):
    """The edits that came before the action at position `end`."""

    history: EditHistory
    end: int

    @property
    def has_edits(self) -> bool:
        """Whether there were any."""
        return self.history.first_edit < self.end

    def wrote_script(self, name: str) -> bool:
        """Say whether the agent had written a whole file of this name, in any folder."""
        return self.history.first_write_by_name.get(name, self.end) < self.end

    def writer_of(self, path: str) -> Action | None:
        """Return the action that had last written this file whole, if any had."""
        writes = self.history.writes_by_path.get(path, [])
        count = bisect_left(writes, self.end)
        return self.history.done[writes[count - 1]] if count else None
