"""Finding all that is surely a secret in a text, by running each of the standard level's searches.

Hooks run it, so it loads only the standard library, compiles nothing on import, and takes linear time.
"""

from foldmem.redaction import assignments, commands, connections, private_keys
from foldmem.redaction.escapes import Unescaped, find_escapes, with_white_space
from foldmem.redaction.known_formats import find_known_formats
from foldmem.redaction.rules import RuleSet, Span, lower_case

_SHORTEST_TEXT_WITH_SECRET = len("a://b:c@d")
_SHORTEST_TOKEN = 20

_RULES = RuleSet(*connections.STANDARD, *commands.STANDARD, *private_keys.STANDARD, *assignments.STANDARD)


def find_secrets(text: str) -> list[Span]:
    """Return the span of all that is surely a secret. Spans may overlap, and are in no order."""
    if len(text) < _SHORTEST_TEXT_WITH_SECRET or _is_plain_word(text):
        return []
    text = with_white_space(text)
    spans = _find(text)
    # Both readings count: an escape may hide where a secret starts, or be part of one.
    escapes = find_escapes(text)
    if escapes:
        unescaped = Unescaped(text, escapes)
        spans = [*map(unescaped.in_original, _find(unescaped.text)), *spans]
    return spans


def _is_plain_word(text: str) -> bool:
    """Return whether the text is one short name, as most of the keys and values in a tool call's JSON are."""
    return len(text) < _SHORTEST_TOKEN and text.isidentifier()


def _find(text: str) -> list[Span]:
    """Run every search. A key of a known form comes first, so that it is marked with its own kind."""
    lowered = lower_case(text)
    return find_known_formats(text, lowered) + _RULES.find(text, lowered)
