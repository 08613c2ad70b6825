"""Telling text that a generator made from text that a person made up, such as a variable's name."""

from foldmem.redaction.rules import compiled

_CONSONANT = "[b-df-hj-np-tv-xz]"

_START_OF_WORD = "(?=[A-Z][a-z]{2})"  # In camelCase.

# A character that would be unusual at its place in a word.
_SURPRISE = rf"""
      (?<=[A-Za-z]) \d | (?<=\d) [A-Za-z]       # Letters meet digits.
    | (?<=[a-z]) [A-Z] | (?<=[A-Z]{{2}}) [a-z]  # The case changes.
    | (?i: [jqxz]                               # A rare letter, or consonants that are hard to say together.
         | (?<={_CONSONANT}{{2}}) [bcdfgkmnpvw]
         | (?<={_CONSONANT}{{3}}) {_CONSONANT}
         | (?<=[kvw]) [bcdfgklmprtvw]
         | (?<=[bdfghkmptvw]) [kvw] )
    | [!\#$%&*+?@^~]
"""
_HEX_OR_UUID = r"(?=[0-9-]*+[a-fA-F]) (?=[a-fA-F-]*+\d) [0-9a-fA-F-]{16,}"

# About half of a random string's characters are surprises, and a twentieth of a name's.
_MIN_SHARE = 0.25
_MIN_SHARE_WITHOUT_DIGIT = 0.4  # For a short value. An acronym looks random, as in XMLRPCServer.
_SHORT = 24
_JUDGED_LENGTH = 120


def is_opaque(value: str) -> bool:
    """Return whether the value reads as random characters, and not as words."""
    value = value[:_JUDGED_LENGTH]
    if is_hex(value):
        return True
    if len(value) < _SHORT and not any(map(str.isdigit, value)):
        return share_of_surprises(value) >= _MIN_SHARE_WITHOUT_DIGIT
    return share_of_surprises(value) >= _MIN_SHARE


def share_of_surprises(value: str) -> float:
    """Return the share of the value's characters that would be unusual at their place in a word."""
    words = compiled(_START_OF_WORD).sub(" ", value)
    return len(compiled(_SURPRISE).findall(words)) / max(len(value), 1)


def is_hex(value: str) -> bool:
    """Return whether the value is written as a hash or a UUID is."""
    return compiled(_HEX_OR_UUID).fullmatch(value) is not None
