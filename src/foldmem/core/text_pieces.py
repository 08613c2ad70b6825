"""Counting the pieces of a text that decide how many tokens it takes: words, numbers, punctuation and scripts.

Every count is a `translate` or a `count` over bytes. A regular expression, or a loop over the characters, would take
several times as long, and each window is counted whole.
"""

from typing import NamedTuple

from foldmem.core.text import encode

_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_UPPER = _LOWER.upper()
_DIGITS = b"0123456789"
_PUNCTUATION = rb"""!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"""
_RARE_LETTERS = b"jkqvxz"  # They are few in English, and many in other languages and in random text.
_CONTROLS = bytes(range(9)) + b"\v\f" + bytes(range(14, 32)) + b"\x7f"


class Pieces(NamedTuple):
    """How many pieces of each kind a text has."""

    words: int = 0  # Runs of ASCII letters.
    letters: int = 0
    rare_letters: int = 0
    capitals: int = 0
    humps: int = 0  # Capitals that follow a small letter, as in camelCase and base64.
    digits: int = 0
    digit_groups: int = 0  # Up to three digits, which many tokenizers take as one token.
    spaced_numbers: int = 0  # Numbers after a space, which does not join them as it joins a word.
    marks: int = 0  # ASCII punctuation.
    mark_runs: int = 0
    lines: int = 0
    gaps: int = 0  # Runs of more than one space, and runs of tabs.
    blanks: int = 0  # Spaces, tabs and carriage returns.
    controls: int = 0
    # The rest are characters outside ASCII.
    accented: int = 0
    vietnamese: int = 0  # Its vowels with a tone mark.
    greek: int = 0
    cyrillic: int = 0
    middle_eastern: int = 0  # Armenian, Hebrew and Arabic.
    indic: int = 0
    thai: int = 0
    rare_scripts: int = 0  # Such as Georgian, Ethiopic and Khmer.
    symbols: int = 0  # Arrows, boxes and typographic marks.
    kana: int = 0  # With the punctuation of Chinese and Japanese.
    han: int = 0
    hangul: int = 0
    emoji: int = 0


def _table(kinds: dict[str, bytes]) -> bytes:
    """Return a table for `bytes.translate` that turns each of these bytes into its kind's letter, and others into ?."""
    table = bytearray(b"?" * 256)
    for letter, members in kinds.items():
        for member in members:
            table[member] = ord(letter)
    return bytes(table)


def _span(first: int, last: int) -> bytes:
    return bytes(range(first, last + 1))


_KINDS = _table({"a": _LOWER, "A": _UPPER, "0": _DIGITS, " ": b" ", "t": b"\t\r", "n": b"\n", "c": _CONTROLS})
_ONLY_LETTERS = _table({"x": _LOWER + _UPPER})
_ONLY_DIGITS = _table({"x": _DIGITS})
_ONLY_MARKS = _table({"x": _PUNCTUATION})
_ONLY_SPACES = _table({"x": b" "})
_ONLY_TABS = _table({"x": b"\t"})

# In UTF-8, the first byte of a character tells its script nearly enough.
_FIRST_BYTES = {
    "accented": _span(0xC2, 0xCD),
    "greek": _span(0xCE, 0xCF),
    "cyrillic": _span(0xD0, 0xD3),
    "middle_eastern": _span(0xD4, 0xDF),
    "indic": b"\xe0",
    "rare_scripts": b"\xe1",
    "symbols": b"\xe2\xee",
    "kana": b"\xe3\xef",
    "han": _span(0xE4, 0xE9),
    "hangul": _span(0xEA, 0xED),
    "emoji": _span(0xF0, 0xF4),
}
# These take two bytes to tell from the rest of those that share their first.
_FIRST_TWO_BYTES = [
    ("thai", "indic", (b"\xe0\xb8", b"\xe0\xb9")),
    ("vietnamese", "rare_scripts", (b"\xe1\xba", b"\xe1\xbb")),
]
_NOT_FIRST_BYTES = _span(0, 0xBF)


def pieces_of(text: str) -> Pieces:
    """Return how many pieces of each kind the text has."""
    data = b"\n" + encode(text)  # With a byte before it, a run at the very start is found like any other.
    kinds = data.translate(_KINDS)
    letters = data.translate(_ONLY_LETTERS)
    digits = data.translate(_ONLY_DIGITS)
    marks = data.translate(_ONLY_MARKS)
    pieces = Pieces(
        words=letters.count(b"?x"),
        letters=letters.count(b"x"),
        rare_letters=_count_any(data, _RARE_LETTERS),
        capitals=kinds.count(b"A"),
        humps=kinds.count(b"aA"),
        digits=digits.count(b"x"),
        digit_groups=digits.replace(b"?x", b"?xxx").count(b"xxx"),  # Two more digits in each number round it up.
        spaced_numbers=kinds.count(b" 0"),
        marks=marks.count(b"x"),
        mark_runs=marks.count(b"?x"),
        lines=kinds.count(b"n", 1),
        gaps=data.translate(_ONLY_SPACES).count(b"?xx") + data.translate(_ONLY_TABS).count(b"?x"),
        blanks=kinds.count(b" ") + kinds.count(b"t"),
        controls=kinds.count(b"c"),
    )
    if text.isascii():
        return pieces
    first_bytes = data.translate(None, _NOT_FIRST_BYTES)
    scripts = {script: _count_any(first_bytes, members) for script, members in _FIRST_BYTES.items()}
    for script, within, starts in _FIRST_TWO_BYTES:
        scripts[script] = sum(map(data.count, starts))
        scripts[within] -= scripts[script]
    return pieces._replace(**scripts)


def _count_any(data: bytes, members: bytes) -> int:
    return len(data) - len(data.translate(None, members))
