"""Secrets that their names give away. Stricter than the log's redaction: a repo is for publishing."""

import re

from foldmem.core.redaction import redact

_PLAIN_NAME = r"""(?i: pass(?:word|wd|phrase) | (?<=[_.-])(?:pass|pwd) | secret
    | (?:api|access|secret|private|licen[cs]e|master|signing|encryption|subscription)[\ _-]?key
    | (?:api|auth|access|bearer|bot|refresh)[_-]?token ) | _TOKEN"""
# These are also the names of harmless things, so the value must look random too.
_DOUBTFUL_NAME = r"(?i: token | authorization | cookie | credentials? | (?<=[?&])(?:key|sig) ) | _KEY | _PAT | _AUTH"
_BETWEEN = r"""(?: (?:\\?["'\]*`]){0,3} [ \t]{0,30} (?: :=|=>|[:=](?![:=]) | (?<=\ )is\ | (?<="\ )value= ) \*{0,2}
        [ \t]{0,30} (?: [|>]-?\r?\n\ {1,30} )?
    | > (?=[^<\n]{1,500}</) )"""
_AFTER_FLAG = r"""(?: ["']?,\s{0,30}(?=["']) | ["']?\r?\n\ {0,30}-\  | \ )"""
_VALUE = r"""(?: (?P<quote>\\?["'`]) (?i:bearer\ |token\ )?+ (?P<quoted>(?:(?!(?P=quote))[^\n]){1,500}+) (?=(?P=quote))
    | (?i:bearer\ |token\ )?+ (?P<bare>[^\s"'`\\()\[\]{}<>,;&]{1,500}+) (?<![.:]) (?![(\[{]|<[^/])
    | (?P<ending>[\w-]{1,500}+) (?=\.(?!\S)) )"""
_NAMED = re.compile(
    rf"""(?x) (?P<flag>--[a-z-]{{0,30}}?(?=token|secret|pass|api.?key))?
    (?: (?P<plain>{_PLAIN_NAME}) | {_DOUBTFUL_NAME} )
    (?P<between> {_BETWEEN} | (?(flag){_AFTER_FLAG}|(?!)) ) {_VALUE}"""
)
_LOGIN = re.compile(
    r"""(?x) ( \bcurl\b[^\n]{0,300}?\ (?:-u|--user)[\ =]["']?[\w.@-]{1,100}:
        | \bmysql\w*\ (?:[^\n|;]{0,200}?\ )?-p["']? )
    (?![$<{\[]|(?i:pass|your))[^\s"'`\\]{4,200} | (https?://) (?=[A-Za-z_-]*\d) [\w-]{16,200} (?=@)"""
)
_STAND_IN = r"""(?x) [$<{\[(*%~/=+\s,] | [!@\#][A-Za-z_./-]*$ | \.{1,2}[/.] | https?: | [A-Z]+(?:_[A-Z0-9]+)*$
    | .*(?:\$\{|\.\.\.|…|\[redacted:)
    | (?i: .*(?:your|xxx|example|change.?me|placeholder) | (?:str|string|number|boolean|required|optional|true|false
        | none|null|undefined|password|secret|token|api.?key|include|same-origin)$ )"""
_CODE = r"[A-Za-z_]+\d{0,3}(?:[?!]?\.[A-Za-z_]+\d{0,3})+!?|_*[a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+"


def without_secrets(text: str) -> str:
    """Every line keeps its number."""
    text = redact(text, keep_lines=True)
    return _LOGIN.sub(r"\1\2[redacted:password]", _NAMED.sub(_hidden, text))


def _hidden(found: re.Match[str]) -> str:
    group = next(name for name in ("quoted", "bare", "ending") if found[name])
    value = "[redacted:secret]" if _is_secret(found, found[group]) else _NAMED.sub(_hidden, found[group])
    return found.string[found.start() : found.start(group)] + value


def _is_secret(found: re.Match[str], value: str) -> bool:
    if len(value) < 6 or re.match(_STAND_IN, value):
        return False
    if not found["quoted"] and re.fullmatch(_CODE, value):
        return bool(found["plain"]) and "." not in value and _is_setting(found)
    is_mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if not (found["plain"] or found["flag"]):
        return is_mixed and len(value) >= 8 and " " not in value.replace("; ", "") and not re.fullmatch(_CODE, value)
    if is_mixed or " is " in found["between"] or " " in value:
        return is_mixed and value.count(" ") < 4
    return bool(found["quoted"] and found["quote"] != "`") or _is_setting(found)


def _is_setting(found: re.Match[str]) -> bool:
    """In code, a bare word is a variable. It is a value in `DB_PASSWORD=word`, `--token=word`, XML or YAML."""
    before = found.string[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
    after = found.string[found.end() : found.end() + 80].partition("\n")[0]
    if found["between"] == ">":
        return before.endswith("<") and after.startswith(f"</{found['plain']}>")
    if found["between"] == "=" and (found["flag"] or found["plain"].isupper() or before.endswith(";")):
        return True
    is_whole_line = re.fullmatch(r"[ -]*[\w.-]*", before) and re.fullmatch(r"\s*(?:#.*)?", after)
    is_type = found["between"] != "=" and re.fullmatch(r"(?:[A-Z][a-z]+){2,}", found["bare"] or "")
    return bool(is_whole_line and not is_type and re.match(r"=$|: ", found["between"]) and "pass" in found[0].lower())
