"""Compiling a regular expression that a user or a model gave, within limits on its size."""

import re
from math import prod

import regex

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

MAX_CHARS = 1_000
MAX_REPEATS = 100_000  # Counted repeats, such as {500}, are unrolled when the pattern is compiled.


def compile_pattern(pattern: str, *, ignore_case: bool) -> regex.Pattern[str]:
    """Return the compiled pattern, to be searched with under a timeout. Raises BadInput if it is bad or too large."""
    if len(pattern) > MAX_CHARS or _unrolled_repeats(pattern) > MAX_REPEATS:
        raise BadInput(f"the pattern is too large. Keep to {MAX_CHARS:,} characters, and to small counts in {{}}.")
    flags = regex.IGNORECASE if ignore_case else 0
    try:
        return regex.compile(pattern, flags)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise BadInput(f"{quoted(pattern)} is not a regular expression: {error}. Escape symbols with \\.") from None


def _unrolled_repeats(pattern: str) -> int:
    """Return the product of the pattern's repeat counts, which is what they come to if all are nested."""
    return prod(max(1, int(count)) for count in re.findall(r"\{(\d+)", pattern))
