"""Searching every note with a regular expression, in bounded time."""

import re
import time

from foldmem.core.errors import BadInput
from foldmem.core.notes import Note
from foldmem.core.text import quoted
from foldmem.recall.patterns import compiled
from foldmem.store import notes
from foldmem.store.open_namespace import OpenNamespace

NOTE_SECONDS = 0.5
TOTAL_SECONDS = 5  # And a little more for each note.


def recall(namespace: OpenNamespace, pattern: str, limit: int) -> list[Note]:
    """The newest `limit` matches, oldest first. Letter case is ignored."""
    search, found = compiled(pattern, ignore_case=True).search, list[Note]()
    deadline = time.monotonic() + TOTAL_SECONDS + notes.count(namespace) * 3e-5
    try:
        for note in notes.stream(namespace, newest_first=True, words=required_words(pattern)):
            if len(found) >= limit:
                break
            if time.monotonic() > deadline:
                raise TimeoutError
            if search(note.text, timeout=NOTE_SECONDS):
                found.append(note)
    except TimeoutError:
        raise BadInput(f"the pattern {quoted(pattern)} takes too long. Avoid a repeat inside a repeat.") from None
    return found[::-1]


def required_words(pattern: str) -> list[str]:
    """Words of which any match holds one, so that the store can pass over other notes. None, when in doubt."""
    if re.search(r"\(\?[^:]|\(\*|\\[^bBdDsSwW\W]|\[\^?[\[\]]|\[[^\]]*\[|\{[^}]*[^\d,}]", pattern):
        return []
    plain = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]", ".", pattern)
    while plain != (outer := re.sub(r"\([^()]*\)", ".", plain)):
        plain = outer
    certain = re.sub(r".(?:[?*]|\{[^}]*\})+", ".", plain)
    words = [max(re.findall(r"[A-Za-z0-9]+", branch), key=len, default="") for branch in certain.split("|")]
    return words if all(words) else []
