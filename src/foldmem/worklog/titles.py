"""Saying in one line what a request asks for."""

import re

from foldmem.activity.person import own_prose
from foldmem.core.text import one_line
from foldmem.core.titles import says_enough

GIST_BYTES = 200
_OPENING_CHARS = 4_000  # What a request is about shows before this.
_HEADING = r"(?m)^#{1,3} +(\S.*)"
_PLAN_LABEL = r"(?i)^(?:\w+ )?plan ?[:：–—-] *"


def gist(words: str) -> str:
    """Return what a person's words ask for, on one line. A bare command, such as `/init` or `!ls`, gives ""."""
    words = words[:_OPENING_CHARS]
    if _is_command(words) and len(words.split()) == 1:
        return ""
    if "\n" not in words:  # Most requests are one line, and need none of the patterns.
        return one_line(words, GIST_BYTES)
    prose = own_prose(words)
    if says_enough(prose) and not prose.endswith((":", "：")):
        return one_line(prose, GIST_BYTES)
    # The person only introduced something that they pasted, so that has to speak for them.
    introduction, _, pasted = words.partition("\n")
    if not prose and introduction.rstrip().endswith(":") and pasted.strip():  # A host wrote it, as before a plan.
        words = pasted
    return one_line(_title_of_document(words) or words, GIST_BYTES)


def _is_command(words: str) -> bool:
    return words.startswith(("/", "!"))


def _title_of_document(text: str) -> str:
    """Return a Markdown document's first heading. One that says little, like "Context", gets the text under it."""
    heading = re.search(_HEADING, text)
    if not heading:
        return ""
    title = re.sub(_PLAN_LABEL, "", heading[1])
    if says_enough(title):
        return title
    below = re.sub(_HEADING, "", text[heading.end() :])
    return f"{title}: {below.strip()}"
