"""What the name of a variable, setting, flag or header says about its value, at the standard level.

A name is read as words, so `clientSecret`, `CLIENT_SECRET`, `--client-secret` and "client secret" are the same.
"""

from functools import lru_cache
from typing import NamedTuple

from foldmem.redaction.rules import compiled


class Meaning(NamedTuple):
    """The kind of secret that a name stands for. If it is not certain, harmless things have such names too."""

    kind: str
    is_certain: bool


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = r"[A-Z]+(?![a-z]) | [A-Z]?[a-z]+"

# The word that says "secret", with what may be joined to its front, as in PGPASSWORD or apikey.
_HEAD = r"""
      (?P<password> [a-z]* pass (?:word|wd|phrase|code) s?
                  | (?:db|key|store|smtp|mail|admin|root|user|ssh|ftp|require|sql|redis)? (?:pass|pwd|pw) )
    | (?P<secret> [a-z]* secrets? )
    | (?P<token> [a-z]* token | pat )
    | (?P<header> authorization )
    | (?P<api_key> (?P<joined>[a-z]*?) keys? )
    | (?P<login> auth | credentials? | creds? )
    | (?P<signature> sig | signature )
"""

_KINDS_OF_KEY = _words("""
    api access secret private priv account auth client consumer service app application license licence master signing
    sign encryption encrypt crypto aes hmac jwt subscription shared preshared admin deploy server write webhook""")
_KINDS_OF_TOKEN = _words("api auth oauth access bearer bot refresh secret private security session personal admin")

# Before "key", "token" or "pass", these make it something else.
_HARMLESS_BEFORE = _words("""
    cache sort public pub publishable partition foreign primary idempotency object row map hash index lookup group
    routing dedup dedupe unique bucket site host gpg pgp kms websocket translation message meta query
    page next prev previous continuation pagination cursor sync resume cancel cancellation lock lease change
    eos bos pad unk sep cls mask stop max min design address contract
    existing forgot show hide hashed has is first second third last final single multi render test tests must all""")
_HARMLESS_BEFORE_ANY = _words("existing forgot show hide hashed has is public")

# After the word, these leave its meaning as it is.
_NEUTRAL_AFTER = _words("""
    base prod production staging stage dev test live old new data value val string str text raw plain plaintext b hex
    v key secret token primary secondary confirm confirmation header""")
# These name something about the secret, and not the secret.
_HARMLESS_AFTER = _words("""
    id ids name names file files filename path dir url uri endpoint type kind length len size count hash digest sha
    checksum fingerprint thumbprint arn ref version prefix suffix pattern regex format algorithm alg method mode field
    env var label address user username domain provider policy usage limit index code commit uuid guid etag""")


@lru_cache(maxsize=1_024)
def meaning_of(name: str) -> Meaning | None:
    """Return what the name says, or None if it does not say "secret". It may start with the `?` or `&` of a URL."""
    words = [word.lower() for word in compiled(_WORD).findall(name)]
    for position in reversed(range(len(words))):
        head = compiled(_HEAD).fullmatch(words[position])
        if not head or not head.lastgroup:
            continue
        after = words[position + 1 :]
        if not _HARMLESS_AFTER.isdisjoint(after):
            return None
        before = head["joined"] or (words[position - 1] if position else "")
        meaning = _meaning(head.lastgroup, words[position], before, name)
        if meaning and not _NEUTRAL_AFTER.issuperset(after):
            return meaning._replace(is_certain=False)
        if meaning or before in _HARMLESS_BEFORE:
            return meaning
    return None


def _meaning(group: str, word: str, before: str, name: str) -> Meaning | None:
    """Return the meaning of the word that matched this group of `_HEAD`, given the word before it."""
    is_in_url = name.startswith(("?", "&"))
    is_variable = name.isupper() and bool(before)
    if before in _HARMLESS_BEFORE_ANY:
        return None
    match group:
        case "password":
            is_short = word in ("pass", "pwd", "pw")  # Alone, these are also a test's result and a folder.
            if is_short and before in _HARMLESS_BEFORE:
                return None
            return Meaning("password", is_certain=name not in ("pass", "PASS", "PWD"))
        case "secret":
            return Meaning("secret", is_certain=True)
        case "header":
            return Meaning("token", is_certain=True)
        case "token" if word == "pat":
            return Meaning("token", is_certain=False) if before else None
        case "token":
            if before in _HARMLESS_BEFORE:
                return None
            is_known_kind = before in _KINDS_OF_TOKEN or word.removesuffix("token") in _KINDS_OF_TOKEN
            return Meaning("token", is_certain=is_known_kind or is_variable or name.startswith("-"))
        case "api_key":
            if before in _KINDS_OF_KEY:
                return Meaning("api_key", is_certain=True)
            is_own_word = word in ("key", "keys")  # And not the end of "monkey" or "hotkey".
            if is_own_word and before not in _HARMLESS_BEFORE and (before or is_in_url or name in ("--key", "KEY")):
                return Meaning("api_key", is_certain=False)
        case "login":
            return Meaning("secret", is_certain=False)
        case "signature" if is_in_url:
            return Meaning("token", is_certain=False)
    return None
