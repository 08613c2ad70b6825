"""Describe a kind of secret as a rule, find where rules match, and replace what they find.

All of this works on UTF-8 bytes, where lower-casing moves no position. Hooks run it, so a pattern is compiled only
once its trigger has been seen, and a short message pays for none.
"""

import re
from collections.abc import Callable, Iterable

Span = tuple[int, int, str]  # Where a secret starts, where it ends, and its kind.

_CONTINUATION_BYTES = range(0x80, 0xC0)  # In UTF-8, these never start a character.


class Rule:
    """One way to recognise a secret.

    `kind` names it in the mark that replaces it.
    `pattern` is a verbose regular expression with a group named `secret`. To keep the search linear, it should start
    with a literal, which `re` finds about as fast as `str.find`, and read only a bounded way past the secret.
    `trigger` is lower-case text without which the pattern is not tried.
    `any_case` matches the pattern against the text in lower case.
    `check` may turn a match down.
    """

    def __init__(
        self,
        kind: str,
        pattern: str,
        *,
        trigger: str = "",
        any_case: bool = False,
        check: Callable[[re.Match[bytes]], bool] | None = None,
    ) -> None:
        self.kind = kind
        self.pattern = pattern.encode()
        self.trigger = trigger.encode()
        self.any_case = any_case
        self.check = check

    def find(self, data: bytes) -> list[Span]:
        """Return the span of each secret that this rule finds in the data."""
        spans = []
        for match in re.finditer(self.pattern, data, re.VERBOSE):
            if self.check is None or self.check(match):
                spans.append((match.start("secret"), match.end("secret"), self.kind))
        return spans


class RuleSet:
    """Rules that are applied together. Each trigger is looked for once, however many rules share it."""

    def __init__(self, *rules: Rule) -> None:
        self._by_trigger: dict[bytes, list[Rule]] = {}
        for rule in rules:
            self._by_trigger.setdefault(rule.trigger, []).append(rule)

    def find(self, data: bytes) -> list[Span]:
        """Return the spans that any of the rules find. They may overlap, and are in no order."""
        lowered = data.lower()
        spans = []
        for trigger, rules in self._by_trigger.items():
            if lowered.find(trigger) >= 0:  # On short bytes, `in` is several times slower.
                for rule in rules:
                    spans += rule.find(lowered if rule.any_case else data)
        return spans


def mark(kind: str) -> str:
    """Return the text that stands in place of a secret of this kind."""
    return f"[redacted:{kind}]"


def replace(data: bytes, spans: Iterable[Span], keep_lines: bool = False) -> bytes:
    """Return the data with a mark in place of each span. Spans that overlap get one mark, of the first one's kind.

    With `keep_lines`, the line breaks inside a secret stay, so that every later line keeps its number.
    """
    pieces = []
    position = 0
    for start, end, kind in sorted(spans):
        if start >= position:
            pieces.append(data[position:start])
            pieces.append(mark(kind).encode())
            if keep_lines:
                pieces.append(b"\n" * data.count(b"\n", start, end))
        position = max(position, _end_of_character(data, end))
    pieces.append(data[position:])
    return b"".join(pieces)


def _end_of_character(data: bytes, position: int) -> int:
    """Move on to the next boundary between characters. A pattern's limit counts bytes, so it may stop inside one."""
    while position < len(data) and data[position] in _CONTINUATION_BYTES:
        position += 1
    return position
