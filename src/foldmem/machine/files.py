"""Writing files atomically: after a crash or an error, a file is either complete or untouched."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def replacing(path: str, errors: str = "backslashreplace") -> Iterator[TextIO]:
    """Yield a UTF-8 file that only its owner can read. It replaces `path` if the block raises nothing."""
    with _draft_of(path) as draft:
        with open(draft, "w", encoding="utf-8", errors=errors, newline="") as file:
            yield file
        os.chmod(draft, 0o600)


def write_whole(path: os.PathLike[str], data: bytes) -> None:
    """Write a file atomically, with the permissions of any new file, so that others who share its folder can read."""
    with _draft_of(path) as draft, open(draft, "wb") as file:
        file.write(data)


@contextmanager
def errors_naming(path: str) -> Iterator[None]:
    """Add this path to any OSError from the block that names no file, such as that of a write to a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or path
        raise


@contextmanager
def _draft_of(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yield a temporary path to write to. Afterwards, flush that file to disk and move it to `path`."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    os.stat(folder)  # If the folder is missing, the error names it and not our draft.
    with errors_naming(target), tempfile.TemporaryDirectory(dir=folder, prefix=".foldmem-") as draft_folder:
        draft = os.path.join(draft_folder, "draft")
        yield draft
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        try:
            os.replace(draft, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, target) from None
