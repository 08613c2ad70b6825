"""Printing: as JSON, or as text in pages that a host will not cut."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple, TextIO

from foldmem.core.errors import NotFound
from foldmem.core.frames import frame, origin
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.text import counted, head, size
from foldmem.core.times import iso
from foldmem.core.turns import Turn
from foldmem.formats.plain import write_turn
from foldmem.formats.readable import as_text

FRAME_ROOM = 700
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


class Framed(NamedTuple):
    """Stored text. If it runs over a page, each piece gets a frame of its own."""

    label: str
    text: str

    @classmethod
    def around(cls, framed_text: str) -> "list[str | Framed]":
        """Text that has its frame: as it is if it fits a page, and otherwise ready to be framed page by page."""
        if size(framed_text) < PAGE_BYTES // 2:
            return [framed_text] if framed_text else []
        opening, _, rest = framed_text.partition("\n")
        return [cls(opening.partition(" ")[2].removesuffix(">"), rest.rpartition("\n")[0])]


class Reply(NamedTuple):
    data: object  # For --json.
    text: str | Sequence[str | Framed]


def framed(turn: Turn) -> Framed:
    return Framed(origin(turn), as_text(turn.message))


def write(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    stream = stream or sys.stdout
    stream.write((harmless(text) if stream.isatty() else text) + end)
    stream.flush()


def harmless(text: str) -> str:
    """Control characters spelled out, so that stored text cannot drive a terminal."""
    return re.sub(_CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def as_json(data: object) -> str:
    return json.dumps(_plain(data), ensure_ascii=False)


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows]


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.0f} kB"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def page(reply: Reply, number: int, words: list[str]) -> str:
    """One page of the reply. `words` is the command line, from which the next page's is made."""
    words = [word for before, word in zip(["", *words], words, strict=False) if "--page" not in (before, word[:6])]
    room = max(PAGE_BYTES - 100 - 2 * size(" ".join(words)), PAGE_BYTES // 4)
    pages: list[list[str]] = [[]]
    free = room
    for piece in _pieces([reply.text] if isinstance(reply.text, str) else reply.text, room):
        if _printed(piece) > free and pages[-1]:
            pages.append([])
            free = room
        pages[-1].append(piece)
        free -= _printed(piece)
    if number > len(pages):
        raise NotFound(f"there is no page {number}: this output has {counted(len(pages), 'page')}.")
    if number < len(pages):
        pages[number - 1].append(f"Page {number} of {len(pages)}. Next: {_with_page(words, number + 1)}")
    return "\n".join(pages[number - 1])


def _printed(text: str) -> int:
    return len(text.encode(errors="backslashreplace")) + 1


def _pieces(parts: Sequence[str | Framed], room: int) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield from _cut(part, room)
        elif len(pieces := _cut(part.text, room - FRAME_ROOM)) == 1:
            yield frame(*part)
        else:
            yield from (frame(f"{part.label}, part {n} of {len(pieces)}", text) for n, text in enumerate(pieces, 1))


def _cut(text: str, room: int) -> list[str]:
    """Pieces that join up to the text, ending with a line where they can."""
    pieces: list[str] = []
    start = 0
    while start < len(text) or not pieces:
        piece = head(text[start : start + room], room - 1)
        if _printed(piece) > room:  # A lone surrogate prints as six bytes.
            piece = head(piece, room // 2 - 1)
        if start + len(piece) < len(text):
            piece = piece[: piece.rfind("\n", len(piece) // 2) + 1] or piece
        pieces.append(piece)
        start += len(piece)
    return pieces


def _with_page(words: list[str], number: int) -> str:
    from shlex import join

    end = words.index("--") if "--" in words else len(words)
    return join([*words[:end], "--page", str(number), *words[end:]])


def _plain(value: object) -> object:
    if isinstance(value, Turn):
        return write_turn(value) | {"number": value.number}
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
