"""The strict level of redaction, for files that will be published. It would rather take too much than too little."""

from foldmem.core.text import decode, encode
from foldmem.redaction import commands, connections
from foldmem.redaction.config_files import redact_settings
from foldmem.redaction.named_values import redact_named_values
from foldmem.redaction.rules import RuleSet, replace
from foldmem.redaction.standard import redact

_RULES = RuleSet(*commands.STRICT, *connections.STRICT)


def redact_strictly(text: str, file: str = "") -> str:
    """Return the text with `[redacted:KIND]` in place of all that is probably a secret.

    Every line keeps its number. `file` is the name of the text's file, which says whether it holds settings.
    """
    text = redact(text, keep_lines=True)
    text = redact_settings(text, file)
    data = encode(text)
    text = decode(replace(data, _RULES.find(data)))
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
