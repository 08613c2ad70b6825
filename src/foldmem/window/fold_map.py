"""The map of folds: their handles and digests, written to fit the room that there is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from foldmem.core.frames import frame
from foldmem.core.text import counted, one_line, size
from foldmem.core.tokens import BYTES_PER_TOKEN, PER_MESSAGE
from foldmem.window.digest import spread
from foldmem.window.folds import Fold, coarsened

LEAST_TOKENS = 60  # The frame and one bare handle.
SHORTEST_ASK, LONGEST_ASK = 56, 130

LABEL = "folded turns, oldest first: unfold a handle for the exact text"
_FRAME_BYTES = size(frame(LABEL, "")) + 12
_BYTES_PER_FOLD = 300  # With less than this each, fewer and fuller entries read better.


def fold_map(folds: Sequence[Fold], tokens: int) -> tuple[list[Fold], str]:
    """The folds, merged until they suit `tokens`, and their map."""
    if not folds:
        return [], ""
    room = (tokens - PER_MESSAGE) * BYTES_PER_TOKEN - _FRAME_BYTES
    leaves = sum(fold.leaves for fold in folds)
    kept = coarsened(folds, max(1, min(room // _BYTES_PER_FOLD, 2 * leaves.bit_length())))
    return kept, frame(LABEL, entries(kept, room))


def entries(folds: Sequence[Fold], room: int) -> str:
    """An entry for each fold, in `room` bytes in all. A fold with more requests in it gets more."""
    headings = [_heading(fold) for fold in folds]
    spare = room - sum(size(heading) + 1 for heading in headings)
    subjects = list(subjects_of(folds))
    weights = [4 + len(asks) for asks in subjects]
    root, written = _root([path for fold in folds for path in fold.digest.files]), []
    for index, (fold, asks) in enumerate(zip(folds, subjects, strict=True)):
        lines = _details(fold, asks, root, spare * weights[index] // sum(weights[index:]))
        spare -= _length(lines)
        written += [headings[index], *lines]
    return "\n".join(written)


def _heading(fold: Fold) -> str:
    began, finished = fold.digest.began, fold.digest.finished
    until = "" if finished == began else f" to {finished[11:] if finished[:10] == began[:10] else finished[:10]}"
    tokens = fold.digest.tokens
    return f"{fold.handle} turns {fold.first}-{fold.last}, {began}{until}, {_rounded(tokens)} tokens"


def _rounded(number: int) -> str:
    return f"{number / 1000:.0f}k" if number >= 2000 else str(number)


def subjects_of(folds: Sequence[Fold]) -> Iterator[list[str]]:
    """For each fold, its requests as headlines.

    A line that opens several different requests is a template, so the next line speaks for them.
    A request that recurs is a nudge, and is named once, along with those that differ from it only in a number.
    """
    asked = Counter(tuple(ask) for fold in folds for ask in fold.digest.asks)
    openings = Counter(line for ask in asked for line in set(ask))
    nudges = {_shape(ask) for ask, count in asked.items() if count > 1}
    named: set[str] = set()
    for fold in folds:
        headlines = []
        for ask in fold.digest.asks:
            if (shape := _shape(ask)) not in named:
                headlines.append(_headline([line for line in ask if openings[line] == 1] or ask))
                named |= {shape} & nudges
        yield headlines


def _shape(ask: Sequence[str]) -> str:
    return re.sub(r"\d+", "0", "\n".join(ask))


def _headline(lines: list[str]) -> str:
    """The first line, and the next too if the first only leads up to it."""
    return " ".join(lines[:2]) if lines[0].endswith(":") or len(lines[0]) < 24 else lines[0]


def _details(fold: Fold, asks: list[str], root: str, room: int) -> list[str]:
    """What was asked comes first. The rest is added, most telling first, while it fits."""
    digest = fold.digest
    lines = _asks(asks, room if len(asks) > 1 else room * 2 // 3 + SHORTEST_ASK // 2, room)
    for name, items, most in (
        ("files", _shortened(list(digest.files), root), 3 + len(asks) // 3),
        ("errors", list(digest.errors), 2),
        ("ran", list(digest.commands), 3),
        ("ended", [one_line(digest.ending, 140)] if digest.ending else [], 1),
    ):
        options = (f"  {name}: {'; '.join(items[:count])}" for count in range(min(most, len(items)), 0, -1))
        lines += next(([line] for line in options if _length([*lines, line]) <= room), [])
    return lines


def _root(paths: list[str]) -> str:
    """The deepest folder that holds most of the absolute paths, which is usually the project."""
    absolute = {path for path in paths if re.match(r"/|[A-Za-z]:", path)}
    folders = Counter(path[: slash.end()] for path in absolute for slash in re.finditer(r"[/\\]", path))
    shared = (folder for folder, count in folders.items() if count > max(1, len(absolute) * 2 // 3))
    return max((folder for folder in shared if len(folder) > 6), key=len, default="")


def _shortened(paths: list[str], root: str) -> list[str]:
    """Each file once. A bare name may be just a word with a dot in it, so those come last."""
    once = [path for path in paths if not any(other.endswith(f"/{path}") for other in paths)]
    once.sort(key=lambda path: not re.search(r"[/\\]", path))
    return [f"…{path[len(root) - 1 :]}" if root and path.startswith(root) else path for path in once]


def _asks(asks: list[str], wanted: int, room: int) -> list[str]:
    """As many of the requests as fit, and then as much of each."""
    for count in range(len(asks), 0, -1):
        more = [f"  and {counted(len(asks) - count, 'more request')}"] if count < len(asks) else []
        each = min((min(wanted, room) - _length(more)) // count - len("  asked: \n"), LONGEST_ASK)
        if each >= (SHORTEST_ASK if count > 1 else SHORTEST_ASK // 2):
            return [*(f"  asked: {one_line(asks[index], each)}" for index in spread(len(asks), count)), *more]
    return []


def _length(lines: list[str]) -> int:
    return sum(size(line) + 1 for line in lines)
