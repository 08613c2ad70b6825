"""What a reader provides when its files are read whole: stores, exports, notes and plain transcripts."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.facts import Proposal
from foldmem.core.fields import IncomingMessage
from foldmem.formats.archive import Record
from foldmem.readers.opening import Opening

LocatedRecord = tuple[str, IncomingMessage | Record]  # A record, after its file and line as an error should name them.


class RecordReader(NamedTuple):
    """A reader of files whose records all go to the namespace that they are imported into.

    `read` takes a path, the session for turns that name none, and the name by which errors refer to the file.
    """

    name: str
    claims: Callable[[Opening], bool]
    read: Callable[[str, str, str], Iterator[LocatedRecord]]
    # The paths of its files on this machine.
    history: Callable[[], Iterable[str]] | None = None
    # The endings of files that lie beside one of its own and are not to be imported.
    side_suffixes: tuple[str, ...] = ()
    # The name of a folder beside the file, which `read` reads too.
    side_folder: str | None = None
    # Whether the tool keeps one memory for a machine. Its records go to `user`, unless a namespace was named.
    is_machine_wide: bool = False

    def records(self, path: str, session: str, shown_as: str) -> Iterator[LocatedRecord]:
        """Yield a file's records. Raise BadInput if the file cannot be read."""
        try:
            yield from self.read(path, session, shown_as)
        except OSError as error:
            raise BadInput(f"{shown_as}: {error.strerror}. Give a transcript, or a folder of them.") from None


class MemoryReader(NamedTuple):
    """A reader of the facts that an agent keeps about a project. They go to that project's namespace."""

    name: str
    claims: Callable[[Opening], bool]
    read: Callable[[str], Iterator[Proposal]]
    # The folder of the project that a file is about, if it can be found.
    project_folder: Callable[[str], str | None]
    # The paths of its files on this machine.
    history: Callable[[], Iterable[str]] | None = None
    # The endings of files that lie beside one of its own and are not to be imported.
    side_suffixes: tuple[str, ...] = ()
    # The slug of that folder's path, for when `project_folder` finds nothing.
    project_slug: Callable[[str], str] | None = None
