"""Digests: what a span of turns was about, extracted without a model. The digests of neighbours merge into one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foldmem.core.frames import without_frames
from foldmem.core.text import one_line
from foldmem.core.times import format_minute
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn

# A digest is saved with every layout, so each of its parts is bounded.
MAX_REQUESTS = 48
MAX_OF_A_KIND = 12  # Files, commands or errors.
OPENING_LINES = 3  # Of a request.
OPENING_CHARS = 2_000  # Those lines are looked for only this far.
LINE_BYTES = 160
ENDING_BYTES = 200
_MARKUP_ALLOWANCE = 8  # A gist is made from this many times its length, as markup and white space drop out.

_EXCLAMATION = r"(?i)\A\s*(?:perfect|great|excellent|good|sure|done|ok|okay)!\s+(?=\S)"
_HEADING_FENCE_OR_BOLD = r"(?m)^ *(?:#+ |```.*)|(?<![\w*])\*\*(\S.*?)\*\*"
_LINK = r"(?<!\w)\[([^][\n]+)\]\([^()\s]+\)"
_TAG_OR_FENCE = r"</?[\w -]+>|```\w*"


class Digest(NamedTuple):
    """A summary of a span of turns. It is stored by position, so the order of its fields must not change."""

    began: str  # The date and minute of the first turn.
    finished: str
    tokens: int
    requests: int  # How many times the user spoke.
    openings: list[list[str]]  # The opening lines of each distinct request.
    files: dict[str, int]  # These three map an item to its count, with the highest count first.
    commands: dict[str, int]
    errors: dict[str, int]
    ending: str  # The start of the last reply.


def digest_of(turns: Sequence[Turn], tokens: int | None = None) -> Digest:
    """Return the digest of one or more consecutive turns. Erased and pruned turns add only their time and size.

    A caller that has counted the turns' `tokens` already can pass them, to save time.
    """
    from foldmem.activity.tally import tally  # Most windows need no new digest, and so need not load it.

    if tokens is None:
        tokens = sum(message_tokens(turn.message) for turn in turns)
    readable = [turn for turn in turns if not turn.removal]
    requests = [turn for turn in readable if turn.role == "user"]
    openings = [lines for lines in map(_opening_lines, requests) if lines]

    work = tally(turns)
    return Digest(
        began=format_minute(turns[0].at),
        finished=format_minute(turns[-1].at),
        tokens=tokens,
        requests=len(openings),
        openings=_distinct_sample(openings),
        files=_most_common([work.files]),
        commands=_most_common([work.commands]),
        errors=_most_common([work.errors]),
        ending=gist(_last_reply(readable), ENDING_BYTES),
    )


def merge_digests(digests: Sequence[Digest]) -> Digest:
    """Return one digest for consecutive spans, from their own digests and without reading any turn again."""
    openings = []
    ending = ""
    for digest in digests:
        openings += digest.openings
        ending = digest.ending or ending
    return Digest(
        began=digests[0].began,
        finished=digests[-1].finished,
        tokens=sum(digest.tokens for digest in digests),
        requests=sum(digest.requests for digest in digests),
        openings=_distinct_sample(openings),
        files=_most_common(digest.files for digest in digests),
        commands=_most_common(digest.commands for digest in digests),
        errors=_most_common(digest.errors for digest in digests),
        ending=ending,
    )


def gist(reply: str, max_bytes: int) -> str:
    """Return the start of a reply as one line, without its opening "Perfect!" or its Markdown."""
    text = reply[: max_bytes * _MARKUP_ALLOWANCE]
    text = re.sub(_EXCLAMATION, "", text)
    text = re.sub(_HEADING_FENCE_OR_BOLD, r"\1", text)
    text = re.sub(_LINK, r"\1", text)
    return one_line(text, max_bytes)


def evenly_spaced(count: int, limit: int) -> list[int]:
    """Return at most `limit` indexes into a list of `count` items, evenly spaced from the first."""
    if not count:
        return []
    return sorted({index * count // limit for index in range(limit)})


def _opening_lines(request: Turn) -> list[str]:
    """Return the first lines of a request that have words in them, without their Markdown."""
    opening = []
    for raw_line in without_frames(request.text)[:OPENING_CHARS].splitlines():
        line = raw_line.lstrip(" \t#>*").rstrip(" \t*")
        if re.search(r"\w", line) and not re.fullmatch(_TAG_OR_FENCE, line):
            opening.append(one_line(line, LINE_BYTES))
        if len(opening) == OPENING_LINES:
            break
    if opening and request.speaker:
        opening[0] = one_line(f"{request.speaker}: {opening[0]}", LINE_BYTES)
    return opening


def _last_reply(turns: Sequence[Turn]) -> str:
    replies = [turn.text for turn in turns if turn.role == "assistant" and turn.text.strip()]
    return replies[-1] if replies else ""


def _distinct_sample(openings: list[list[str]]) -> list[list[str]]:
    """Drop duplicates, and if too many openings are left, keep an evenly spaced sample."""
    distinct = list(dict.fromkeys(map(tuple, openings)))
    return [list(distinct[index]) for index in evenly_spaced(len(distinct), MAX_REQUESTS)]


def _most_common(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    """Add up the counts, and return the few items with the highest totals."""
    totals: Counter[str] = Counter()
    for count in counts:
        totals.update(count)
    return dict(totals.most_common(MAX_OF_A_KIND))
