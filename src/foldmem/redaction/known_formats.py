"""Secrets that are recognised by their own form, wherever they stand: issuers' keys, JWTs and private keys."""

import re

from foldmem.redaction.rules import Rule, Span

_API_KEYS = (
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{20,}",  # Anthropic, OpenAI and OpenRouter: sk-ant-api03-…
    r"sk-(?=[a-z-]*+[A-Z0-9])[\w-]*?[A-Za-z0-9]{20}[\w-]*",  # Any other sk-…, but not sk-learn-is-a-library.
    r"[sr]k_(?:live|test)_\w{16,}",  # Stripe
    r"whsec_\w{24,}",  # A webhook's signing secret
    r"AIza[\w-]{30,}",  # Google
    r"GOCSPX-[\w-]{20,}",  # A Google OAuth client
    r"(?:gsk_|xai-|pplx-|r8_|hf_)[A-Za-z0-9]{30,}",  # Groq, xAI, Perplexity, Replicate, Hugging Face
    r"(?:lin_api_|ntn_|shp(?:at|ss|ca)_)[A-Za-z0-9]{30,}",  # Linear, Notion, Shopify
    r"(?:dop_v1_|sbp_)[A-Za-z0-9]{30,}",  # DigitalOcean, Supabase
    r"(?:nvapi|tvly)-[\w-]{30,}",  # NVIDIA, Tavily
    r"AGE-SECRET-KEY-1\w{50,}",  # age
    r"(?<=SG\.)[\w-]{22}\.[\w-]{43}",  # SendGrid. The dot ends a word, so the prefix is behind the match.
)
_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{30,}",  # GitHub
    r"github_pat_\w{30,}",
    r"gl(?:pat|rt|dt)-[\w-]{20,}",  # GitLab
    r"npm_[A-Za-z0-9]{30,}",
    r"pypi-Ag[\w-]{40,}",
    r"dckr_pat_[\w-]{20,}",  # Docker Hub
    r"(?:xox[abeprs]|xapp)-[\w-]{10,}",  # Slack
    r"(?<=ya29\.)[\w.-]{30,}",  # Google OAuth
)
_AWS_KEY = r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"
_JWT = r"eyJ[\w-]{10,}+\.[\w-]{8,}+\.[\w-]*"

# What may be joined to the front of a key: the n of "\n", the 3D of "%3D", or a dash or two.
_JOINED_IN_FRONT = r"(?:(?<=\\)[nrt]|(?<=%)[0-9A-F]{2}|[-_]{1,2})?"

# The name of the group that matches is the secret's kind.
_PREFIXED_KEY = (
    f"{_JOINED_IN_FRONT}(?:"
    f"(?P<api_key>{'|'.join(_API_KEYS)})"
    f"|(?P<aws_key>{_AWS_KEY})"
    f"|(?P<token>{'|'.join(_TOKENS)})"
    f"|(?P<jwt>{_JWT}))"
).encode()

# Translating text by this table turns every word into x's and all else into spaces, so that `find` finds long words.
_WORD_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
_WORD_MASK = bytes(ord("x") if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_LONG_WORD = b"x" * 16

_KEY_LABEL = r"[A-Z ]{0,30} PRIVATE\ KEY (?:\ BLOCK)? -----"  # RSA PRIVATE KEY-----
_WHOLE_KEY = rf"(?: [\w\s+/=:,.\\] | -(?!----) )*+ -----END\ {_KEY_LABEL}"
_CUT_OFF_KEY = r"(?: (?:\s|\\[nr])++ [A-Za-z0-9+/=]{16,}+ )++"  # Lines of base64, and no END line.

PRIVATE_KEY = Rule(
    "private_key",
    rf"(?P<secret> -----BEGIN\ {_KEY_LABEL} (?: {_WHOLE_KEY} | {_CUT_OFF_KEY} ) )",
    trigger="private key",
)


def find_prefixed_keys(data: bytes) -> list[Span]:
    """Return the span of each key that starts with its issuer's prefix.

    The pattern has too many prefixes to search for quickly, so it is tried only at the start of each long word.
    """
    mask = data.translate(_WORD_MASK) + b" "
    word_start = mask.find(_LONG_WORD)
    if word_start < 0:
        return []

    pattern = re.compile(_PREFIXED_KEY)
    spans = []
    while word_start >= 0:
        match = pattern.match(data, word_start)
        if match and match.lastgroup:
            kind = match.lastgroup
            spans.append((match.start(kind), match.end(kind), kind))
        word_end = mask.index(b" ", word_start)
        word_start = mask.find(_LONG_WORD, word_end)
    return spans
