"""Writing a file so that it is either whole or untouched."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def replacing(path: str, errors: str = "backslashreplace") -> Iterator[TextIO]:
    """A private UTF-8 file that takes the place of `path` once the block ends well."""
    with _drafted(path) as draft:
        with open(draft, "w", encoding="utf-8", errors=errors, newline="") as file:
            yield file
        os.chmod(draft, 0o600)


def write_whole(path: os.PathLike[str], data: bytes) -> None:
    """With the permissions that any new file gets, for a folder that others read."""
    with _drafted(path) as draft, open(draft, "wb") as file:
        file.write(data)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """A failed write, as to a full disk, names no file of its own."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or path
        raise


@contextmanager
def _drafted(path: str | os.PathLike[str]) -> Iterator[str]:
    path = os.path.realpath(path)
    os.stat(os.path.dirname(path))  # So that an error names the missing folder, and not our draft.
    with naming(path), tempfile.TemporaryDirectory(dir=os.path.dirname(path), prefix=".foldmem-") as folder:
        yield (draft := os.path.join(folder, "draft"))
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        try:
            os.replace(draft, path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
