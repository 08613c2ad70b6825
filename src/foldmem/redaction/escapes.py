"""Reading text as a person would see it, without the colour codes and escapes that hide a secret's shape."""

import re

from foldmem.redaction.rules import Span, compiled

_ENTITIES = {"quot": '"', "apos": "'", "amp": "&", "lt": "<", "gt": ">", "nbsp": " "}
_HEX = "[0-9a-fA-F]"
_SPELLED_ESC = "(?: u001[bB] | x1[bB] | 033 | e )"
_AFTER_ESC = r"(?: \[ [\d;:?]{0,40} [A-Za-z] | \(B )"

# By their first character. Each has a pattern of its own, since one that starts with a literal is many times faster.
_ESCAPES = {
    "\x1b": rf"\x1b {_AFTER_ESC}",
    "\\": rf"\\ (?: {_SPELLED_ESC} {_AFTER_ESC} | [ux] (?P<hex> (?<=u){_HEX}{{4}} | {_HEX}{{2}} ) | (?P<itself>/) )",
    "^": rf"\^\[ {_AFTER_ESC}",  # As `cat -v` shows a colour code.
    "%": r"% (?P<hex> 0[9AD] | 2[\dA-F] | 3[A-F] | [46]0 | [57][B-E] | (?:3[ad]|2f) (?=[\w%]) )",
    "&": rf"& (?: (?P<entity>{'|'.join(_ENTITIES)}) | \#(?P<decimal>\d{{2,3}}) | \#x(?P<hex>{_HEX}{{2}}) ) ;",
}


def with_white_space(text: str) -> str:
    """Return the text with white space in place of each `\\n`, `\\r` and `\\t`. Every position stays the same."""
    if "\\" not in text:
        return text
    if "\\\\" in text:  # JSON inside JSON.
        text = text.replace("\\\\n", "  \n").replace("\\\\r", "   ").replace("\\\\t", "  \t")
    return text.replace("\\n", " \n").replace("\\r", "  ").replace("\\t", " \t")


def find_escapes(text: str) -> list[re.Match[str]]:
    """Return the colour codes, and the escapes of JSON, URLs and HTML, in order."""
    escapes: list[re.Match[str]] = []
    for first_character, pattern in _ESCAPES.items():
        if first_character in text:
            escapes += compiled(pattern).finditer(text)
    return sorted(escapes, key=re.Match.start)


class Unescaped:
    """A text without its escapes, and the way back from a place in it to the same place in the original."""

    def __init__(self, original: str, escapes: list[re.Match[str]]) -> None:
        pieces = []
        copied_to = 0
        dropped = 0
        self._positions = [0]  # In the new text, just after each escape.
        self._dropped = [0]  # How many characters the new text lacks from that position on.
        self._is_code = [False]  # Whether that escape left nothing.
        for escape in escapes:
            meaning = _meaning(escape)
            pieces += [original[copied_to : escape.start()], meaning]
            copied_to = escape.end()
            dropped += len(escape[0]) - len(meaning)
            self._positions.append(copied_to - dropped)
            self._dropped.append(dropped)
            self._is_code.append(not meaning)
        pieces.append(original[copied_to:])
        self.text = "".join(pieces)

    def in_original(self, span: Span) -> Span:
        """Return where a span of the new text is in the original. Colour codes at its edges stay outside it."""
        from bisect import bisect_right  # Few texts get this far, and hooks should load little.

        start, end, kind = span
        before_start = bisect_right(self._positions, start) - 1
        before_end = bisect_right(self._positions, end) - 1
        while self._positions[before_end] == end and self._is_code[before_end]:
            before_end -= 1
        return start + self._dropped[before_start], end + self._dropped[before_end], kind


def _meaning(escape: re.Match[str]) -> str:
    """Return the character that an escape stands for, or nothing for a colour code."""
    match escape.lastgroup:
        case "hex":
            return chr(int(escape["hex"], 16))
        case "decimal":
            return chr(int(escape["decimal"]))
        case "entity":
            return _ENTITIES[escape["entity"]]
        case "itself":
            return escape["itself"]
    return ""
