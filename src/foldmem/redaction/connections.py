"""Rules for the credentials of a connection: in URLs, HTTP headers, connection strings and login files.

The patterns are verbose. Those with `any_case` are matched against the text in lower case.
"""

import re

from foldmem.redaction.randomness import is_opaque
from foldmem.redaction.rules import Rule, Span, compiled, pattern_rule
from foldmem.redaction.values import IS_NOT_PROSE, SECRET_WORD, is_real_password

# postgres://app:SECRET@db
_PASSWORD_IN_URL = (
    r"://"
    r"""(?: \[redacted:\w+] | [^\s/:@"'] ){0,200}+ :"""  # The user. Synced text is redacted again, and has our marks.
    r"""(?! [$<{*\[] | %[s(] | \d{1,5}[?\#,"'/] )"""  # Not a variable, a template or a port.
    r"""(?P<secret> [^\s/"'<>]{1,2000} | [\w+/=]{20,2000} )"""  # Only base64 may have a slash in it.
    r"@ (?!sha256:) (?=[\w\[])"  # A host follows, not the digest of node:18@sha256:….
)
_GO_DATABASE = r": (?<!\[redacted:) (?P<secret> [^\s:@]{4,200} ) @(?:tcp|unix)\("  # bob:SECRET@tcp(db:3306)
_AZURE_SECRET = r"Q~ (?<=[\w~.-]{3}\dQ~) (?P<secret> [\w~.-]{31,} )"  # abc8Q~…

_BEARER_TOKEN = r"(?:earer|EARER) (?<=[bB].....) [ ] (?P<secret> [\w.~+/%|-]{16,} (?<!\.) =* )"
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

_COOKIE_HEADER = r"""cookie (?: s? \\*["']? \ ?[:=] | (?<=--cookie) ) \ ? \\*["']? (?P<cookies> [^\n"']{1,8000} )"""
_COOKIE = r"(?<![\w.-]) [\w.-]{1,100} = (?P<secret> [\w%.:+/=|~-]{16,}+ ) (?![(\[])"

_NETRC_LINE = r"machine\ \S{1,200} \s{1,30} login\ \S{1,200} \s{1,30} password\ " + SECRET_WORD
_QUOTE = r"""\\{0,7}["']"""
_LOGIN_PAIR = rf"""
    (?: auth= | Auth | login | Credentials? ) \(
    {_QUOTE} [^\s"':]{{1,100}} ["'] ,\ ? {_QUOTE} (?=[^\s"']{{0,200}}?(?:\d|[a-z][A-Z])) {SECRET_WORD} {_QUOTE} \)"""

# db:5432:shop:bob:SECRET, from the colon before the port.
_PGPASS_LINE = rf"""
    : (?: [56]\d{{3}} | \* )
    : (?: [A-Za-z][\w-]{{0,60}} | \* )
    : [A-Za-z][\w.@-]{{0,60}}
    : {SECRET_WORD} (?!\S)"""

# A user's name, in any script.
USER = r"""[^\s:"'=]{0,100}"""


def _token_in_url(min_length: int) -> str:
    """Return the pattern for https://SECRET@host."""
    return rf":// (?=[A-Za-z_-]{{0,200}}+\d) (?P<secret> [\w-]{{{min_length},500}}+ ) @"


def _login(pattern: str, *triggers: str) -> Rule:
    return pattern_rule("password", pattern, *triggers, check=is_real_password)


def _is_not_an_example(match: re.Match[str]) -> bool:
    """Return whether a URL's password is more than the word for one, as a manual writes it."""
    return match["secret"].lower() not in ("password", "passwd", "pass", "pwd", "token", "redacted")


def _is_token(match: re.Match[str]) -> bool:
    """Tell a token from the next word of a sentence, or a variable's name."""
    token = match["secret"]
    return is_opaque(token) or (len(token) >= 20 and re.search(r"\d\d", token) is not None)


def _find_cookies(text: str, lowered: str) -> list[Span]:
    """Return the span of each random value in a header of cookies. Others, such as a theme, say nothing secret."""
    spans = []
    for header in compiled(_COOKIE_HEADER).finditer(lowered):
        for cookie in compiled(_COOKIE).finditer(text, *header.span("cookies")):
            if is_opaque(cookie["secret"]):
                spans.append((cookie.start("secret"), cookie.end("secret"), "token"))
    return spans


STANDARD = (
    pattern_rule("password", _PASSWORD_IN_URL, "@", "://", check=_is_not_an_example),
    pattern_rule("token", _token_in_url(min_length=24), "@", "://"),
    pattern_rule("token", _BEARER_TOKEN, "bearer ", check=_is_token),
    pattern_rule("password", _BASIC_LOGIN, "auth", "basic ", any_case=True),
    pattern_rule("secret", _AZURE_SECRET, "~", "q~"),
    Rule(("cookie",), _find_cookies),
    _login(_GO_DATABASE, "@", "@tcp("),
    _login(_NETRC_LINE, "pass", "machine "),  # machine example.com login bob password SECRET
    _login(_LOGIN_PAIR, "auth", "auth=("),  # auth=("bob", "SECRET")
    _login(_LOGIN_PAIR, "auth", "auth("),  # SetBasicAuth("bob", "SECRET")
    _login(_LOGIN_PAIR, "cred", "credential"),
    _login(_LOGIN_PAIR, "(", "login("),
)

STRICT = (
    _login(_token_in_url(min_length=16)),
    _login(r"api\.telegram\.org/bot (?P<secret> \d{6,12} : [\w-]{30,} )"),
    _login(_SHORT_AUTHORIZATION),
    _login(_SEVERAL_COOKIES),  # Cookie: theme=dark; sid=…
    _login(rf"""auth=\( ["']{USER}["'] ,\ ? ["']{SECRET_WORD}["'] \)"""),  # Even a plain word.
    _login(_GO_DATABASE),
    _login(_PGPASS_LINE),
)
