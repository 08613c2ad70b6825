"""Notes, and the tree of summaries over them."""

from typing import TYPE_CHECKING

from foldmem.api.base import Opened
from foldmem.core.models import Model

if TYPE_CHECKING:
    from foldmem.core.notes import Line, Merge, Note, SavedNote, Summary


class Notes(Opened):
    def note(self, text: str) -> "SavedNote":
        """Append one line. If the result has a `merge`, give that block's summary to `nap`."""
        from foldmem.notes.write import note

        return note(self._namespace, text)

    def wake(self, lines: int | None = None, *, count: int | None = None) -> "list[Line]":
        """Every note, or each of the first `count`, exactly once: recent ones whole and older ones in blocks."""
        from foldmem.notes.tree import wake

        with self._namespace.read():
            return wake(self._namespace, self._namespace.settings.wake_lines if lines is None else lines, count)

    def user_notes(self) -> int:
        """How many notes the namespace `user` has, if this is another. `wake` and `recall` do not read them."""
        from foldmem.facts.queries import with_user
        from foldmem.store import notes

        with self._namespace.read():
            return sum(map(notes.count, with_user(self._namespace)[1:]))

    def zoom(self, block: str) -> "list[Line]":
        """The halves of a block such as "16-31"."""
        from foldmem.notes.tree import zoom

        with self._namespace.read():
            return zoom(self._namespace, block)

    def nap(self, block: str | None = None, text: str = "") -> "Merge | None":
        """Keep a block's summary, if one is given. Returns the oldest block that still wants one."""
        from foldmem.notes import write

        if block is not None:
            write.summarise(self._namespace, block, text)
        with self._namespace.read():
            return write.pending(self._namespace)

    def nap_with(self, model: Model, limit: int = 100) -> "list[Summary]":
        """Have a model write up to `limit` of the missing summaries."""
        from foldmem.notes.write import summarise_with

        return summarise_with(self._namespace, model, limit)

    def forget(self, block: str) -> int:
        """Drop a block's summary and those built on it, never a note. Returns how many."""
        from foldmem.notes.write import forget

        return forget(self._namespace, block)

    def recall(self, pattern: str, limit: int = 50) -> "list[Note]":
        """The newest notes that match a regular expression in any letter case, oldest first."""
        from foldmem.notes.grep import recall

        with self._namespace.read():
            return recall(self._namespace, pattern, limit)
