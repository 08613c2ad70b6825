"""The standard level's rules for a secret that is assigned to a name, such as `api_key = "…"`.

The patterns are verbose, and all but the last are matched against the text in lower case.
"""

import re

from foldmem.redaction.names import KINDS_OF_KEY
from foldmem.redaction.rules import Rule
from foldmem.redaction.values import HAS_DIGIT

_END_OF_NAME = r"""\\?["']? \]?"""  # The "] of environ["API_KEY"]
_TYPE = r"(?: :\ [\w\[\]| ]{1,30} (?=\ =\ ) )?"  # The ": str | None" of api_key: str | None = …
_OPERATOR = r"[ \t]{0,8} (?: := | => | [:=] ) [ \t]{0,8}"
# All that stands between a name and its value, up to and including any opening quote.
ASSIGNMENT = rf"""{_END_OF_NAME} {_TYPE} {_OPERATOR} \\?["']?"""

_HAS_LETTER = r"(?=[\d_+/~-]{0,200}+[a-z])"
_NOT_CODE = r"(?![(\[]|\.\w)"  # What came before does not start a call, an index or an attribute.
_NOT_UUID = r"(?![0-9a-f]{8}-[0-9a-f]{4}-)"

# Sixteen or more characters, with letters and digits both, and not a path.
_OPAQUE_VALUE = rf"{HAS_DIGIT} {_HAS_LETTER} (?![/~]) (?P<secret> [\w+/~-]{{16,}}+ =*+ ) {_NOT_CODE}"

# A password may be shorter, and may hold signs. It must have a digit, and not start as a variable or a path does.
_PASSWORD_HAS_DIGIT = r"""(?=[^\s"'\d]{0,200}+\d)"""
_BARE_PASSWORD = rf"""
    {_PASSWORD_HAS_DIGIT} (?![$<{{%*\[/])
    (?P<secret> [^\s"'`\\()\[\]{{}},;.&]{{8,200}}+ ) {_NOT_CODE}"""
_QUOTED_PASSWORD = rf"""
    (?<=["']) {_PASSWORD_HAS_DIGIT} (?![$<%*\[/]|\w+://)
    (?P<secret> [^\s"'\\{{}}]{{8,200}}+ ) \\?["']"""

_AWS_SECRET_WITH_SLASH = r"(?P<secret> /[a-z0-9/+]{39} ) (?![\w/+.])"  # It starts like a path, but has 40 characters.
_AZURE_SECRET = r"(?P<secret> [\w~.-]{3} \dq~ [\w~.-]{31,} )"  # abc8Q~…

# The search is for the literal "key", and only then looks behind it for the rest of the name.
_KEY_NAMES = [f"{kind}.key" for kind in KINDS_OF_KEY] + ["apikey", "accountkey"]
_SECRET_KEY_NAME = "key (?:" + "|".join(f"(?<={name})" for name in _KEY_NAMES) + ")"

# A variable whose only digits belong to well-known words, such as sha256_digest.
_VARIABLE = rb"(?:(?:sha|md|oauth|auth|base|utf|argon|pbkdf|_v)\d{1,3}|password[12]|[a-z_])++"

# In an environment file, a value with a dot is no attribute, and one with an underscore is no variable.
_IN_ENVIRONMENT_FILE = r"""
    PASSWORD= (?=[^\s\d]{0,200}+\d) (?![$<%*/])
    (?P<secret> [^\s"'`\\()\[\]{},;&]{8,200}+ ) (?![(\[])"""


def is_not_variable(match: re.Match[bytes]) -> bool:
    """Return whether the value that a rule matched is in quotes, or else does not read as a variable's name."""
    is_quoted = match.string[match.start("secret") - 1] in b"\"'"
    return is_quoted or re.fullmatch(_VARIABLE, match["secret"]) is None


def _assigned(kind: str, name: str, value: str, *, trigger: str) -> Rule:
    return Rule(kind, f"{name} {ASSIGNMENT} {value}", trigger=trigger, any_case=True, check=is_not_variable)


STANDARD = (
    _assigned("api_key", _SECRET_KEY_NAME, _OPAQUE_VALUE, trigger="key"),
    _assigned("api_key", "key (?<=secret.key)", _QUOTED_PASSWORD, trigger="key"),
    _assigned("api_key", "key (?<=secret.access.key)", _AWS_SECRET_WITH_SLASH, trigger="key"),
    _assigned("secret", "secret", _OPAQUE_VALUE, trigger="secret"),
    _assigned("secret", "secret", _AZURE_SECRET, trigger="secret"),
    _assigned("token", "token", _NOT_UUID + _OPAQUE_VALUE, trigger="token"),
    _assigned("password", "passw(?:or)?d", _BARE_PASSWORD, trigger="passw"),
    _assigned("password", "passw(?:or)?d", _QUOTED_PASSWORD, trigger="passw"),
    Rule("password", _IN_ENVIRONMENT_FILE, trigger="passw"),
)
