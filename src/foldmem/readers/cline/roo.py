"""The reader of Roo Code's tasks."""

from collections.abc import Iterator

from foldmem.readers import places
from foldmem.readers.cline import tasks
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, whole_reader


def claims(opening: Opening) -> bool:
    """Return whether the file is a task of Roo Code's."""
    return opening.is_array and tasks.is_task(opening.path) and tasks.is_roos(opening.path)


def parse(path: str, _session: str | None, _ended: bool) -> Iterator[Chat]:
    """Yield the task."""
    yield tasks.parse("roo", path)


def history() -> list[str]:
    """Return the path of each task."""
    return places.editors_files(f"globalStorage/rooveterinaryinc.roo-cline/tasks/*/{tasks.FILE_NAME}")


READER = whole_reader("roo", claims, parse, history)
