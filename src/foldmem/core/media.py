"""Measuring an attachment from its bytes: a PDF's pages, an image's pixels, and the tokens that follow from them."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from foldmem.core.limits import MB
from foldmem.core.turns import Attachment

TOKENS_PER_PAGE = 2_500  # A provider gives its model both the text of a page and a picture of it.
PIXELS_PER_TOKEN = 750
LARGE_IMAGE_SIDE = 2_000  # Anthropic accepts few images in a request that has a longer side than this.

_PAGE = re.compile(rb"/Type\s*/Page(?![A-Za-z])")
_OBJECT_STREAM = re.compile(rb"/ObjStm.{0,500}?stream\r?\n", re.DOTALL)
_MAX_INFLATED_BYTES = 32 * MB  # Of all of a file's object streams. A small file can inflate to gigabytes.
_BYTES_PER_UNREAD_PAGE = 50_000  # For a PDF whose pages cannot be found, as when it is encrypted.

_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def tokens_of(attachment: Attachment, count_text: Callable[[str], float], max_image_tokens: int) -> float:
    """Return about how many tokens an attachment takes. One that cannot be measured counts as the largest image."""
    data = attachment.data
    if attachment.media_type == "application/pdf" or data.startswith(b"%PDF-"):
        return TOKENS_PER_PAGE * pdf_pages(data)
    if attachment.media_type.startswith("text/") or attachment.media_type.endswith(("json", "xml")):
        return count_text(data.decode(errors="replace"))
    size = image_size(data)
    if size is None:
        return max_image_tokens
    width, height = size
    return min(width * height / PIXELS_PER_TOKEN, max_image_tokens)  # A provider scales a larger one down.


def is_large_image(attachment: Attachment) -> bool:
    """Say whether this is an image with a side of more than LARGE_IMAGE_SIDE pixels."""
    size = image_size(attachment.data)
    return size is not None and max(size) > LARGE_IMAGE_SIDE


@lru_cache(maxsize=4)  # Planning one fold measures a turn many times.
def pdf_pages(data: bytes) -> int:
    """Return the number of pages in a PDF, which is at least 1. Those that an edit has replaced count too."""
    pages = len(_PAGE.findall(data))
    for objects in _object_streams(data):
        pages += len(_PAGE.findall(objects))
    return pages or 1 + len(data) // _BYTES_PER_UNREAD_PAGE


def _object_streams(data: bytes) -> Iterator[bytes]:
    """Yield the content of each compressed stream of objects, where most PDFs keep their pages."""
    room = _MAX_INFLATED_BYTES
    position = 0
    while room > 0 and (start := _OBJECT_STREAM.search(data, position)):
        position = data.find(b"endstream", start.end())
        if position < 0:
            return
        with suppress(zlib.error):
            objects = zlib.decompressobj().decompress(data[start.end() : position], room)
            room -= len(objects)
            yield objects


def image_size(data: bytes) -> tuple[int, int] | None:
    """Return the width and height of a PNG, GIF or JPEG image, or None for anything else."""
    with suppress(struct.error):  # The file ends too soon.
        if data.startswith(b"\x89PNG"):
            return struct.unpack_from(">II", data, 16)
        if data.startswith(b"GIF8"):
            return struct.unpack_from("<HH", data, 6)
        if data.startswith(b"\xff\xd8"):
            return _jpeg_size(data)
    return None


def _jpeg_size(data: bytes) -> tuple[int, int] | None:
    """Step from segment to segment until the one that starts the frame, which has the size."""
    position = 2
    while data.startswith(b"\xff", position):
        marker, length = struct.unpack_from(">BH", data, position + 1)
        if marker in _JPEG_FRAME_MARKERS:
            height, width = struct.unpack_from(">HH", data, position + 5)
            return width, height
        position += 2 + length
    return None
