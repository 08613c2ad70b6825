"""The map of folds: an entry for each fold, with its handle and as much of its digest as there is room for.

fold_919ed34d17427bd48 turns 890-897, 2026-12-25 20:12, 990 tokens
  asked: Bug 211: coupon retries forever. Please fix it.
  files: shop/coupon.py; tests/test_coupon.py
"""

import re
from collections import Counter
from collections.abc import Sequence

from foldmem.core.frames import frame
from foldmem.core.text import counted, one_line, utf8_size
from foldmem.core.tokens import BYTES_PER_TOKEN, TOKENS_PER_MESSAGE
from foldmem.window.digest import Digest, evenly_spaced
from foldmem.window.folds import Fold, merge_old_folds

LABEL = "folded turns, oldest first: unfold a handle for the exact text"
MIN_MAP_TOKENS = 60  # The frame and one bare handle.

_FRAME_BYTES = utf8_size(frame(LABEL, "")) + 12  # A frame's tag gets longer if the text happens to contain it.
_MIN_ENTRY_BYTES = 300  # With less than this each, fewer and fuller entries read better.
_BASE_WEIGHT = 4  # Room is shared out by number of requests. An entry's other lines weigh as much as four.

_MAX_REQUEST_BYTES = 130
_MIN_REQUEST_BYTES = 56  # Rather than cut requests shorter than this, an entry lists fewer.
_MIN_LONE_REQUEST_BYTES = 28  # With only one left, a few words are better than nothing.
_LEAD_IN_CHARS = 24  # A first line that is shorter, such as "Hi team", only leads up to the next.

_MIN_FILES = 3
_REQUESTS_PER_EXTRA_FILE = 3
_MAX_ERRORS = 2
_MAX_COMMANDS = 3
_ENDING_BYTES = 140
_SHORT_FOLDER_CHARS = 6  # To abbreviate a folder as short as "/home/" would save nothing.
_EXACT_TOKENS_BELOW = 2_000  # From here on, a count is rounded to thousands.


def fold_map(folds: Sequence[Fold], max_tokens: int) -> tuple[list[Fold], str]:
    """Merge the folds until they suit a map of `max_tokens`, and return them with that map."""
    if not folds:
        return [], ""
    max_bytes = (max_tokens - TOKENS_PER_MESSAGE) * BYTES_PER_TOKEN - _FRAME_BYTES
    as_many_as_fit = max_bytes // _MIN_ENTRY_BYTES
    two_per_doubling = 2 * sum(fold.leaves for fold in folds).bit_length()  # So the map grows logarithmically.
    merged = merge_old_folds(folds, max(1, min(as_many_as_fit, two_per_doubling)))
    return merged, frame(LABEL, map_entries(merged, max_bytes))


def map_entries(folds: Sequence[Fold], max_bytes: int) -> str:
    """Return an entry for each fold, in `max_bytes` in all. A fold with more requests in it gets more room."""
    headings = [_heading(fold) for fold in folds]
    headlines = headlines_of(folds)
    weights = [_BASE_WEIGHT + len(requests) for requests in headlines]
    project = _shared_folder(folds)
    spare_bytes = max_bytes - _bytes_of(headings)

    lines = []
    for index, fold in enumerate(folds):
        share = spare_bytes * weights[index] // sum(weights[index:])
        details = _details(fold.digest, headlines[index], project, share)
        spare_bytes -= _bytes_of(details)  # What one entry does not use goes to the later ones.
        lines += [headings[index], *details]
    return "\n".join(lines)


def headlines_of(folds: Sequence[Fold]) -> list[list[str]]:
    """Return, for each fold, a one-line headline for each of its requests.

    A line that several different requests share is part of a template, so another line speaks for each of them.
    A request that recurs in several folds is named once, along with those that differ from it only in a number.
    """
    opening_counts: Counter[tuple[str, ...]] = Counter()
    for fold in folds:
        opening_counts.update(map(tuple, fold.digest.openings))
    line_counts: Counter[str] = Counter()
    for lines in opening_counts:
        line_counts.update(set(lines))
    recurring = {_without_numbers(lines) for lines, count in opening_counts.items() if count > 1}

    already_named = set()
    result = []
    for fold in folds:
        headlines = []
        for opening in fold.digest.openings:
            wording = _without_numbers(opening)
            if wording in already_named:
                continue
            if wording in recurring:
                already_named.add(wording)
            own_lines = [line for line in opening if line_counts[line] == 1]
            headlines.append(_headline(own_lines or opening))
        result.append(headlines)
    return result


def _without_numbers(lines: Sequence[str]) -> str:
    return re.sub(r"\d+", "0", "\n".join(lines))


