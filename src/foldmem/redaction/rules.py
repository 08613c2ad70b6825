"""Describe a kind of secret as a rule, find where rules match, and replace what they find.

Hooks run this, so a pattern is compiled only once its trigger has been seen, and a short message pays for none.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

Span = tuple[int, int, str]  # Where a secret starts, where it ends, and its kind.


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a verbose pattern on its first use. Its classes, such as `\\w`, match only ASCII."""
    return re.compile(pattern, re.VERBOSE | re.ASCII)


def lower_case(text: str) -> str:
    """Return the text in lower case, with `?` for each character beyond ASCII, so that no position moves."""
    if text.isascii():
        return text.lower()
    return text.encode("ascii", "replace").lower().decode()


class Rule:
    """One way to recognise a secret.

    `triggers` are lower-case texts that must all be there for the rule to be tried. Each first trigger costs a pass
    over all text, so rules share theirs. One of a single character costs next to nothing.
    `find` returns the spans of the secrets in a text. It is also given that text in lower case.
    """

    def __init__(self, triggers: tuple[str, ...], find: Callable[[str, str], list[Span]]) -> None:
        self.first_trigger, *self.other_triggers = triggers
        self.find = find


def pattern_rule(
    kind: str,
    pattern: str,
    *triggers: str,
    any_case: bool = False,
    check: Callable[[re.Match[str]], bool] | None = None,
) -> Rule:
    """Return a rule that finds the group named `secret` of a verbose regular expression.

    To keep the search linear, the pattern should start with a literal, which `re` finds about as fast as `str.find`,
    and read only a bounded way past the secret. `any_case` matches it against the text in lower case. `check` may
    turn a match down.
    """

    def find(text: str, lowered: str) -> list[Span]:
        spans = []
        for match in compiled(pattern).finditer(lowered if any_case else text):
            if check is None or check(match):
                spans.append((match.start("secret"), match.end("secret"), kind))
        return spans

    return Rule(triggers or ("",), find)


class RuleSet:
    """Rules that are applied together. Each first trigger is looked for once, however many rules share it."""

    def __init__(self, *rules: Rule) -> None:
        self._by_trigger: dict[str, list[Rule]] = {}
        for rule in rules:
            self._by_trigger.setdefault(rule.first_trigger, []).append(rule)

    def find(self, text: str, lowered: str) -> list[Span]:
        """Return the spans that any of the rules find, in no order. `lowered` is the text after `lower_case`."""
        spans = []
        for first_trigger, rules in self._by_trigger.items():
            if first_trigger in lowered:
                for rule in rules:
                    if all(trigger in lowered for trigger in rule.other_triggers):
                        spans += rule.find(text, lowered)
        return spans


def mark(kind: str) -> str:
    """Return the text that stands in place of a secret of this kind."""
    return f"[redacted:{kind}]"


def without_marks(text: str) -> str:
    """Return the text without the marks that stand for its secrets."""
    return compiled(r"\[redacted:\w{1,40}\]").sub("", text)


def replace(text: str, spans: Iterable[Span], keep_lines: bool = False) -> str:
    """Return the text with a mark in place of each span.

    Spans that overlap get one mark. It has the kind of the one that starts first or, of those, is listed first.
    With `keep_lines`, the line breaks inside a secret stay, so that every later line keeps its number.
    """
    pieces = []
    position = 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            pieces.append(text[position:start])
            pieces.append(mark(kind))
        if keep_lines:
            pieces.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)
