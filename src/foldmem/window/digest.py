"""What a span of turns was about, extracted without a model. Digests of neighbours merge into one."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from foldmem.activity import summary
from foldmem.core.frames import without_frames
from foldmem.core.text import one_line
from foldmem.core.times import minute
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn

MOST_ASKS = 48
MOST_OF_A_KIND = 12
OPENING_LINES = 3

_EXCLAMATION = r"(?i)\A\s*(?:perfect|great|excellent|good|sure|done|ok|okay)!\s+(?=\S)"
_MARKUP = r"(?m)^ *(?:#+ |```.*)|(?<![\w*])\*\*(\S.*?)\*\*"
_LINK = r"(?<!\w)\[([^][\n]+)\]\([^()\s]+\)"


class Digest(NamedTuple):
    began: str
    finished: str
    tokens: int
    requests: int
    asks: list[list[str]]  # The opening lines of each distinct request.
    files: dict[str, int]
    commands: dict[str, int]
    errors: dict[str, int]
    ending: str


def digest_of(turns: Sequence[Turn]) -> Digest:
    present = [turn for turn in turns if not turn.removal]
    calls = [call for turn in present for call in turn.tool_calls]
    asks = [lines for turn in present if turn.role == "user" and (lines := _opening(turn))]
    replies = (turn.text for turn in reversed(present) if turn.role == "assistant" and turn.text.strip())
    return Digest(
        minute(turns[0].at),
        minute(turns[-1].at),
        sum(message_tokens(turn.message) for turn in turns),
        len(asks),
        _thinned(asks),
        _most(Counter(path for call in calls for path in summary.files(call))),
        _most(Counter(command for call in calls for command in summary.commands(call))),
        _most(Counter(error for turn in present if turn.role == "tool" for error in summary.errors(turn))),
        gist(next(replies, ""), 200),
    )


def merged(digests: Sequence[Digest]) -> Digest:
    def summed(counts: list[dict[str, int]]) -> dict[str, int]:
        return _most(sum(map(Counter, counts), Counter[str]()))

    return Digest(
        digests[0].began,
        digests[-1].finished,
        sum(digest.tokens for digest in digests),
        sum(digest.requests for digest in digests),
        _thinned([ask for digest in digests for ask in digest.asks]),
        summed([digest.files for digest in digests]),
        summed([digest.commands for digest in digests]),
        summed([digest.errors for digest in digests]),
        next((digest.ending for digest in reversed(digests) if digest.ending), ""),
    )


def gist(reply: str, limit: int) -> str:
    """The start of a reply as one line, without its opening "Perfect!" or its Markdown."""
    text = re.sub(_EXCLAMATION, "", reply[: limit * 8])
    return one_line(re.sub(_LINK, r"\1", re.sub(_MARKUP, r"\1", text)), limit)


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions among `count`, evenly spaced from the first."""
    return sorted({index * count // most for index in range(most)}) if count else []


def _thinned(asks: list[list[str]]) -> list[list[str]]:
    distinct = list(dict.fromkeys(map(tuple, asks)))
    return [list(distinct[index]) for index in spread(len(distinct), MOST_ASKS)]


def _most(counts: Counter[str]) -> dict[str, int]:
    return dict(counts.most_common(MOST_OF_A_KIND))


def _opening(turn: Turn) -> list[str]:
    lines = (line.lstrip(" \t#>*").rstrip(" \t*") for line in without_frames(turn.text)[:2000].splitlines())
    worded = (line for line in lines if re.search(r"\w", line) and not re.fullmatch(r"</?[\w -]+>|```\w*", line))
    opening = [one_line(line, 160) for line in islice(worded, OPENING_LINES)]
    return [one_line(f"{turn.speaker}: {opening[0]}", 160), *opening[1:]] if opening and turn.speaker else opening
