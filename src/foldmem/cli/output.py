"""Printing: as JSON, or as text in pages that a host will not cut."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TextIO

from foldmem.core import progress
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.text import size
from foldmem.display import pages

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


class Reply(NamedTuple):
    data: object  # For --json.
    text: str | Sequence[pages.Part]


def write(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    stream = stream or sys.stdout
    stream.write((harmless(text) if stream.isatty() else text) + end)
    stream.flush()


def harmless(text: str) -> str:
    """Control characters spelled out, so that stored text cannot drive a terminal."""
    return re.sub(_CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def as_json(data: object) -> str:
    from foldmem.display.json import plain

    return json.dumps(plain(data), ensure_ascii=False)


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows]


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.0f} kB"


@contextmanager
def progress_bar(title: str) -> Iterator[progress.Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def page(reply: Reply, number: int, words: list[str]) -> str:
    """One page of the reply. `words` is the command line, from which the next page's is made."""
    words = [word for before, word in zip(["", *words], words, strict=False) if "--page" not in (before, word[:6])]
    room = max(PAGE_BYTES - 100 - 2 * size(" ".join(words)), PAGE_BYTES // 4)
    parts = [reply.text] if isinstance(reply.text, str) else reply.text
    return pages.page(parts, number, lambda following: _with_page(words, following), room)


def _with_page(words: list[str], number: int) -> str:
    from shlex import join

    end = words.index("--") if "--" in words else len(words)
    return join([*words[:end], "--page", str(number), *words[end:]])
