"""Opening a transcript, or a request, that its host has compressed with Zstandard."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from tempfile import TemporaryFile
from typing import BinaryIO

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB, RECORD_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_BYTES = 4_096 * MB  # Without a limit, a small file could fill the disk.


@contextmanager
def unpacked(path: str) -> Iterator[BinaryIO]:
    """Give the content in a temporary file. Of a damaged one, give what can be read, and raise BadInput afterwards."""
    damage = None
    with zstd.open(path) as packed, TemporaryFile() as copy:
        try:
            while piece := packed.read1():
                if copy.tell() > MAX_BYTES:
                    raise BadInput(f"{path}: over the limit of {MAX_BYTES // MB:,} MB once unpacked. Unpack it first.")
                copy.write(piece)
        except (EOFError, zstd.ZstdError) as error:
            damage = error
        yield copy
    if damage:
        raise BadInput(f"{path}: the rest of this compressed file cannot be read ({damage}).")


def unpack(data: bytes) -> bytes:
    """Return the content of one frame, up to the limit on a record. A damaged frame gives nothing."""
    try:
        return zstd.ZstdDecompressor().decompress(data, RECORD_BYTES)
    except zstd.ZstdError:
        return b""


def unpack_frames(data: bytes, max_bytes: int) -> bytes:
    """Return the content of all the frames, up to `max_bytes`. A damaged frame raises the library's error."""
    with zstd.open(BytesIO(data)) as packed:
        return packed.read(max_bytes)
