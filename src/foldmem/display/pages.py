"""Splitting long output into pages, because agents' hosts cut off a command's or a tool's output when it is long."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from foldmem.core.errors import NotFound
from foldmem.core.frames import frame
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.text import counted, truncate_to_bytes, utf8_size
from foldmem.core.times import format_minute
from foldmem.core.turns import Turn
from foldmem.machine import settings
from foldmem.messages.text import as_text

if TYPE_CHECKING:
    from typing import Protocol

    class Dated(Protocol):
        """Any record with an id and a time."""

        @property
        def id(self) -> str:
            """The record's id."""

        @property
        def at(self) -> datetime:
            """When the record was made."""


CONTENT_BYTES = PAGE_BYTES - 100  # The rest of a page is for the line that says how to get the next.
_FRAME_BYTES = 700  # For a frame's two tags and its label.

# The limits of a page that a tool returns into a window of ours.
_MIN_TOOL_PAGE_BYTES = 2_000
_MAX_TOOL_PAGE_BYTES = 19_000
_TOOL_PAGE_MARGIN_BYTES = 200


class Framed(NamedTuple):
    """Stored text, to be printed between tags that mark it as data. If it spans pages, each piece gets its own tags."""

    label: str
    text: str
    at: datetime | None = None  # It follows the label, in the user's time zone,
    details: str = ""  # and these follow it.


Part = str | Framed


def framed_record(record: "Dated", text: str, details: str = "") -> Framed:
    """Return the text, labelled with the record's id and time, and then any details."""
    return Framed(record.id, text, record.at, details)


def framed_turn(turn: Turn) -> Framed:
    """Return the turn's text, labelled with where it came from."""
    text = as_text(turn.message)
    if not turn.session:  # It is a note, a fact or code, in the shape of a turn.
        return framed_record(turn, text)
    return framed_record(turn, text, f"{turn.speaker or turn.role} in {turn.session}")


def reframed(framed_text: str) -> list[Part]:
    """Return the parts for text that has a frame already. Long text loses it, so that each page can have its own."""
    if not framed_text:
        return []
    if utf8_size(framed_text) < PAGE_BYTES // 2:
        return [framed_text]
    opening_tag, _, rest = framed_text.partition("\n")
    label = opening_tag.partition(" ")[2].removesuffix(">")
    text, _, _closing_tag = rest.rpartition("\n")
    return [Framed(label, text)]


def page(parts: Sequence[Part], number: int, how_to_get: Callable[[int], str], max_bytes: int = CONTENT_BYTES) -> str:
    """Return one page of the parts, counting from 1. Raise NotFound if there is no such page.

    Every page but the last ends with a line from `how_to_get`, which is given the number of the next page.
    """
    pages = _fill_pages(_pieces(_with_full_labels(parts), max_bytes), max_bytes)
    if not 1 <= number <= len(pages):
        raise NotFound(f"there is no page {number}: this output has {counted(len(pages), 'page')}.")
    lines = pages[number - 1]
    if number < len(pages):
        lines.append(f"Page {number} of {len(pages)}. Next: {how_to_get(number + 1)}")
    return "\n".join(lines)


def size_for_window(clip_chars: int, budget: int | None) -> int:
    """Return a page size just under the length at which a window would clip the page."""
    limit = min(clip_chars, _MAX_TOOL_PAGE_BYTES)
    if budget:
        limit = min(limit, budget)  # A token is about 4 bytes, so this fills a quarter of the window.
    return max(_MIN_TOOL_PAGE_BYTES, limit - _TOOL_PAGE_MARGIN_BYTES)


def _with_full_labels(parts: Sequence[Part]) -> Iterator[Part]:
    """Yield the parts, with each one's time and details written into its label."""
    zone = None
    for part in parts:
        if isinstance(part, str) or part.at is None:
            yield part
            continue
        zone = zone or settings.load().zone  # Not sooner: the commands that repair bad settings print pages too.
        label = f"{part.label} {format_minute(part.at, zone)} {part.details}"
        yield Framed(label.rstrip(), part.text)


def _fill_pages(pieces: Iterable[str], max_bytes: int) -> list[list[str]]:
    """Group the pieces into pages, in order. There is always at least one page."""
    pages: list[list[str]] = [[]]
    free_bytes = max_bytes
    for piece in pieces:
        needed = _printed_size(piece)
        if needed > free_bytes and pages[-1]:
            pages.append([])
            free_bytes = max_bytes
        pages[-1].append(piece)
        free_bytes -= needed
    return pages


def _pieces(parts: Iterable[Part], max_bytes: int) -> Iterator[str]:
    """Yield the parts as text, in pieces that each fit a page."""
    for part in parts:
        if isinstance(part, str):
            yield from _split(part, max_bytes)
            continue
        pieces = _split(part.text, max_bytes - _FRAME_BYTES)
        if len(pieces) == 1:
            yield frame(part.label, part.text)
            continue
        for number, piece in enumerate(pieces, start=1):
            yield frame(f"{part.label}, part {number} of {len(pieces)}", piece)


def _split(text: str, max_bytes: int) -> list[str]:
    """Return pieces that join up to the text, each within `max_bytes` as printed, and ending at a line if it can."""
    if not text:
        return [""]
    pieces = []
    start = 0
    while start < len(text):
        piece = truncate_to_bytes(text[start : start + max_bytes], max_bytes - 1)
        if _printed_size(piece) > max_bytes:  # A lone surrogate was counted as three bytes, but prints as six.
            piece = truncate_to_bytes(piece, max_bytes // 2 - 1)
        is_last = start + len(piece) == len(text)
        if not is_last:
            piece = _up_to_last_line_break(piece)
        pieces.append(piece)
        start += len(piece)
    return pieces


def _up_to_last_line_break(text: str) -> str:
    """Cut the text after its last line break, unless that would lose more than half of it."""
    line_break = text.rfind("\n", len(text) // 2)
    if line_break == -1:
        return text
    return text[: line_break + 1]


def _printed_size(text: str) -> int:
    """Return the bytes that the text takes when it is printed, with the line break after it."""
    return len(text.encode(errors="backslashreplace")) + 1
