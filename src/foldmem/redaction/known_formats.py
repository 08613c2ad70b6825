"""Finding the keys and tokens that are recognised by their own form, wherever they stand.

There are too many forms to search for each. But all have a long word in them, and long words are quick to find. A
table of prefixes then says which pattern, if any, is worth compiling and trying there.
"""

from functools import cache

from foldmem.redaction.randomness import is_opaque
from foldmem.redaction.rules import Span, compiled

# Translating text by this table turns every word into x's and all else into spaces, so that `find` finds long words.
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_-"
_MASK = bytes(ord("x") if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_LONG_WORD = b"x" * 20
_LONGEST_NAME = 60  # A word with no digit is taken for a name up to this length, unless it starts with a prefix.

_JOINERS = ".:~+/"  # What stands between the words of one token, as in hvs.… or in base64.
_KEY_LENGTH = 3  # The table of prefixes goes by this many characters.
_MAX_LOOK_BACK = 100  # How far before its first long word a token may start.
_MAX_DASHES = 2
_MIN_UNPREFIXED_WORD = 24

_SIGNS_OF_UNPREFIXED = (".", ":A", "-us", "_mmk")  # A long word of each of these forms has one, in it or beside it.
_UNPREFIXED = r"""
      (?P<token>
          [MNO] [\w-]{23,27} \. [\w-]{6,7} \. [\w-]{27,}    # Discord
        | (?:bot)? \d{5,16} : A [\w-]{34,}                      # Telegram
        | \w{14} \.atlasv1\. [\w=-]{60,} )                      # Terraform Cloud
    | (?P<api_key>
          [0-9a-f]{32} -us \d{1,2} \b                           # Mailchimp
        | [A-Za-z0-9]{6} _ [A-Za-z0-9]{29} _mmk \b )            # MaxMind
"""

_Format = tuple[str, str, str]  # A prefix, the pattern of what follows it, and the kind of secret.


def find_known_formats(text: str, lowered: str) -> list[Span]:
    """Return the span of each key or token that has a known form. `lowered` is the text after `lower_case`."""
    mask = lowered.encode().translate(_MASK) + b" "
    spans = []
    searched_to = 0
    start = mask.find(_LONG_WORD)
    while start >= 0:
        end = mask.index(b" ", start)
        span = _token_with_word(text, mask, range(start, end), searched_to)
        if span:
            spans.append(span)
            searched_to = span[1]
        start = mask.find(_LONG_WORD, max(end, searched_to))
    return spans


def _token_with_word(text: str, mask: bytes, word: range, searched_to: int) -> Span | None:
    """Return the token that this long word is all or part of, if there is one."""
    formats = _formats_by_start()
    letters = text[word.start : word.stop]
    is_name = len(word) < _LONGEST_NAME and letters.replace("_", "").isalpha()
    if is_name and letters.lstrip("_")[:_KEY_LENGTH] not in formats:  # Most long words leave here.
        return None
    surrounded = text[max(0, word.start - 1) : word.stop + 1]
    may_lack_prefix = len(word) >= _MIN_UNPREFIXED_WORD and any(sign in surrounded for sign in _SIGNS_OF_UNPREFIXED)
    for start in _possible_starts(text, mask, max(searched_to, word.start - _MAX_LOOK_BACK), word.start):
        span = _prefixed(text, start, formats)
        if not span and may_lack_prefix:
            span = _unprefixed(text, start)
        if span:
            return span
    return None


def _possible_starts(text: str, mask: bytes, earliest: int, word_start: int) -> list[int]:
    """Return where a token with this word in it may start: at the word, or at one that is joined to its front."""
    starts = [word_start]
    while starts[-1] > earliest + 1 and text[starts[-1] - 1] in _JOINERS:
        starts.append(max(earliest, mask.rfind(b" ", earliest, starts[-1] - 1) + 1))
    starts.reverse()
    # A diff's sign, a flag's dashes or Markdown's emphasis may be in front.
    while text[starts[0]] in "-_" and starts[0] < word_start + _MAX_DASHES:
        starts[0] += 1
    return starts


def _prefixed(text: str, start: int, formats: dict[str, list[_Format]]) -> Span | None:
    for prefix, rest, kind in formats.get(text[start : start + _KEY_LENGTH], ()):
        if text.startswith(prefix, start):
            match = compiled(rest).match(text, start + len(prefix))
            if match:
                return match.start("secret") if match.lastgroup else start, match.end(), kind
    return None


def _unprefixed(text: str, start: int) -> Span | None:
    match = compiled(_UNPREFIXED).match(text, start)
    if not match or not match.lastgroup:
        return None
    is_dotted_name = "." in match[0] and not is_opaque(match[0])
    return None if is_dotted_name else (start, match.end(), match.lastgroup)


@cache
def _formats_by_start() -> dict[str, list[_Format]]:
    from foldmem.redaction.issuers import SHAPES_BY_KIND

    formats: dict[str, list[_Format]] = {}
    for kind, shapes in SHAPES_BY_KIND.items():
        for prefixes, rest in shapes:
            for prefix in prefixes.split():
                formats.setdefault(prefix[:_KEY_LENGTH], []).append((prefix, rest, kind))
    return formats
