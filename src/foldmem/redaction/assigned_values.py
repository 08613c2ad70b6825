"""Deciding whether the value that follows a secret's name is surely a secret, or may be code, prose or an example."""

from typing import Literal

from foldmem.redaction.name_meanings import Meaning
from foldmem.redaction.randomness import is_hex, is_opaque
from foldmem.redaction.rules import compiled
from foldmem.redaction.values import has_letters_and_digits, is_placeholder

# Where a value stands, which says what else it could be.
Place = Literal[
    "string",  # In quotes.
    "setting",  # Without quotes, where no code can be: NAME=value, a connection string, a URL or markup.
    "argument",  # After a flag, or after a variable's name and a space. It may be the next word of a sentence.
    "code",  # Without quotes, after = or a colon. It may be a variable or a type.
    "prose",  # Merely near the name.
]

_MIN_PASSWORD = 6
_MIN_BARE_PASSWORD = 8
_MIN_OPAQUE_KEY = 12
_MIN_KEY = 16
_LONG_KEY = 24

_NEXT_FIELD = r"[&;,] [\w.-]{1,40} [=:]"
_NEXT_FIELD_OF_SETTING = r"[&;] [\w.-]{1,40} ="
_PUNCTUATION = ".,;:)]}>*&"
_FIRST_WORD = r"[^,;&|()\[\]{}>]*"
_EXPRESSION = r"[A-Za-z_$@][\w.$:?!>-]* [(\[{] | .*? (?: \(\) | \|\| | && | => | \)[.;,] )"

_TEMPLATE = r"""(?x)
      [$%] [A-Za-z_][\w.]* %? $ | [@:*&!] [A-Za-z_.]+ \d? $ | [{\[(] .* [}\])] $ | %\(\w+\) | \$ (?: \( | \w+[/:] )
    | (?: pass | env | file ) : | \d+ (?:\.\d+){2,} $
    | .* (?: \$\{ | \{\{ | \{ [\w.]* \} | \.\.\. | … | \*\*\* | \[redacted | :// )
    | (?i: .* (?: xxxxx | your.?(?:api|key|token|secret|pass) | placeholder | redacted ) )
    | (?: ~ | \.{1,2} | /[a-z]{3,} | [A-Z]: ) / | arn: | AWS4-
"""
_NAME = r"[*&]{0,2} [A-Za-z_]\w* (?: (?: [?!]?\. | :: | -> ) [A-Za-z_]\w* )* [?!]?"
_WORD_WITH_DIGITS = r"""(?i)
      (?<![a-z]) (?: v | s | ec | k | x | p | u | i | f | h | [hre]s ) \d{1,5}+ (?-i:(?![a-z]))
    | (?: sha | md | auth | base | utf | argon | pbkdf | int | float | bytes? | char | ed | curve | aes | rsa | pkcs
        | secp\d+[kr] | ipv | http | arg | param
        | field | input | value | str | string | user | form ) _? \d{1,5}
"""
# A variable or a type is named for what it holds: access_token, PrivateKeyTypes, password2.
_ENDS_AS_A_NAME = r"""
    (?: (?<![A-Za-z]) | (?=[A-Z][a-z]) | (?<=[a-z])(?=[A-Z]) )
    (?i: (?: pass(?:word|wd|phrase)? | pwd | secret | token | key | credential ) s? [12]?
       | hash | digest | str | string | bytes | array | buffer | types? | value | field | input | data | ref | id ) $
    | \d _ [a-z]{3,} $"""
_CODE_FOLLOWS = r"[,;)>\]{}] | \ [=|{?+]"
_DIGIT_OR_SIGN = r"\d | [A-Za-z] [!\#$%@^*+~&]"
_CHOSEN_PASSWORD = r"[A-Za-z] [\w@\#$!.]* [\d!]"  # Summer2024!
_DISGUISED_WORD = r"(?<![\w%-]) [A-Za-z]+ [013457@$!] [a-z]{2,}"  # w0rd
_PASSPHRASE = r"[A-Za-z]{3,} (?: - [A-Za-z]{3,} ){3,}"
_SPEAKS_OF_SECRETS = r"(?i) pass | pwd | secret | token | key | invalid | required | missing"


