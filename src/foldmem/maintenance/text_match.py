"""Deciding whether a text or a turn contains the words that are to be erased."""

import json
import re
from collections.abc import Callable
from unicodedata import normalize

from foldmem.core.errors import BadInput
from foldmem.core.text import to_json
from foldmem.core.turns import Turn, strings_in

Matcher = Callable[[str], bool]

_JSON_ESCAPES = r'(?:\\(?:["\\/nrt]|u[0-9a-fA-F]{4}))+'  # A whole run, so that a surrogate pair is read together.


def matcher_for(wanted: str) -> Matcher:
    """Return a function that tells whether a text contains `wanted`, or anything that reads the same.

    Letter case, the kind and amount of white space, the encoding of accents and JSON's escapes make no difference.
    If `wanted` starts or ends with white space, the text must have some there too.
    """
    words = _normalised(wanted).split()
    if not words:
        raise BadInput("the text to erase is empty, and would match everything. Give the words to look for.")
    pattern = r"\s+".join(map(re.escape, words))
    if wanted[0].isspace():
        pattern = r"(?<=\s)" + pattern
    if wanted[-1].isspace():
        pattern += r"\s"
    regex = re.compile(pattern)

    def matches(text: str) -> bool:
        if regex.search(_normalised(text)):
            return True
        # Tools' output is often JSON, with its quotes, line breaks and accents behind backslashes.
        return "\\" in text and regex.search(_normalised(_unescaped(text))) is not None

    return matches


def turn_matches(turn: Turn, matches: Matcher) -> bool:
    """Return whether any part of a turn matches. A stub can only by the names of its tools."""
    message = turn.message
    if any(call.name != "erased" and matches(call.name) for call in message.tool_calls):
        return True
    if turn.removal:
        return False
    texts = [*message.texts(), message.speaker or "", *strings_in(message.meta)]
    json_values = [message.meta]
    json_values += [call.input for call in message.tool_calls]
    if any(json_values):
        texts.append(to_json(json_values))  # This covers their keys and numbers too.
    for attachment in message.attachments:
        texts += [attachment.url, attachment.data.decode(errors="replace")]
    return any(map(matches, texts))


def _unescaped(text: str) -> str:
    return re.sub(_JSON_ESCAPES, lambda escapes: json.loads(f'"{escapes[0]}"'), text)


def _normalised(text: str) -> str:
    return normalize("NFC", text.casefold())
