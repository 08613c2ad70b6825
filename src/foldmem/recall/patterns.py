"""Compiling a regular expression that came from outside. Search with it under a timeout."""

import re
from math import prod

import regex

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

MOST_CHARS = 1_000
MOST_REPEATS = 100_000  # Counted repeats are unrolled when the pattern is compiled.


def compiled(pattern: str, *, ignore_case: bool) -> regex.Pattern[str]:
    repeats = (max(1, int(count)) for count in re.findall(r"\{(\d+)", pattern[:MOST_CHARS]))
    if len(pattern) > MOST_CHARS or prod(repeats) > MOST_REPEATS:
        raise BadInput(f"the pattern is too large. Keep to {MOST_CHARS:,} characters, and to small counts in {{}}.")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise BadInput(f"{quoted(pattern)} is not a regular expression: {error}. Escape symbols with \\.") from None
