"""The strict level of redaction, for files that will be published. It would rather take too much than too little."""

import re

from foldmem.redaction import commands, connections
from foldmem.redaction.config_files import redact_settings
from foldmem.redaction.escapes import Unescaped, find_escapes
from foldmem.redaction.named_values import redact_named_values
from foldmem.redaction.names import SECRET_NAME
from foldmem.redaction.randomness import is_opaque
from foldmem.redaction.rules import RuleSet, lower_case, pattern_rule, replace
from foldmem.redaction.standard import redact

# The token of an issuer that is not in the table. Ids, hashes and public keys with a known prefix are none.
_PREFIXED_RANDOM_WORD = r"""
    (?<![\w+-]) -?
    (?! (?: sha\d+ | md5 | toolu | srvtoolu | msg | call | req | resp | rs | fc | chatcmpl | pk | ssh ) [_.-] )
    (?P<secret> (?: [A-Za-z][A-Za-z0-9]{1,11}+ [_.-] ){1,3} [\w-]{24,}+ )
"""


def _has_random_end(match: re.Match[str]) -> bool:
    end = match["secret"][-24:]
    may_be_hash = end.islower() or end.isupper()  # Those follow a dash or a dot, in the names of files.
    if may_be_hash and not re.fullmatch(r"[a-z]{2,6}_[a-z0-9]{40,}", match["secret"]):
        return False
    return is_opaque(end)


_RULES = RuleSet(
    *commands.STRICT,
    commands.setting_of(SECRET_NAME),
    *connections.STRICT,
    pattern_rule("token", _PREFIXED_RANDOM_WORD, check=_has_random_end),
)


def redact_strictly(text: str, file: str = "") -> str:
    """Return the text with `[redacted:KIND]` in place of all that is probably a secret.

    Every line keeps its number. `file` is the name of the text's file, which says whether it holds settings.
    """
    text = redact(text, keep_lines=True)
    text = _redact_probable(text, file)
    return "\n".join(map(_redact_behind_escapes, text.split("\n")))


def _redact_behind_escapes(line: str) -> str:
    """Redact what is probably a secret once a line's escapes are read: all from the first such value to the last."""
    escapes = find_escapes(line)
    if not escapes:
        return line
    unescaped = Unescaped(line, escapes)
    plain = unescaped.text
    redacted = _redact_probable(plain, file="")
    if redacted == plain:
        return line
    start = _common_length(plain, redacted)
    end = len(plain) - _common_length(plain[start:][::-1], redacted[start:][::-1])
    return replace(line, [unescaped.in_original((start, end, "secret"))])


def _common_length(one: str, other: str) -> int:
    """Return how many characters the two texts start with in common."""
    length = 0
    while length < min(len(one), len(other)) and one[length] == other[length]:
        length += 1
    return length


def _redact_probable(text: str, file: str) -> str:
    text = redact_settings(text, file)
    text = replace(text, _RULES.find(text, lower_case(text)))
    return redact_named_values(text)


def redact_value_of(name: str, value: str) -> str:
    """Redact a value strictly, as if it were assigned to the name, which may be a key or a flag."""
    if not name or '"' in value:
        return redact_strictly(value)
    opening = f'{name}="'
    assignment = redact_strictly(f'{opening}{value}"')
    if assignment.startswith(opening):
        value = assignment.removeprefix(opening).removesuffix('"')
    return redact_strictly(value)  # Some rules match only a whole line, which the value was not.


def lines_with_secrets(text: str, redacted: str) -> list[int]:
    """Return the numbers, from 1, of the lines in which `redact_strictly` put a mark when it made `redacted`."""
    numbers = []
    pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
    for number, (before, after) in enumerate(pairs, 1):
        if after.count("[redacted:") > before.count("[redacted:"):
            numbers.append(number)
    return numbers
