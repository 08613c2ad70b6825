"""Printing a command's reply, as JSON or as pages of text, and the formats that commands share."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TextIO

from foldmem.core.limits import PAGE_BYTES
from foldmem.core.progress import Progress
from foldmem.core.text import counted, utf8_size
from foldmem.display.pages import CONTENT_BYTES, Part, page

_CONTROL_CHARACTER = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # Any but a tab and a line feed.


class Reply(NamedTuple):
    """What a command returns: `data` is printed under --json, and `text` otherwise."""

    data: object
    text: str | Sequence[Part]


def write(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """Print the text at once, by default to standard output. On a terminal, escape its control characters."""
    stream = stream or sys.stdout
    if stream.isatty():
        text = escape_controls(text)
    stream.write(text + end)
    stream.flush()


def warn(message: object) -> None:
    """Print a warning or an error to standard error, after the program's name."""
    write(f"foldmem: {message}", sys.stderr)


def escape_controls(text: str) -> str:
    """Return the text with its control characters spelled out, so that stored text cannot drive a terminal."""
    text = text.replace("\r\n", "\n")
    return re.sub(_CONTROL_CHARACTER, lambda found: f"\\u{ord(found[0]):04x}", text)


def as_json(data: object) -> str:
    """Return any of the library's values as one line of JSON."""
    from foldmem.display.json import jsonable

    return json.dumps(jsonable(data), ensure_ascii=False)


def table(rows: Sequence[Sequence[object]], header: Sequence[str] = ()) -> list[str]:
    """Return a line for the header, if there is one, and for each row, with the columns aligned."""
    if header:
        rows = [header, *rows]
    widths = []
    for column in zip(*rows, strict=True):
        widths.append(max(len(str(cell)) for cell in column))
    lines = []
    for row in rows:
        cells = [str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines


def each_counted(counts: Mapping[str, int]) -> list[str]:
    """Return a phrase such as "3 notes" for each noun and its count."""
    return [counted(count, noun) for noun, count in counts.items()]


def byte_size(count: int) -> str:
    """Return a number of bytes in megabytes, or in kilobytes if it is under a tenth of a megabyte."""
    if count < 100_000:
        return f"{count / 1e3:.0f} kB"
    return f"{count / 1e6:,.1f} MB"


@contextmanager
def progress_bar(title: str) -> Iterator[Progress | None]:
    """Show a progress bar on standard error, and yield the callback that moves it. Without a terminal, yield None."""
    if not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def page_of(reply: Reply, number: int, command_line: list[str]) -> str:
    """Return one page of the reply's text. If more follow, it ends with the command line that prints the next."""
    words = _without_page_flag(command_line)
    footer_bytes = 2 * utf8_size(" ".join(words))  # Doubled, because quoting for the shell makes it longer.
    max_bytes = max(CONTENT_BYTES - footer_bytes, PAGE_BYTES // 4)
    parts = [reply.text] if isinstance(reply.text, str) else reply.text
    return page(parts, number, lambda next_number: _with_page_flag(words, next_number), max_bytes)


def _without_page_flag(words: list[str]) -> list[str]:
    kept = []
    previous = ""
    for word in words:
        if previous != "--page" and not word.startswith("--page"):
            kept.append(word)
        previous = word
    return kept


def _with_page_flag(words: list[str], number: int) -> str:
    import shlex

    end_of_flags = words.index("--") if "--" in words else len(words)
    return shlex.join([*words[:end_of_flags], "--page", str(number), *words[end_of_flags:]])
