"""File tools. They stay in the workspace, wherever a link points."""

import os
import time
from itertools import islice
from pathlib import Path, PurePosixPath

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
REDACTED = "[redacted:"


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
        wanted = GitIgnoreSpec.from_lines([pattern])
        home = Path(settings.home()).resolve()
        found = (file for file in files_under(workspace, inside(path)) if not file.is_relative_to(home))
        return [file for file in found if wanted.match_file(PurePosixPath(file.relative_to(workspace).as_posix()))]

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
        if content.count(REDACTED) > (text_of(target).count(REDACTED) if target.is_file() else 0):
            raise BadInput(f"{REDACTED}…] stands for a secret that you were not shown. Use edit_file on other lines.")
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
        if "\r\n" in text and "\r" not in old + new:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if not old or text.count(old) != 1:
            raise BadInput(f"`old` occurs {text.count(old)} times in {path}. Give enough of it to occur once.")
        return write_file(path, text.replace(old, new))

    def glob(pattern: str) -> str:
        """List files by a pattern such as src/**/*.py, less those that git ignores."""
        return _bounded([file.relative_to(workspace).as_posix() for file in listed(".", pattern)])

    def grep(pattern: str, path: str = ".", glob: str = "*") -> str:
        """Find lines by a regular expression."""
        search, deadline = compiled(pattern, ignore_case=False).search, time.monotonic() + GREP_SECONDS
        texts = ((file, text_of(file)) for file in listed(path, glob) if file.stat().st_size <= MOST_BYTES)
        found = (
            f"{file.relative_to(workspace).as_posix()}:{number}: {line[:300]}"
            for file, text in texts
            if "\0" not in text
            for number, line in enumerate(text.split("\n"), 1)
            if search(line, timeout=max(deadline - time.monotonic(), 1e-6))
        )
        return _bounded(list(islice(found, MOST_RESULTS + 1)))

    writers = [from_function(each, is_risky=True) for each in (write_file, edit_file)]
    return [from_function(read_file), from_function(glob), from_function(grep), *writers]


def _bounded(lines: list[str]) -> str:
    return "\n".join(lines[:MOST_RESULTS]) + "\n[and more]" * (len(lines) > MOST_RESULTS) or "Nothing matches."
