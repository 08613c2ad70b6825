"""The methods of `Memory` for notes, and for the tree of summaries over them."""

from typing import TYPE_CHECKING

from foldmem.api.base import MemoryBase
from foldmem.core.models import Model

if TYPE_CHECKING:
    from foldmem.core.notes import Merge, Note, NoteLine, SavedNote, Summary


class NoteMethods(MemoryBase):
    """Dated lines that are appended and never edited. Older ones are read through summaries of their blocks."""

    def note(self, text: str) -> "SavedNote":
        """Append one line. If the result has a `merge`, that block is due for a summary, which you give to `nap`."""
        from foldmem.notes.write import note

        return note(self._namespace, text)

    def wake(self, lines: int | None = None, *, count: int | None = None) -> "list[NoteLine]":
        """Return at most `lines` lines that cover every note once: recent notes whole, and older ones in blocks.

        With `count`, cover only the first so many notes, which keeps pages steady while more are written.
        """
        from foldmem.notes.tree import wake

        if lines is None:
            lines = self._namespace.settings.wake_lines
        with self._namespace.read():
            return wake(self._namespace, lines, count)

    def user_notes(self) -> int:
        """Return how many notes the namespace `user` has, or 0 if this is it. `wake` and `recall` do not read them."""
        from foldmem.facts.queries import with_user
        from foldmem.store import notes

        with self._namespace.read():
            _, *user = with_user(self._namespace)
            return sum(map(notes.count, user))

    def zoom(self, block: str) -> "list[NoteLine]":
        """Return the two halves of a block of notes, such as "16-31"."""
        from foldmem.notes.tree import zoom

        with self._namespace.read():
            return zoom(self._namespace, block)

    def nap(self, block: str | None = None, text: str = "") -> "Merge | None":
        """Save `text` as the summary of `block`, if one is given. Return the oldest block that still lacks one."""
        from foldmem.notes import write

        if block is not None:
            write.summarise(self._namespace, block, text)
        with self._namespace.read():
            return write.next_merge(self._namespace)

    def nap_with(self, model: Model, limit: int = 100) -> "list[Summary]":
        """Have a model write up to `limit` of the missing summaries, and return them."""
        from foldmem.notes.write import summarise_with

        return summarise_with(self._namespace, model, limit)

    def forget(self, block: str, *, dry_run: bool = False) -> int:
        """Drop a block's summary and those that were built on it, and return how many. No note is dropped."""
        from foldmem.notes.write import forget

        return forget(self._namespace, block, dry_run)

    def recall(self, pattern: str, limit: int = 50) -> "list[Note]":
        """Return the newest `limit` notes that match a regular expression in any letter case, oldest first."""
        from foldmem.notes.grep import recall

        with self._namespace.read():
            return recall(self._namespace, pattern, limit)
