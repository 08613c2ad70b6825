"""Secrets that their place gives away: in a command, a header, an address, or a format of credentials."""

import re

from foldmem.redaction.names import PLAIN_NAME, is_stand_in

_WORD = r"""(?!\[redacted)[^\s"'`\\]{4,2000}(?<![;,)])"""
_OPTIONS = r"(?:(?:[^\n|;]|(?<=\\)\n|(?<=\\\r)\n){0,300}?\ )??"  # A command goes on after a backslash.
_NOT_PROSE = r"(?=\S{0,200}?(?:\d|[a-z][A-Z]))"
# In each, the one group is the secret.
_PLACES = (
    rf"""curl\ {_OPTIONS}(?:-u|--user|--proxy-user)[\ =]?["']?[\w.@-]{{1,100}}:({_WORD})""",
    rf"""curl\ {_OPTIONS}(?:-b|--cookie)\ ["']?\w{{1,100}}={_NOT_PROSE}({_WORD})""",
    rf"""https?\ {_OPTIONS}(?:-a|--auth)\ ["']?[\w.@-]{{1,100}}:({_WORD})""",
    rf"""mysql\w{{0,10}}\ {_OPTIONS}-p(?!ort\b)["']?({_WORD})""",
    rf"""sshpass\ -p\ ?["']?({_WORD})""",
    rf"""(?:(?:docker|podman|az|oc)\ login|mongo(?:sh|dump|restore)?)\ {_OPTIONS}-p\ ["']?({_WORD})""",
    rf"""redis-cli\ {_OPTIONS}-a\ ["']?({_WORD})""",
    rf"""-pass(?:in|out)?\ pass:({_WORD})""",
    rf"""ConvertTo-SecureString\ (?:-String\ )?["']({_WORD})""",
    rf"""(?:ENV|setx|setenv|set\ -[gUx]{{1,3}}|config(?:ure)?\ set)\ \S{{0,200}}?{PLAIN_NAME}\ ["']?({_WORD})""",
    rf"""requirepass\ "?{_NOT_PROSE}({_WORD})""",
    r"(?:PASSWORD|IDENTIFIED\ BY|identified\ by|with\ password)\ '([^\s']{4,200})'",
    rf"""auth=\(["'][\w.@-]{{1,100}}["'],\ ?["']({_WORD})["']\)""",
    r"""[Aa]uthorization["']?:\ ?["']?(?:[Bb]asic|[Bb]earer|Bot|Api-?Key|Key|SSWS|OAuth)\ """
    + rf"{_NOT_PROSE}([\w.~+/:-]{{8,}}=*)",
    r"""Cookie:\ ((?=.{0,500}?\d)[\w.-]{1,100}=[^\s;"'`\\]*+(?:;\ [\w.-]{1,100}=[^\s;"'`\\]*+)++)""",
    r"://(?=[A-Za-z_-]{0,200}+\d)([\w-]{16,200})@",
    r"api\.telegram\.org/bot(\d{6,12}:[\w-]{30,})",
    r":(?<!\[redacted:)([^\s:@]{4,200})@(?:tcp|unix)\(",  # Go's DSN.
    rf"machine\ \S{{1,200}}\s{{1,30}}login\ \S{{1,200}}\s{{1,30}}password\ ({_WORD})",  # .netrc
    rf":(?:[56]\d{{3}}|\*):(?:[A-Za-z][\w-]{{0,60}}|\*):[A-Za-z][\w.@-]{{0,60}}:({_WORD})(?!\S)",  # .pgpass
)
# One by one, each is found by its first letters, which is many times faster than all in one pattern.
_PATTERNS = [re.compile(place, re.VERBOSE) for place in _PLACES]


def without_logins(text: str) -> str:
    for pattern in _PATTERNS:
        if (clean := pattern.sub(_hidden, text)) != text:
            text = pattern.sub(_hidden, clean)  # A command may hold two, as for a proxy and a server.
    return text


def _hidden(found: re.Match[str]) -> str:
    if is_stand_in(found[1]) or re.fullmatch("(?i)pass(?:wd)?", found[1]):
        return found[0]
    text = found.string
    return f"{text[found.start() : found.start(1)]}[redacted:password]{text[found.end(1) : found.end()]}"
