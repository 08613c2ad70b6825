"""What a name or a value says about being a secret, wherever it stands."""

import re

PLAIN_NAME = r"""(?: (?i: pass(?:word|wd|phrase) | (?:(?<![a-z])|(?<=db))(?:pass|pwd) | (?<=[_.-])pw | secret
    | (?:api|access|secret|private|licen[cs]e|master|signing|encryption|subscription)[\ _-]?key
    | (?:api|auth|access|bearer|bot|refresh)[_-]?token ) | _TOKEN )"""
# These are also the names of harmless things, so the value must have letters and digits, or be long.
DOUBTFUL_NAME = r"""(?: (?i: token | authorization | cookie | credentials? | (?<=[?&])(?:key|sig)
    | (?<=-)(?:signature|auth) | auth_?ident ) | _KEY | _PAT | _AUTH )"""
# And these mostly are, so it must look random.
VAGUE_NAME = r"(?: (?i: keys? | tokens | secrets | auth | salt ) | (?:KEY|TOKEN|SECRET|PASSWORD)_(?!ID)[A-Z_]{1,30} )"
VARIANT = r"(?i: [_-]?(?:\d{1,2}|prod(?:uction)?|staging|dev|test|live|old|new|base|data) )?"
CODE = r"[A-Za-z_]+\d{0,3}(?:[?!]?\.[A-Za-z_]+\d{0,3})+!?|_*[a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+"

_HARMLESS_NAME = re.compile(
    r"""(?ix) (?<![a-z]) (?: (?:cache|sort|public|partition|foreign|idempotency)_key
    | (?:eos|bos|pad|unk|sep|cls|mask|stop|max|min)_token | existing_?secret | (?:forgot|show|hide)_?password
    | (?:first|second|third|last|final|single|multi|render|tests|must|all)[_-]pass )$"""
)
_STAND_IN = re.compile(
    r"""(?x) [$<{\[(~=\s,] | [/+](?![A-Za-z0-9+/]{20,}=|[A-Za-z0-9+/]{39}$) | [!@\#*?][A-Za-z_./*-]*$
    | %(?:\(|\w+%|\w$|\{) | \.{1,2}[/.] | (?:https?|op|vault|file):// | arn: | [A-Z]+(?:_[A-Z0-9]+)*$
    | .*(?:\$\{|\{\{|\.\.\.|…|\[redacted:|\.(?:json|pem|key|txt|p12|ya?ml)$|/id_\w+$)
    | (?i: .*(?:your|xxx|example|change.?me|placeholder) | \w+-(?:encoded|hashed|characters?|digits?|bits?|bytes?)$
        | (?:str|string|int|bytes|number|bool|boolean|any|text|required|optional|mandatory|hashed|hidden|redacted|true
        | false|yes|off|enabled|disabled|none|null|nil|undefined|password|secret|token|api.?key|include
        | same-origin)$ )"""
)


def is_harmless(name: str) -> bool:
    """Such as `CACHE_KEY`. Only its end is read."""
    return bool(_HARMLESS_NAME.search(name))


def is_stand_in(value: str) -> bool:
    """A placeholder, a variable, a type, or where the secret is kept."""
    return bool(_STAND_IN.match(value))


def is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def looks_random(value: str) -> bool:
    """In a name, digits come in one or two groups, as in `sha256` or `utf8ToBase64`."""
    runs = re.findall("[A-Za-z0-9+]{12,}", value)
    return any(len(re.findall(r"\d+", run)) > 2 and is_mixed(run) for run in runs)
