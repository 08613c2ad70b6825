"""The standard level's search for a secret's name with a value after it.

Each keyword in the text is widened to its whole name. Most go no further than that, so the modules that read and weigh
a value are loaded only when one may follow.
"""

import re
from functools import partial

from foldmem.redaction.rules import Rule, Span, compiled

_MAX_NAME = 60
_VALUE_REACH = 200  # How far after its name a value shows that it is random.

# From a keyword to the end of its name, unless the next word of a sentence follows.
_REST_OF_NAME = r"""
    [\w-]{1,60}+ (?= [^\w\s.,;(] | \(\\*["'`] | \ {0,100}+[\t\r\n]
                   | \ {1,100}+ (?: [^a-z] | (?:is|or|string)\b | [a-z]++[^\s.,] | [a-z]{16} ) )"""
# Matched against the text before a keyword, backwards. It takes two more words, as of "Secret access key".
_START_OF_NAME = r"(?P<own> [\w.-]* [?&]? ) (?: [ ] [A-Za-z]{2,12} ){0,2}"
# Early in a key, a digit meets a letter or the case changes twice. A password need not have that.
_SIGN_OF_KEY = r"[\dA-Z] (?: (?<=[A-Za-z_-]\d) | (?<=\d)[A-Za-z] | (?<=[a-z][A-Z])[a-z]?[A-Z] )"


def _find_after(keyword: str, text: str, lowered: str) -> list[Span]:
    """Return the span of each value that is surely a secret, given a name with this keyword in it."""
    rest_of_name = compiled(_REST_OF_NAME)
    spans = []
    position = lowered.find(keyword)
    while position >= 0:
        rest = rest_of_name.match(text, position)
        span = _secret_after(rest, is_password=keyword in ("pass", "pw")) if rest else None
        if span:
            spans.append(span)
        position = lowered.find(keyword, span[1] if span else position + 1)
    return spans


def _secret_after(rest_of_name: re.Match[str], is_password: bool) -> Span | None:
    text = rest_of_name.string
    keyword_start, name_end = rest_of_name.span()
    if text.endswith(" PASS:", 0, name_end + 1):  # A test's result.
        return None
    if not is_password and not compiled(_SIGN_OF_KEY).search(text, name_end, name_end + _VALUE_REACH):
        return None

    from foldmem.redaction.name_meanings import meaning_of

    before = text[max(0, keyword_start - _MAX_NAME) : keyword_start]
    backwards = compiled(_START_OF_NAME).match(before[::-1])
    assert backwards  # All of that pattern is optional.
    name_start = keyword_start - backwards.end("own")
    name = text[name_start:name_end]
    meaning = meaning_of(name)
    if name.lower() in ("key", "token"):
        in_sentence = meaning_of(text[keyword_start - backwards.end() : name_end])
        if not in_sentence or in_sentence.is_certain:  # "API key" or "page token", but not "the key".
            meaning = in_sentence
    if not meaning or text.endswith("[redacted:", 0, name_start):
        return None

    from foldmem.redaction.candidates import secret_after

    return secret_after(text, name, name_end, meaning)


def _after(keyword: str, *triggers: str) -> Rule:
    return Rule(triggers or (keyword,), partial(_find_after, keyword))


STANDARD = (
    _after("key"),
    _after("token"),
    _after("secret"),
    _after("pass"),
    _after("pw"),
    _after("auth"),
    _after("cred"),
    _after("_pat", "=", "_pat="),  # A personal access token.
    _after("sig", "&", "sig="),  # A signed URL.
    _after("sig", "&", "signature="),
)