def _headline(lines: list[str]) -> str:
    """Return the first line, and the next too if the first only leads up to it."""
    if lines[0].endswith(":") or len(lines[0]) < _LEAD_IN_CHARS:
        return " ".join(lines[:2])
    return lines[0]


def _heading(fold: Fold) -> str:
    digest = fold.digest
    tokens = str(digest.tokens)
    if digest.tokens >= _EXACT_TOKENS_BELOW:
        tokens = f"{digest.tokens / 1000:.0f}k"
    return f"{fold.handle} turns {fold.first}-{fold.last}, {_period(digest)}, {tokens} tokens"


def _period(digest: Digest) -> str:
    """Return when a span began, and then the time at which it finished, or the date if that was another day."""
    if digest.finished == digest.began:
        return digest.began
    date, _, time = digest.finished.partition(" ")
    if digest.began.startswith(date):
        return f"{digest.began} to {time}"
    return f"{digest.began} to {date}"


def _details(digest: Digest, headlines: list[str], project: str, max_bytes: int) -> list[str]:
    """Return the lines under a fold's heading. They are added in order of usefulness, each if it fits."""
    request_bytes = max_bytes
    if len(headlines) == 1:  # A lone request leaves about a third of the room for the other lines.
        request_bytes = min(max_bytes, max_bytes * 2 // 3 + _MIN_LONE_REQUEST_BYTES)
    lines = _request_lines(headlines, request_bytes)

    def add_line(label: str, items: list[str]) -> None:
        """Add a line with as many of the items as fit, if any do."""
        for count in range(len(items), 0, -1):
            line = f"  {label}: {'; '.join(items[:count])}"
            if _bytes_of([*lines, line]) <= max_bytes:
                lines.append(line)
                return

    max_files = _MIN_FILES + len(headlines) // _REQUESTS_PER_EXTRA_FILE
    add_line("files", _short_paths(list(digest.files), project)[:max_files])
    add_line("errors", list(digest.errors)[:_MAX_ERRORS])
    add_line("ran", list(digest.commands)[:_MAX_COMMANDS])
    if digest.ending:
        add_line("ended", [one_line(digest.ending, _ENDING_BYTES)])
    return lines


def _request_lines(headlines: list[str], max_bytes: int) -> list[str]:
    """Return lines for as many of the requests as fit, evenly spaced, with as much of each as then fits."""
    for count in range(len(headlines), 0, -1):
        footer = []
        if count < len(headlines):
            footer.append(f"  and {counted(len(headlines) - count, 'more request')}")
        bytes_per_line = (max_bytes - _bytes_of(footer)) // count
        bytes_each = min(bytes_per_line - len("  asked: \n"), _MAX_REQUEST_BYTES)
        min_bytes = _MIN_REQUEST_BYTES if count > 1 else _MIN_LONE_REQUEST_BYTES
        if bytes_each >= min_bytes:
            chosen = evenly_spaced(len(headlines), count)
            return [f"  asked: {one_line(headlines[index], bytes_each)}" for index in chosen] + footer
    return []


def _shared_folder(folds: Sequence[Fold]) -> str:
    """Return the deepest folder that holds over two thirds of the absolute paths, or "". It is usually the project."""
    absolute_paths: set[str] = set()
    for fold in folds:
        absolute_paths.update(path for path in fold.digest.files if re.match(r"/|[A-Za-z]:", path))
    paths_under: Counter[str] = Counter()
    for path in absolute_paths:
        for slash in re.finditer(r"[/\\]", path):
            paths_under[path[: slash.end()]] += 1

    threshold = max(1, len(absolute_paths) * 2 // 3)
    shared = [folder for folder, count in paths_under.items() if count > threshold]
    deepest = max(shared, key=len, default="")
    return deepest if len(deepest) > _SHORT_FOLDER_CHARS else ""


def _short_paths(paths: list[str], project: str) -> list[str]:
    """Return each file once, with "…" for the project's folder.

    A name with no folder may be just a word with a dot in it, so those come last.
    """
    with_folder = []
    bare_names = []
    for path in paths:
        if any(other.endswith(f"/{path}") for other in paths):
            continue  # The same file is there under a longer path.
        if project and path.startswith(project):
            slash = project[-1]
            with_folder.append(f"…{slash}{path.removeprefix(project)}")
        elif "/" in path or "\\" in path:
            with_folder.append(path)
        else:
            bare_names.append(path)
    return with_folder + bare_names


def _bytes_of(lines: list[str]) -> int:
    """Return the size of the lines, each with its line break."""
    return sum(utf8_size(line) + 1 for line in lines)
