"""Rules for the credentials of a connection: in URLs, HTTP headers, connection strings and login files.

The patterns are verbose. Those of the standard level are matched against the text in lower case.
"""

from foldmem.redaction.assignments import ASSIGNMENT, is_not_variable
from foldmem.redaction.rules import Rule
from foldmem.redaction.values import IS_NOT_PROSE, SECRET_WORD, is_real_password

# postgres://app:SECRET@db
_PASSWORD_IN_URL = (
    r"://"
    r"""(?: \[redacted:\w+] | [^\s/:@"'] ){0,200}+ :"""  # The user. Synced text is redacted again, and has our marks.
    r"""(?! [$<{*\[] | %[s(] | \d{1,5}[?\#,"'] )"""  # Not a variable, a template or a port.
    r"""(?P<secret> [^\s/"'<>]{1,500} )"""
    r"@ (?!sha256:) (?=[\w\[])"  # A host follows, not the digest of node:18@sha256:….
)
_WEBHOOK_URL = r":// (?: hooks\.slack\.com/services | discord\.com/api/webhooks ) / (?P<secret> [\w/-]{24,} )"

_LONG_TOKEN = r"(?=[a-z_.~+/-]{0,200}+\d) (?P<secret> [\w.~+/-]{20,} =* )"
_OTHER_SCHEMES = "token | api-?key | key | bot | ssws"  # Beside Basic and Bearer.

# Authorization: Basic SECRET, or "Authorization": "Basic SECRET"
_BASIC_LOGIN = r"""
    basic\ (?: (?<=ion:\ basic\ ) | (?<=ion.:\ .basic\ ) )
    (?!authentication) (?P<secret> [a-z0-9+/]{12,} =* )"""

# The strict level takes a token of any scheme from eight characters.
_SHORT_AUTHORIZATION = rf"""
    [Aa]uthorization ["']? :\ ? ["']? (?i: basic | bearer | oauth | {_OTHER_SCHEMES} ) [ ]
    {IS_NOT_PROSE} (?P<secret> [\w.~+/:-]{{8,}} =* )"""

_ONE_COOKIE = r"""[\w.-]{1,100} = [^\s;"'`\\]*+"""
_SEVERAL_COOKIES = rf"Cookie:\ (?P<secret> (?=.{{0,500}}?\d) {_ONE_COOKIE} (?: ;\ {_ONE_COOKIE} )++ )"

_NETRC_LINE = r"machine\ \S{1,200} \s{1,30} login\ \S{1,200} \s{1,30} password\ " + SECRET_WORD

# db:5432:shop:bob:SECRET, from the colon before the port.
_PGPASS_LINE = rf"""
    : (?: [56]\d{{3}} | \* )
    : (?: [A-Za-z][\w-]{{0,60}} | \* )
    : [A-Za-z][\w.@-]{{0,60}}
    : {SECRET_WORD} (?!\S)"""

# A user's name, in any script.
USER = r"[\w.@\x80-\xff-]{1,100}"


def _token_in_url(min_length: int) -> str:
    """Return the pattern for https://SECRET@host."""
    return rf":// (?=[A-Za-z_-]{{0,200}}+\d) (?P<secret> [\w-]{{{min_length},500}}+ ) @"


def _login(pattern: str) -> Rule:
    return Rule("password", pattern, check=is_real_password)


STANDARD = (
    Rule("password", _PASSWORD_IN_URL, trigger="://", any_case=True),
    Rule("token", _token_in_url(min_length=24), trigger="://", any_case=True),
    Rule("token", _WEBHOOK_URL, trigger="://", any_case=True),
    Rule("token", rf"bearer\ {_LONG_TOKEN}", trigger="bearer ", any_case=True),
    Rule("password", _BASIC_LOGIN, trigger="basic ", any_case=True),
    Rule(
        "token",
        rf"authorization {ASSIGNMENT} (?: {_OTHER_SCHEMES} )\ {_LONG_TOKEN}",
        trigger="authorization",
        any_case=True,
        check=is_not_variable,
    ),
)

STRICT = (
    _login(_token_in_url(min_length=16)),
    _login(r"api\.telegram\.org/bot (?P<secret> \d{6,12} : [\w-]{30,} )"),
    _login(_SHORT_AUTHORIZATION),
    _login(_SEVERAL_COOKIES),  # Cookie: theme=dark; sid=…
    _login(rf"""auth=\( ["']{USER}["'] ,\ ? ["']{SECRET_WORD}["'] \)"""),  # Python's auth=("bob", "SECRET")
    _login(r": (?<!\[redacted:) (?P<secret> [^\s:@]{4,200} ) @(?:tcp|unix)\("),  # Go's bob:SECRET@tcp(db:3306)
    _login(_NETRC_LINE),  # machine example.com login bob password SECRET
    _login(_PGPASS_LINE),
)
