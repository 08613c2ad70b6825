"""The files behind what a user gave to import: files, folders, pipes, and `-` for standard input."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.machine.files import naming

PIPE_BYTES = 1_024 * MB  # Or a pipe that never ends would fill the disk.


class Input(NamedTuple):
    path: str
    shown_as: str
    stem: str  # A name for its session.
    in_folder: bool = False


@contextmanager
def inputs(paths: Sequence[str]) -> Iterator[list[Input]]:
    """Each can be read more than once: a pipe is copied to a private file for the while."""
    found: list[Input] = []
    with ExitStack() as stack:
        for path in paths:
            if os.path.isdir(path):
                found += (Input(file, file, _stem(os.path.relpath(file, path)), True) for file in _files_under(path))
            elif path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                copy, name = (
                    os.path.join(stack.enter_context(TemporaryDirectory()), "copy"),
                    "stdin" if path == "-" else path,
                )
                _copy(sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb")), copy, name)
                found.append(Input(copy, name, "stdin"))
            else:
                found.append(Input(path, path, _stem(os.path.basename(path))))
        yield found


def _copy(pipe: BinaryIO, path: str, name: str) -> None:
    with naming(path), open(path, "wb") as copy:
        while piece := pipe.read(MB):
            if copy.tell() + len(piece) > PIPE_BYTES:
                raise BadInput(
                    f"{name}: over the limit of {PIPE_BYTES // MB:,} MB for a pipe. Save it, and give the file."
                )
            copy.write(piece)


def _stem(path: str) -> str:
    """macOS and input methods put spaces into file names that do not count as printable."""
    return re.sub(r"\s", " ", os.path.splitext(path)[0].replace(os.sep, "/"))


def _files_under(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, paths)
