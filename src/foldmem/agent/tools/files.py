"""File tools. They stay in the workspace, wherever a link points."""

import os
import time
from itertools import islice, product
from pathlib import Path

import regex
from pathspec import GitIgnoreSpec

from foldmem.agent.tools import Tool, from_function
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.machine import settings
from foldmem.machine.files import replacing
from foldmem.recall.code.walk import files_under
from foldmem.recall.patterns import compiled

MOST_BYTES = 16 * MB
MOST_RESULTS = 500
GREP_SECONDS = 20
# What the model is shown in place of text, and why it must not write that back.
STAND_INS = {
    r"\[redacted:": "[redacted:…] stands for a secret that you were not shown.",
    r"\[… [\d,]+ characters folded: turn_": "[… characters folded …] stands for text that you were not shown.",
}


def file_tools(workspace: Path) -> list[Tool]:
    def inside(path: str) -> Path:
        found = (workspace / path).resolve()
        if not found.is_relative_to(workspace):
            raise BadInput(f"{path} is outside the workspace.")
        if found.is_relative_to(os.path.realpath(settings.home())):
            raise BadInput(f"{path} is in foldmem's own home, which holds the permissions.")
        return found

    def text_of(path: Path) -> str:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise BadInput(f"{path.name} is not a file, or is over {MOST_BYTES // MB} MB.")
        return path.read_bytes().decode(errors="surrogateescape")

    def listed(path: str, pattern: str) -> list[Path]:
        """The pattern may start from the workspace or from `path`."""
        wanted = GitIgnoreSpec.from_lines(_choices(pattern.removeprefix(f"{workspace}{os.sep}").removeprefix("./")))
        start, home = inside(path), Path(settings.home()).resolve()
        found = (file for file in files_under(workspace, start) if not file.is_relative_to(home))
        return [f for f in found if any(wanted.match_file(f.relative_to(top).as_posix()) for top in {workspace, start})]

    def read_file(path: str, offset: int = 1, limit: int = 2_000) -> str:
        """Read a text file: `limit` lines from line `offset`."""
        if "\0" in (text := text_of(inside(path))):
            raise BadInput(f"{path} is not text.")
        lines, start = regex.findall(r"[^\n]*\n|[^\n]+", text), max(offset, 1) - 1
        left = len(lines) - start - limit
        return "".join(lines[start : start + limit]) + f"[{left:,} more lines]" * (left > 0)

    def write_file(path: str, content: str) -> str:
        """Create or replace a file."""
        target = inside(path)
        for mark, meaning in STAND_INS.items():
            marks = len(regex.findall(mark, content))
            if marks and marks > len(regex.findall(mark, text_of(target) if target.is_file() else "")):
                raise BadInput(f"{meaning} Use edit_file on other lines.")
        if target.is_file() and not target.stat().st_mode & 0o222:  # Replacing it would need no permission.
            raise BadInput(f"{path} is read-only.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
        mode = target.stat().st_mode
        with replacing(str(target), errors="surrogateescape") as file:
            file.write(content)
        target.chmod(mode)
        return f"Wrote {path}."

    def edit_file(path: str, old: str, new: str) -> str:
        """Replace text that occurs exactly once in a file."""
        text = text_of(inside(path))
        sought = r"(?:\r\n|(?<!\r)\n)".join(map(regex.escape, regex.split(r"\r?\n", old)))
        found = list(regex.finditer(sought, text, overlapped=True)) if old else []
        if len(found) != 1:
            raise BadInput(f"`old` occurs {len(found)} times in {path}. Give enough of it to occur once.")
        start, stop = found[0].span()
        ending = regex.search(r"\r?\n", text, pos=start) or regex.search(r"\r?\n", text)
        new = new.replace("\n", ending[0]) if ending and "\r" not in old + new else new
        return write_file(path, text[:start] + new + text[stop:])

    def glob(pattern: str) -> str:
        """List files by a pattern such as src/**/*.py, less lock files, secrets and what git ignores."""
        return _bounded([file.relative_to(workspace).as_posix() for file in listed(".", pattern)])

    def grep(pattern: str, path: str = ".", glob: str = "*") -> str:
        """Find lines by a regular expression."""
        search, deadline = compiled(pattern, ignore_case=False).search, time.monotonic() + GREP_SECONDS
        files = listed(path, glob)
        large = [file for file in files if file.stat().st_size > MOST_BYTES]
        texts = ((file, text_of(file).removeprefix("\ufeff")) for file in files if file not in large)
        found = (
            f"{file.relative_to(workspace).as_posix()}:{number}: {line[:300]}"
            for file, text in texts
            if "\0" not in text
            for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1)
            if search(line, timeout=max(deadline - time.monotonic(), 1e-6))
        )
        unread = (f"[{file.relative_to(workspace).as_posix()} is too large to search]" for file in large[:10])
        return "\n".join([_bounded(list(islice(found, MOST_RESULTS + 1))), *unread])

    writers = [from_function(each, is_risky=True) for each in (write_file, edit_file)]
    return [from_function(read_file), from_function(glob), from_function(grep), *writers]


def _choices(pattern: str) -> list[str]:
    """As a shell expands *.{py,ts}."""
    parts = regex.split(r"\{([^{}]*,[^{}]*)\}", pattern)
    options = (part.split(",") if index % 2 else [part] for index, part in enumerate(parts))
    return list(map("".join, islice(product(*options), MOST_RESULTS)))


def _bounded(lines: list[str]) -> str:
    return "\n".join(lines[:MOST_RESULTS]) + "\n[and more]" * (len(lines) > MOST_RESULTS) or "Nothing matches."
