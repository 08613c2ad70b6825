"""Replace secrets with `[redacted:KIND]`, in linear time.

Every search starts from a literal, which `re` finds at about the speed of `str.find`, and no
attempt reads far past the word that it starts in. Patterns compile on first use, so a short
message pays for none of them.
"""

import re
from collections.abc import Iterator
from typing import Any

from foldmem.core.text import decode, encode
from foldmem.core.turns import Message, Thinking

Span = tuple[int, int, str]

_SHORTEST = len("a://b:c@d")
_WORD_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
_WORD_MASK = bytes(ord("x") if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_LONG_WORD = b"x" * 16

# Secrets that their issuer's prefix gives away. Each is tried at the start of a long word.
_PREFIXED = rb"""(?x) (?: (?<=\\)[nrt] | (?<=%)[0-9A-F]{2} | [-_]{1,2} )? (?:
    (?P<api_key> sk-(?:ant|proj|or|svcacct|admin)-[\w-]{20,} | sk-(?=[a-z-]*+[A-Z0-9])[\w-]*?[A-Za-z0-9]{20}[\w-]*
        | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,} | AIza[\w-]{30,} | GOCSPX-[\w-]{20,}
        | (?:gsk_|xai-|pplx-|r8_|hf_|lin_api_|ntn_|shp(?:at|ss|ca)_|dop_v1_|sbp_)[A-Za-z0-9]{30,}
        | (?:nvapi|tvly)-[\w-]{30,} | AGE-SECRET-KEY-1\w{50,} | (?<=SG\.)[\w-]{22}\.[\w-]{43} )
  | (?P<aws_key> (?:AKIA|ASIA)[A-Z0-9]{16}\b )
  | (?P<token> gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | gl(?:pat|rt|dt)-[\w-]{20,} | npm_[A-Za-z0-9]{30,}
        | pypi-Ag[\w-]{40,} | dckr_pat_[\w-]{20,} | (?:xox[abeprs]|xapp)-[\w-]{10,} | (?<=ya29\.)[\w.-]{30,} )
  | (?P<jwt> eyJ[\w-]{10,}+\.[\w-]{8,}+\.[\w-]* )
)"""

# It may be a key in brackets, or have a type.
_ASSIGNED = rb"""\\?["']?]?(?:: [\w\[\]| ]{1,30}(?= = ))?[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}\\?["']?"""
# Letters and digits both, and not the start of a call, an index or an attribute.
_OPAQUE = rb"(?=[a-z_+/~-]{0,200}+\d)(?=[\d_+/~-]{0,200}+[a-z])(?![/~])([\w+/~-]{16,}+=*+)(?![(\[]|\.\w)"
_CREDENTIAL = rb"(?=[a-z_.~+/-]{0,200}+\d)([\w.~+/-]{20,}=*)"
_KINDS_OF_KEY = rb"(?:(?<=api.key)|(?<=apikey)|(?<=access.key)|(?<=secret.key)|(?<=private.key)|(?<=accountkey))"
_PASSWORD = rb"""(?=[^\s"'\d]{0,200}+\d)(?![$<{%*\[/])([^\s"'`\\()\[\]{},;.&]{8,200}+)(?![(\[]|\.\w)"""
_QUOTED = rb"""(?<=["'])(?=[^\s"'\d]{0,200}+\d)(?![$<%*\[/]|\w+://)([^\s"'\\{}]{8,200}+)\\?["']"""
_USER = (
    rb"""(?:\[redacted:\w+]|[^\s/:@"']){0,200}+"""  # Text that is synced is redacted again, and our mark has a colon.
)

# Secrets that what stands before them gives away, by the literal to look for. They match in lower case.
_IN_CONTEXT = {
    b"://": [
        ("password", _USER + rb""":(?![$<{*\[]|%[s(]|\d{1,5}[?#,"'])([^\s/"'<>]{1,500})@(?!sha256:)(?=[\w\[])"""),
        ("token", rb"(?=[a-z_-]{0,200}+\d)([\w-]{24,500}+)@"),
        ("token", rb"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{24,})"),
    ],
    b"bearer ": [("token", _CREDENTIAL)],
    b"basic ": [("password", rb"(?:(?<=ion: basic )|(?<=ion.: .basic ))(?!authentication)([a-z0-9+/]{12,}=*)")],
    b"authorization": [("token", _ASSIGNED + rb"(?:token|api-?key|key|bot|ssws) " + _CREDENTIAL)],
    b"key": [
        ("api_key", _KINDS_OF_KEY + _ASSIGNED + _OPAQUE),
        ("api_key", rb"(?<=secret.key)" + _ASSIGNED + _QUOTED),
        ("api_key", rb"(?<=secret.access.key)" + _ASSIGNED + rb"(/[a-z0-9/+]{39})(?![\w/+.])"),  # Not a path.
    ],
    b"secret": [("secret", _ASSIGNED + _OPAQUE), ("secret", _ASSIGNED + rb"([\w~.-]{3}\dq~[\w~.-]{31,})")],  # Azure's.
    b"token": [("token", _ASSIGNED + rb"(?![0-9a-f]{8}-[0-9a-f]{4}-)" + _OPAQUE)],
    b"passw": [("password", rb"(?:or)?d" + _ASSIGNED + value) for value in (_PASSWORD, _QUOTED)],
}
# As in an environment file, where a value with a dot is no attribute, nor one with an underscore a variable.
_IN_ENVIRONMENT = rb"""PASSWORD=(?=[^\s\d]{0,200}+\d)(?![$<%*/])([^\s"'`\\()\[\]{},;&]{8,200}+)(?![(\[])"""
# A name in code, whose only digits belong to well-known words.
_IDENTIFIER = rb"(?:(?:sha|md|oauth|auth|base|utf|argon|pbkdf|_v)\d{1,3}|password[12]|[a-z_])++"

_KEY_BEGINS = rb"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = rb"(?:[\w\s+/=:,.\\]|-(?!----))*+-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_CUT_KEY_BODY = rb"(?:(?:\s|\\[nr])++[A-Za-z0-9+/=]{16,}+)++"


def redact(text: str, keep_lines: bool = False) -> str:
    if len(text) < _SHORTEST:
        return text
    data = encode(text)
    if not (spans := sorted([*_prefixed(data), *_in_context(data), *_private_keys(data)])):
        return text
    pieces, position = [], 0
    for start, end, kind in spans:
        if start >= position:
            pieces += [data[position:start], f"[redacted:{kind}]".encode()]
            pieces += [b"\n"] * (keep_lines and data.count(b"\n", start, end))
        position = max(position, end)
    return decode(b"".join(pieces) + data[position:])


def redact_message(message: Message) -> Message:
    return message._replace(
        text=redact(message.text),
        tool_calls=tuple(call._replace(input=_redact_json(call.input)) for call in message.tool_calls),
        thinking=tuple(map(_redact_thinking, message.thinking)),
        attachments=tuple(item._replace(url=redact(item.url)) for item in message.attachments),
        speaker=message.speaker and redact(message.speaker),
        meta=_redact_json(message.meta),
    )


def _redact_thinking(thought: Thinking) -> Thinking:
    # A provider rejects a signature over changed text.
    text = redact(thought.text)
    return thought if text == thought.text else Thinking(text)


def _redact_json(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {redact(name): _redact_json(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_redact_json(item, key) for item in value]
    if isinstance(value, str):
        # The key is context: {"api_key": "…"} says as much as api_key: ….
        context = f"{key}: "
        redacted = redact(context + value)
        return redacted.removeprefix(context) if redacted.startswith(context) else redact(value)
    return value


def _prefixed(data: bytes) -> Iterator[Span]:
    mask = data.translate(_WORD_MASK) + b" "
    start = mask.find(_LONG_WORD)
    match = re.compile(_PREFIXED).match if start >= 0 else None
    while match and start >= 0:
        if (found := match(data, start)) and found.lastgroup:
            yield *found.span(found.lastgroup), found.lastgroup
        start = mask.find(_LONG_WORD, mask.index(b" ", start))


def _in_context(data: bytes) -> Iterator[Span]:
    lowered = data.lower()
    for literal in filter(lowered.__contains__, _IN_CONTEXT):
        for kind, rest in _IN_CONTEXT[literal]:
            for found in re.finditer(re.escape(literal) + rest, lowered):
                is_bare = _ASSIGNED in rest and lowered[found.start(1) - 1] not in b"\"'"
                if not (is_bare and re.fullmatch(_IDENTIFIER, found[1])):
                    yield *found.span(1), kind
    if b"PASSWORD=" in data:
        yield from ((*found.span(1), "password") for found in re.finditer(_IN_ENVIRONMENT, data))


def _private_keys(data: bytes) -> Iterator[Span]:
    if b"PRIVATE KEY" in data:
        for found in re.finditer(b"%b(?:%b|%b)" % (_KEY_BEGINS, _KEY_BODY, _CUT_KEY_BODY), data):
            yield *found.span(), "private_key"
