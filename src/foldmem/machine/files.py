"""Writing a file so that it is either whole or untouched."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def replacing(path: str, errors: str = "backslashreplace") -> Iterator[TextIO]:
    """A private UTF-8 file that takes the place of `path` once the block ends well."""
    path = os.path.realpath(path)
    os.stat(os.path.dirname(path))  # So that an error names the missing folder, and not our draft.
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path), prefix=".foldmem-") as folder:
        draft = os.path.join(folder, "draft")
        with open(draft, "w", encoding="utf-8", errors=errors, newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.chmod(draft, 0o600)
        os.replace(draft, path)
