"""Finding the files behind what a user gave to import: files, folders, pipes, and `-` for standard input."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.machine.files import errors_naming

PIPE_BYTES = 1_024 * MB  # Without a limit, a pipe that never ends would fill the disk.


class Input(NamedTuple):
    """One file to import."""

    path: str
    shown_as: str  # What messages call it.
    default_session: str  # The name of the session for its turns that name none.
    in_folder: bool = False  # Whether it was found in a folder, and not named itself.


@contextmanager
def inputs(paths: Sequence[str]) -> Iterator[list[Input]]:
    """Give the files that these paths stand for. Each can be read twice, since a pipe is copied to a temporary file."""
    found: list[Input] = []
    with ExitStack() as cleanup:
        for path in paths:
            if os.path.isdir(path):
                found += _inputs_under(path)
            elif path == "-":
                found.append(_copy_pipe(sys.stdin.buffer, "stdin", cleanup))
            elif os.path.exists(path) and not os.path.isfile(path):
                with open(path, "rb") as pipe:
                    found.append(_copy_pipe(pipe, path, cleanup))
            else:
                found.append(file_input(path))
        yield found


def file_input(path: str) -> Input:
    """Return the input for a file that stands by itself."""
    return Input(path, path, _session_name(os.path.basename(path)))


def _inputs_under(folder: str) -> Iterator[Input]:
    """Yield the regular files in a folder and its subfolders, by name. Hidden files and folders are left out."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            path = os.path.join(parent, name)
            if not name.startswith(".") and os.path.isfile(path):
                yield Input(path, path, _session_name(os.path.relpath(path, folder)), in_folder=True)


def _copy_pipe(pipe: BinaryIO, shown_as: str, cleanup: ExitStack) -> Input:
    """Copy a pipe to a private file, which is deleted when `cleanup` closes."""
    path = os.path.join(cleanup.enter_context(TemporaryDirectory()), "copy")
    with errors_naming(path), open(path, "wb") as copy:
        while piece := pipe.read(MB):
            if copy.tell() + len(piece) > PIPE_BYTES:
                raise BadInput(
                    f"{shown_as}: over the limit of {PIPE_BYTES // MB:,} MB for a pipe. Save it, and give the file."
                )
            copy.write(piece)
    return Input(path, shown_as, "stdin")


def _session_name(path: str) -> str:
    """Return a relative path without its extension, as the name of a session."""
    name = os.path.splitext(path)[0].replace(os.sep, "/")
    return re.sub(r"\s", " ", name)  # macOS and input methods put spaces in file names that do not count as printable.
