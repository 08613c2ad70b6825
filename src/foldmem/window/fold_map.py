"""The map of folds: an entry for each fold, with its handle and as much of its digest as there is room for.

fold_919ed34d17427bd48 turns 890-897, 2026-12-25 20:12 UTC, 990 tokens
  asked: Bug 211: coupon retries forever. Please fix it.
  changed: shop/coupon.py; tests/test_coupon.py
  passed: `pytest tests/test_coupon.py`
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, tzinfo
from math import ceil

from foldmem.core.frames import frame
from foldmem.core.text import utf8_size
from foldmem.core.times import format_day, format_minute, from_micros
from foldmem.core.tokens import BYTES_PER_TOKEN, TOKENS_PER_MESSAGE, message_tokens
from foldmem.core.turns import Turn
from foldmem.window.digest import Digest, in_context
from foldmem.window.entry import Headline, bytes_of, entry_lines
from foldmem.window.file_lists import by_folder, shared_folder
from foldmem.window.folds import Fold, merge_old_folds, split

LABEL = "folded turns, oldest first: unfold a handle for the exact text"
MIN_MAP_TOKENS = 60  # The frame and one bare handle.

_FRAME_BYTES = utf8_size(frame(LABEL, "")) + 12  # A frame's tag gets longer if the text happens to contain it.
_MIN_ENTRY_BYTES = 700  # With less than this each, fewer and fuller entries read better.
_EXTRA_ENTRIES = 2
_BASE_WEIGHT = 4  # Room is shared out by number of requests. An entry's other lines weigh as much as four.
_LAST_SHARE = 0.4  # The work goes on from the last entry, so it weighs at least this share of all.
_EXACT_TOKENS_BELOW = 2_000  # From here on, a count is rounded to thousands.


def fold_map(
    folds: Sequence[Fold], max_tokens: int, zone: tzinfo = UTC, quoted: Collection[int] = ()
) -> tuple[list[Fold], str]:
    """Merge the folds until they suit a map of `max_tokens`, and return them with that map.

    `quoted` has the numbers of the turns whose words the reader has elsewhere. The map names those only briefly.
    """
    if not folds:
        return [], ""
    max_bytes = (max_tokens - TOKENS_PER_MESSAGE) * BYTES_PER_TOKEN - _FRAME_BYTES
    as_many_as_fit = max_bytes // _MIN_ENTRY_BYTES
    doublings = sum(
        fold.leaves for fold in folds
    ).bit_length()  # With an entry for each, the map grows logarithmically.
    merged = merge_old_folds(folds, max(1, min(as_many_as_fit, doublings + _EXTRA_ENTRIES)))
    return merged, frame(LABEL, map_entries(merged, max_bytes, zone, quoted))


def outline(turns: Sequence[Turn], max_tokens: int, zone: tzinfo = UTC) -> tuple[list[Fold], str]:
    """Cut a session's turns into folds of about one size, and return them with their entries, in `max_tokens`."""
    max_bytes = max_tokens * BYTES_PER_TOKEN
    max_folds = max(1, max_bytes // _MIN_ENTRY_BYTES)
    total = sum(message_tokens(turn.message) for turn in turns)
    folds = split(turns, min_tokens=ceil(total / max_folds), max_tokens=total)
    return folds, map_entries(folds, max_bytes, zone)


def map_entries(folds: Sequence[Fold], max_bytes: int, zone: tzinfo = UTC, quoted: Collection[int] = ()) -> str:
    """Return an entry for each fold, in `max_bytes` in all. A fold with more requests in it gets more room."""
    digests = in_context([fold.digest for fold in folds])
    headings = [_heading(fold, zone) for fold in folds]
    headlines = _headlines(digests, quoted)
    weights = [_BASE_WEIGHT + len(requests) for requests in headlines]
    weights[-1] = max(weights[-1], int(sum(weights) * _LAST_SHARE))
    project = _project_folder(digests)
    legend = f"…{project[-1]} is {project}" if project else ""
    spare_bytes = max_bytes - bytes_of([*headings, legend])

    details = {}
    weight_left = sum(weights)
    *earlier, last = range(len(digests))
    for index in [last, *sorted(earlier, key=weights.__getitem__)]:  # What these leave goes to the largest.
        share = spare_bytes * weights[index] // weight_left
        details[index] = entry_lines(digests[index], digests[index + 1 :], headlines[index], project, share)
        spare_bytes -= bytes_of(details[index])
        weight_left -= weights[index]

    lines = []
    for index, heading in enumerate(headings):
        lines += [heading, *details[index]]
    if project and any(f" …{project[-1]}" in line for line in lines):
        lines.append(legend)
    return "\n".join(lines)


def headlines_of(folds: Sequence[Fold]) -> list[list[str]]:
    """Return, for each fold, a one-line headline for each of its requests."""
    headlines = _headlines([fold.digest for fold in folds], quoted=())
    return [[headline.words for headline in of_one_fold] for of_one_fold in headlines]


def _headlines(digests: Sequence[Digest], quoted: Collection[int]) -> list[list[Headline]]:
    """Return, for each digest, the words that stand for each of its requests.

    A line that several different requests share is part of a template, so the other lines speak for each of them.
    A long request that recurs in several folds is named once, along with those that differ from it only in a number.
    """
    opening_counts: Counter[tuple[str, ...]] = Counter()
    for digest in digests:
        opening_counts.update(tuple(request.lines) for request in digest.tasks[1:])
    line_counts: Counter[str] = Counter()
    for lines in opening_counts:
        line_counts.update(set(lines))
    recurring = {_without_numbers(lines) for lines, count in opening_counts.items() if count > 1}

    already_named = set()
    result = []
    for digest in digests:
        headlines = []
        for request in digest.tasks[1:]:
            wording = _without_numbers(request.lines)
            if wording in already_named and not request.is_brief:
                continue
            if wording in recurring:
                already_named.add(wording)
            own_lines = [line for line in request.lines if line_counts[line] == 1]
            headlines.append(Headline(request, " ".join(own_lines or request.lines), request.number in quoted))
        result.append(headlines)
    return result


def _project_folder(digests: Sequence[Digest]) -> str:
    groups = []
    for digest in digests:
        groups += by_folder(digest.files or digest.read)
    return shared_folder(groups)


def _without_numbers(lines: Sequence[str]) -> str:
    return re.sub(r"\d+", "0", "\n".join(lines))


def _heading(fold: Fold, zone: tzinfo) -> str:
    digest = fold.digest
    tokens = str(digest.tokens)
    if digest.tokens >= _EXACT_TOKENS_BELOW:
        tokens = f"{digest.tokens / 1000:.0f}k"
    return f"{fold.handle} turns {fold.first}-{fold.last}, {_period(digest, zone)}, {tokens} tokens"


def _period(digest: Digest, zone: tzinfo) -> str:
    """Return when a span began, and the date on which it finished if that was another day."""
    began = format_minute(from_micros(digest.began), zone)
    last_day = format_day(from_micros(digest.finished), zone)
    return began if began.startswith(last_day) else f"{began} to {last_day}"