def secret_length(value: str, meaning: Meaning, place: Place, following: str) -> int:
    """Return how many characters at the start of the value are a secret, or 0.

    `value` runs up to the next space or quote, and `following` is the little that comes after it.
    """
    if place == "string" and not following[:1].isspace():
        if _is_secret(value, meaning, place):
            return len(value)
        if not meaning.is_certain:
            return 0
    elif place == "string":  # The first of several words.
        place = "prose"

    next_field = compiled(_NEXT_FIELD_OF_SETTING if place == "setting" else _NEXT_FIELD).search(value)
    field = value[: next_field.start()] if next_field else value
    whole = field.rstrip(_PUNCTUATION)
    first_word = compiled(_FIRST_WORD).findall(whole)[0].rstrip(_PUNCTUATION)
    if first_word != whole:
        # A generated password may have any sign in it.
        is_expression = place != "setting" and compiled(_EXPRESSION).match(whole)
        if meaning.is_certain and not is_expression and is_opaque(whole) and _is_secret(whole, meaning, place):
            return len(whole)

    after = (value + following)[len(first_word) :]
    if after.startswith(("(", "[", "<")) and not after.startswith("</"):  # A call, an index or a generic type.
        return 0
    if place != "string" and _is_variable(first_word, after, place):
        return 0
    return len(first_word) if _is_secret(first_word, meaning, place) else 0


def is_password_with_spaces(value: str) -> bool:
    """Tell a password of several words from a label or a message, such as "Must have 8 characters"."""
    if compiled(_SPEAKS_OF_SECRETS).search(value) or compiled(_TEMPLATE).match(value):
        return False
    return compiled(_DISGUISED_WORD).search(value) is not None


def _is_secret(value: str, meaning: Meaning, place: Place) -> bool:
    if len(value) < _MIN_PASSWORD or compiled(_TEMPLATE).match(value):
        return False
    if len(value) >= _MIN_KEY and is_opaque(value):
        is_uuid = is_hex(value) and value.count("-") == 4
        return meaning.is_certain or not (is_uuid or (place == "prose" and is_hex(value)))
    if value.startswith("-") and place != "string":
        return False
    if not meaning.is_certain:
        is_generated = len(value) >= _MIN_OPAQUE_KEY and has_letters_and_digits(value) and is_opaque(value)
        return is_generated and meaning.kind == "password" and place != "prose" and not is_placeholder(value)
    if meaning.kind == "password":
        return _is_password(value, place)
    if place == "prose" or not has_letters_and_digits(value) or is_placeholder(value):
        return False
    return len(value) >= _MIN_KEY or (is_opaque(value) and len(value) >= _shortest_key(place))


def _shortest_key(place: Place) -> int:
    return _MIN_BARE_PASSWORD if place == "argument" else _MIN_OPAQUE_KEY


def _is_password(value: str, place: Place) -> bool:
    """Judge a value that may have been chosen by a person, and so be short and made of words."""
    is_literal = place in ("string", "setting")
    is_word_and_number = value[: _MIN_PASSWORD - 1].isalpha() and value[-1].isdigit()  # hunter2
    if len(value) < _MIN_BARE_PASSWORD and not is_literal and not (is_word_and_number and place == "code"):
        return False
    is_mixed = has_letters_and_digits(value)
    tail = value.rpartition(".")[2]
    is_long_enough = is_mixed or (len(value) >= _MIN_OPAQUE_KEY and not value.isupper())
    if is_long_enough and (is_opaque(value) or (len(tail) >= _MIN_BARE_PASSWORD and is_opaque(tail))):
        return True
    if is_placeholder(value):
        return False
    if place == "prose":
        return is_mixed and compiled(_CHOSEN_PASSWORD).fullmatch(value) is not None
    if compiled(_DIGIT_OR_SIGN).search(value):
        return True
    if compiled(_SPEAKS_OF_SECRETS).search(value):
        return False
    if place == "setting":
        return len(value) >= _MIN_BARE_PASSWORD
    return place == "string" and compiled(_PASSPHRASE).fullmatch(value) is not None


def _is_variable(word: str, after: str, place: Place) -> bool:
    """Return whether a word without quotes reads as a variable, an attribute or a type. `after` is what follows it."""
    if not compiled(_NAME).fullmatch(word):
        return False
    is_code_around = compiled(_CODE_FOLLOWS).match(after) is not None
    if place == "setting" and not after.startswith((",", ")")):
        return "." in word and compiled(_ENDS_AS_A_NAME).search(word) is not None
    if len(word) >= _LONG_KEY and is_opaque(word):
        return False
    if compiled(_ENDS_AS_A_NAME).search(word):
        return True
    plain = compiled(_WORD_WITH_DIGITS).sub("a", word)
    attribute = plain.rpartition(".")[2]
    if len(attribute) >= _MIN_BARE_PASSWORD and is_opaque(attribute):
        return False
    return (is_code_around and place != "prose") or not has_letters_and_digits(plain)
