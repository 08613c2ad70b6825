"""Searching every note with a regular expression, in bounded time."""

import re
import time

from foldmem.core.errors import BadInput
from foldmem.core.notes import Note
from foldmem.core.text import quoted
from foldmem.recall.patterns import compile_pattern
from foldmem.store import notes
from foldmem.store.open_namespace import OpenNamespace

MAX_SECONDS_ON_ONE_NOTE = 0.5
MAX_SECONDS = 5
EXTRA_SECONDS_PER_NOTE = 3e-5

# Syntax that `required_words` does not understand.
_UNUSUAL_SYNTAX = "|".join(
    [
        r"\(\?[^:]",  # Flags, lookarounds and named groups.
        r"\(\*",  # Verbs such as (*SKIP).
        r"\\[^bBdDsSwW\W]",  # Escapes such as \x41, other than the common classes.
        r"\[\^?[\[\]]",  # A class that starts with a bracket.
        r"\[[^\]]*\[",  # Nested classes.
        r"\{[^}]*[^\d,}]",  # Braces that are not a count, as in fuzzy matching.
    ]
)
_ESCAPE_OR_CLASS = r"\\.|\[(?:\\.|[^\]\\])*\]"
_INNERMOST_GROUP = r"\([^()]*\)"
_OPTIONAL_CHARACTER = r".(?:[?*]|\{[^}]*\})+"


def recall(namespace: OpenNamespace, pattern: str, limit: int) -> list[Note]:
    """Return the newest `limit` notes that match in any letter case, oldest first. Raises BadInput on a timeout."""
    expression = compile_pattern(pattern, ignore_case=True)
    deadline = time.monotonic() + MAX_SECONDS + notes.count(namespace) * EXTRA_SECONDS_PER_NOTE
    found: list[Note] = []
    try:
        for note in notes.stream(namespace, newest_first=True, words=required_words(pattern)):
            if len(found) >= limit:
                break
            if time.monotonic() > deadline:
                raise TimeoutError
            if expression.search(note.text, timeout=MAX_SECONDS_ON_ONE_NOTE):
                found.append(note)
    except TimeoutError:
        raise BadInput(f"the pattern {quoted(pattern)} takes too long. Avoid a repeat inside a repeat.") from None
    return found[::-1]


def required_words(pattern: str) -> list[str]:
    """Return words of which any match has one, so that the store can skip other notes. When in doubt, return none."""
    if re.search(_UNUSUAL_SYNTAX, pattern):
        return []
    # Replace with a dot whatever is not literal text that a match must have.
    literal = re.sub(_ESCAPE_OR_CLASS, ".", pattern)
    while re.search(_INNERMOST_GROUP, literal):
        literal = re.sub(_INNERMOST_GROUP, ".", literal)
    literal = re.sub(_OPTIONAL_CHARACTER, ".", literal)

    words = []
    for alternative in literal.split("|"):
        alternative_words = re.findall(r"[A-Za-z0-9]+", alternative)
        if not alternative_words:
            return []
        words.append(max(alternative_words, key=len))
    return words
