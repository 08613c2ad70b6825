"""Judge by a value's own text whether it can be a secret, or is a placeholder or a piece of code."""

import re

from foldmem.redaction.randomness import is_opaque

# A random value of this length may start like a placeholder, or be all capitals, by chance.
_LONG_PASSWORD = r"[\w+!#%*-]{12,}"

# A lookahead for rules: the value that starts here has a digit, or a capital after a small letter.
IS_NOT_PROSE = r"(?=\S{0,200}?(?:\d|[a-z][A-Z]))"

# One word of a command, of four characters or more, without the punctuation that may follow it.
SECRET_WORD = r"""(?P<secret> (?!\[redacted) [^\s"'`\\]{4,2000} (?<![;,)]) )"""

_PLACEHOLDER = r"""(?x)
      [$<{\[(~=\s,]                                         # $TOKEN, <password>, {name}, ~/key
    | [/+] (?! [A-Za-z0-9+/]{20,}= | [A-Za-z0-9+/]{39}$ )   # /run/secrets/db, unless it is base64
    | [!@\#*?] (?: [A-Z]?[a-z_./*]+ | [A-Z_]+ )*+ $                         # !Ref, @file.txt, ******
    | % (?: \( | \w+% | \w$ | \{ )                          # %(name)s, %NAME%, %s, %{name}
    | \.{1,2} [/.]                                          # ./key, ../key
    | (?:https?|op|vault|file):// | arn:                    # Where the secret is kept.
    | [A-Z]+ (?:_[A-Z0-9]+)* $                              # OPENAI_KEY
    | .* (?: \$\{ | \{\{ | \.\.\. | … | \[redacted: )       # A template, or already shortened or redacted.
    | .* (?: \.(?:json|pem|key|txt|p12|ya?ml) | /id_\w+ ) $ # A file's name.
    | (?i: .* (?: your | xxx | example | change.?me | placeholder ) )
    | (?i: \w+ - (?: encoded | hashed | characters? | digits? | bits? | bytes? ) ) $
    | (?i: str | string | int | bytes | number | bool | boolean | any | text ) $
    | (?i: required | optional | mandatory | hashed | hidden | redacted | include | same-origin ) $
    | (?i: true | false | yes | off | enabled | disabled | none | null | nil | undefined ) $
    | (?i: password | secret | token | api.?key ) $
"""

_CODE = r"""(?x)
      [A-Za-z_]+ \d{0,3} (?: [?!]? \. [A-Za-z_]+ \d{0,3} )+ !?   # req.body?.password
    | _* [a-z]+ \d{0,3} (?: _ [a-z]+ \d{0,3} )+                  # oauth2_token
"""


def is_placeholder(value: str) -> bool:
    """Return whether the value stands for a secret without being one: a variable, an example, a type or a path."""
    return re.match(_PLACEHOLDER, value) is not None


def is_code(value: str) -> bool:
    """Return whether the value reads as an attribute, or as a variable's name with underscores."""
    return re.fullmatch(_CODE, value) is not None


def has_letters_and_digits(value: str) -> bool:
    """Return whether the value has at least one of each."""
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def looks_random(value: str) -> bool:
    """Return whether the value has a long run of letters with three or more groups of digits in it.

    A name has one or two groups, as `sha256` and `utf8ToBase64` do.
    """
    for run in re.findall("[A-Za-z0-9+]{12,}", value):
        digit_groups = re.findall(r"\d+", run)
        if len(digit_groups) >= 3 and has_letters_and_digits(run):
            return True
    return False


def is_real_password(match: re.Match[str]) -> bool:
    """Return whether a rule's match is more than a placeholder, such as the one in `user:pass`."""
    value = match["secret"]
    if re.fullmatch(_LONG_PASSWORD, value) and is_opaque(value):
        return "xxxxx" not in value.lower()
    return value.lower() not in ("pass", "passwd") and not is_placeholder(value)
