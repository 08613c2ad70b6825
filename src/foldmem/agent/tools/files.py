"""The tools that read, write and search files. They stay in the workspace, wherever a link points."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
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
from foldmem.recall.patterns import compile_pattern

MAX_FILE_BYTES = 16 * MB
MAX_RESULTS = 500
MAX_BRACE_EXPANSIONS = 500
MAX_MATCH_CHARS = 300  # Of a line that grep shows.
MAX_SKIPPED_FILES_NAMED = 10
GREP_SECONDS = 20

# What the model is shown in place of some text, and why it must not write that back.
PLACEHOLDERS = {
    r"\[redacted:": "[redacted:…] stands for a secret that you were not shown.",
    r"\[… [\d,]+ characters folded: turn_": "[… characters folded …] stands for text that you were not shown.",
}

_LINE = r"[^\n]*\n|[^\n]+"  # `str.splitlines` would split at form feeds and the like too.
_LINE_END = r"\r?\n"
_WHOLE_LINE_END = r"(?:\r\n|(?<!\r)\n)"  # It never matches only the second half of a CRLF.
_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def file_tools(workspace: Path) -> list[Tool]:
    """Return the file tools for this folder. Those that write are risky."""
    files = _FileTools(workspace)
    return [
        from_function(files.read_file),
        from_function(files.glob),
        from_function(files.grep),
        from_function(files.write_file, is_risky=True),
        from_function(files.edit_file, is_risky=True),
    ]


class _FileTools:
    """Each public method is a tool. Its name, parameters and docstring are sent to the model with every request."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def read_file(self, path: str, offset: int = 1, limit: int = 2_000) -> str:
        """Read a text file: `limit` lines from line `offset`."""
        text = _read(self._resolve(path))
        if _is_binary(text):
            raise BadInput(f"{path} is not text.")
        lines = regex.findall(_LINE, text)
        start = max(offset, 1) - 1
        stop = start + limit
        shown = "".join(lines[start:stop])
        if len(lines) > stop:
            shown += f"[{len(lines) - stop:,} more lines]"
        return shown

    def write_file(self, path: str, content: str) -> str:
        """Create or replace a file."""
        target = self._resolve(path)
        _refuse_new_placeholders(content, target)
        # The file is replaced by a new one, which the system would allow even if it is read-only.
        if target.is_file() and not target.stat().st_mode & _ANY_WRITE_PERMISSION:
            raise BadInput(f"{path} is read-only.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()  # So that a new file has the usual mode to keep.
        mode = target.stat().st_mode
        with replacing(str(target), errors="surrogateescape") as file:
            file.write(content)
        target.chmod(mode)
        return f"Wrote {path}."

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace text that occurs exactly once in a file."""
        text = _read(self._resolve(path))
        spans = _occurrences(old, text)
        if len(spans) != 1:
            raise BadInput(f"`old` occurs {len(spans)} times in {path}. Give enough of it to occur once.")
        start, stop = spans[0]
        if "\r" not in old + new:  # The model chose no line ends of its own, so the file's are kept.
            new = new.replace("\n", _line_end_near(text, start))
        return self.write_file(path, text[:start] + new + text[stop:])

    def glob(self, pattern: str) -> str:
        """List files by a pattern such as src/**/*.py, less lock files, secrets and what git ignores."""
        return _format_results(map(self._relative, self._find_files(".", pattern)))

    def grep(self, pattern: str, path: str = ".", glob: str = "*") -> str:
        """Find lines by a regular expression."""
        expression = compile_pattern(pattern, ignore_case=False)
        deadline = time.monotonic() + GREP_SECONDS
        searchable = []
        too_large = []
        for file in self._find_files(path, glob):
            if file.stat().st_size > MAX_FILE_BYTES:
                too_large.append(file)
            else:
                searchable.append(file)

        output = _format_results(self._matching_lines(searchable, expression, deadline))
        for file in too_large[:MAX_SKIPPED_FILES_NAMED]:
            output += f"\n[{self._relative(file)} is too large to search]"
        return output

    def _matching_lines(self, files: list[Path], expression: regex.Pattern[str], deadline: float) -> Iterator[str]:
        """Yield `FILE:NUMBER: LINE` for each match. Raises TimeoutError at the deadline."""
        for file in files:
            text = _read(file).removeprefix("\ufeff").replace("\r\n", "\n")
            if _is_binary(text):
                continue
            for number, line in enumerate(text.split("\n"), start=1):
                seconds_left = max(deadline - time.monotonic(), 1e-6)  # A negative timeout would mean none.
                if expression.search(line, timeout=seconds_left):
                    yield f"{self._relative(file)}:{number}: {line[:MAX_MATCH_CHARS]}"

    def _find_files(self, path: str, pattern: str) -> list[Path]:
        """Return the files under `path` that match the pattern, which may start from there or from the workspace."""
        pattern = pattern.removeprefix(f"{self._workspace}{os.sep}").removeprefix("./")
        wanted = GitIgnoreSpec.from_lines(_expand_braces(pattern))
        start = self._resolve(path)
        home = _foldmem_home()
        found = []
        for file in files_under(self._workspace, start):
            if file.is_relative_to(home):
                continue
            spellings = {self._relative(file), file.relative_to(start).as_posix()}
            if any(map(wanted.match_file, spellings)):
                found.append(file)
        return found

    def _resolve(self, path: str) -> Path:
        """Return where the path really leads. Raises BadInput if the model may not go there."""
        resolved = (self._workspace / path).resolve()
        if not resolved.is_relative_to(self._workspace):
            raise BadInput(f"{path} is outside the workspace.")
        if resolved.is_relative_to(_foldmem_home()):
            raise BadInput(f"{path} is in foldmem's own home, which holds the permissions.")
        return resolved

    def _relative(self, file: Path) -> str:
        return file.relative_to(self._workspace).as_posix()


def _foldmem_home() -> Path:
    return Path(os.path.realpath(settings.home()))


def _read(path: Path) -> str:
    """Return a file's text. Bytes that are not UTF-8 become surrogates, so that an edit writes them back unchanged."""
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(f"{path.name} is not a file, or is over {MAX_FILE_BYTES // MB} MB.")
    return path.read_bytes().decode(errors="surrogateescape")


def _is_binary(text: str) -> bool:
    return "\0" in text


def _refuse_new_placeholders(content: str, target: Path) -> None:
    """Raise BadInput if the content has more placeholders than the file has, since they would overwrite real text."""
    for placeholder, meaning in PLACEHOLDERS.items():
        new_count = len(regex.findall(placeholder, content))
        if not new_count:
            continue
        old_content = _read(target) if target.is_file() else ""
        if new_count > len(regex.findall(placeholder, old_content)):
            raise BadInput(f"{meaning} Use edit_file on other lines.")


def _occurrences(wanted: str, text: str) -> list[tuple[int, int]]:
    """Return the start and stop of each occurrence, overlapping ones too. LF and CRLF match each other."""
    if not wanted:
        return []
    lines = regex.split(_LINE_END, wanted)
    pattern = _WHOLE_LINE_END.join(map(regex.escape, lines))
    return [match.span() for match in regex.finditer(pattern, text, overlapped=True)]


def _line_end_near(text: str, position: int) -> str:
    """Return the next line end after the position, or else the file's first, or else LF."""
    match = regex.search(_LINE_END, text, pos=position) or regex.search(_LINE_END, text)
    return match[0] if match else "\n"


def _expand_braces(pattern: str) -> list[str]:
    """Return the patterns that a shell would expand this one to: `*.py` and `*.ts` for `*.{py,ts}`."""
    pieces = regex.split(r"\{([^{}]*,[^{}]*)\}", pattern)  # Plain text and the insides of braces, in turn.
    choices = []
    for index, piece in enumerate(pieces):
        is_inside_braces = index % 2 == 1
        choices.append(piece.split(",") if is_inside_braces else [piece])
    combinations = islice(product(*choices), MAX_BRACE_EXPANSIONS)
    return ["".join(combination) for combination in combinations]


def _format_results(results: Iterable[str]) -> str:
    """Return up to MAX_RESULTS results, one to a line, saying so if there are more or none."""
    lines = list(islice(results, MAX_RESULTS + 1))
    if not lines:
        return "Nothing matches."
    if len(lines) > MAX_RESULTS:
        lines[-1] = "[and more]"
    return "\n".join(lines)
