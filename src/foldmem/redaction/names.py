"""The strict level's patterns for the names of variables, settings, flags and headers. They are verbose."""

import re

# The words before "key" and "token" that make it a secret, as in `api_key` and `access_token`.
_KIND_OF_KEY = "(?:api|access|secret|private|licen[cs]e|master|signing|encryption|subscription)"
_KIND_OF_TOKEN = "(?:api|auth|access|bearer|bot|refresh)"

# A name that says that its value is a secret: password, DB_PASS, admin.pw, apiKey, GITHUB_TOKEN.
SECRET_NAME = rf"""(?:
    (?i: pass(?:word|wd|phrase)
       | (?: (?<![a-z]) | (?<=db) ) (?:pass|pwd)
       | (?<=[_.-]) pw
       | secret
       | {_KIND_OF_KEY} [\ _-]? key
       | {_KIND_OF_TOKEN} [_-]? token )
    | _TOKEN
)"""

# A name that harmless things have too, so the value must mix letters and digits, or be long: token, ?sig, X-Auth.
AMBIGUOUS_NAME = r"""(?:
    (?i: token | authorization | cookie | credentials? | auth_?ident
       | (?<=[?&]) (?:key|sig)
       | (?<=-) (?:signature|auth) )
    | _KEY | _PAT | _AUTH
)"""

# A name that mostly harmless things have, so the value must look random: key, salt, TOKEN_FOR_CI.
VAGUE_NAME = r"""(?:
    (?i: keys? | tokens | secrets | auth | salt )
    | (?:KEY|TOKEN|SECRET|PASSWORD) _ (?!ID) [A-Z_]{1,30}
)"""

# What may follow a name without changing its meaning: API_KEY_2, API_KEY_PROD, SECRET_KEY_BASE.
NAME_SUFFIX = r"(?i: [_-]? (?: \d{1,2} | prod(?:uction)? | staging | dev | test | live | old | new | base | data ) )?"

_HARMLESS_NAME = r"""(?ix)
    (?<![a-z])
    (?: (?:cache|sort|public|partition|foreign|idempotency) _key
      | (?:eos|bos|pad|unk|sep|cls|mask|stop|max|min) _token
      | existing_?secret
      | (?:forgot|show|hide) _?password
      | (?:first|second|third|last|final|single|multi|render|tests|must|all) [_-]pass
    ) $
"""


def is_harmless(name: str) -> bool:
    """Return whether the name only looks like a secret's, as `CACHE_KEY` does. Only its end is read."""
    return re.search(_HARMLESS_NAME, name) is not None
