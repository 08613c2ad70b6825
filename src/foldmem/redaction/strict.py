"""Secrets that their names give away. Stricter than the log's redaction: a repo is for publishing."""

import re
from collections.abc import Iterator

from foldmem.redaction import names
from foldmem.redaction.commands import without_logins
from foldmem.redaction.names import CODE, DOUBTFUL_NAME, PLAIN_NAME, VAGUE_NAME, VARIANT
from foldmem.redaction.settings import without_secret_settings
from foldmem.redaction.standard import redact

_BETWEEN = r"""(?: (?:\\?["'\]*`]){0,3} [ \t]{0,30}
        (?: :\ ?str(?:ing)?\ ?= | :=|:-|=>|[:=](?![:=]) | (?<=\ )is\ | (?<="\ )value=
          | (?:,|\r?\n)\s{0,30}"?value"?: )
        (?:\*\*(?=\ ))? [ \t]{0,30} (?: [|>]-?\r?\n\ {1,30} | b(?=["']) | (?:""|'')(?=["']) )?
    | > (?=[^<\n]{1,500}</) )"""
# In a list, on the next line, or as a call's second argument.
_LOOSELY = r"""(?: ["']?\ ?[:=]\ ?\[\s{0,30}(?=["']) | :\r?\n\ {1,30}(?:-\ )?(?=\S{1,500}+(?<!:)\r?(?:\n|\Z))
    | (?<=[A-Z])["'],\ ?(?=["']) )"""
_AFTER_FLAG = r"""(?: ["']?,\s{0,30}(?=["']) | ["']?\r?\n\ {0,30}-\  | \ )"""
_LONG = r"[\w+/.-]{500,}+={0,2}"
_VALUE = rf"""(?: (?P<quote>\\?["'`]) (?i:bearer\ |token\ )?+
        (?P<quoted> {_LONG} | (?:(?!(?P=quote))(?:\\.|[^\n])){{1,500}}+ ) (?=(?P=quote))
    | (?i:bearer\ |token\ )?+ (?P<bare> {_LONG} | [^\s"'`\\()\[\]{{}}<>,;&]{{1,500}}+ ) (?<![.:]) (?![(\[{{]|<[^/])
    | (?P<ending>[\w-]{{1,500}}+) (?=\.(?!\S)) )"""
_NAMED = re.compile(
    rf"""(?x) (?=[-_]|(?i:[abceklmprst])) (?P<flag>--[a-z-]{{0,30}}?(?=token|secret|pass|api.?key))?
    (?P<name> (?P<plain>{PLAIN_NAME}) | {DOUBTFUL_NAME} | (?P<vague>{VAGUE_NAME}) ) {VARIANT}
    (?P<between> {_BETWEEN} | (?(flag){_AFTER_FLAG}|(?!)) | (?P<loosely>{_LOOSELY}) ) {_VALUE}"""
)
_NEXT_IN_LIST = re.compile(r"""(\[\s{0,30}"\[redacted:\w+\]")((?:,\s{0,30}"[\w+/=.-]{12,500}")++)""")


def without_secrets(text: str, file: str = "") -> str:
    """Every line keeps its number. The file's name says whether it holds settings."""
    text = without_secret_settings(redact(text, keep_lines=True), file)
    return _NEXT_IN_LIST.sub(_rest_hidden, "".join(_pieces(without_logins(text))))


def _pieces(text: str) -> Iterator[str]:
    """A value that is no secret may hold the name of one, so the search goes on from its own name."""
    written = position = 0
    while found := _NAMED.search(text, position):
        group = next(name for name in ("quoted", "bare", "ending") if found[name])
        position = found.end("name")
        if _is_secret(found, found[group]):
            yield f"{text[written : found.start(group)]}[redacted:secret]"
            written = position = found.end()
    yield text[written:]


def _rest_hidden(found: re.Match[str]) -> str:
    return found[1] + re.sub(
        r'"[^"]+"', lambda s: '"[redacted:secret]"' if names.looks_random(s[0]) else s[0], found[2]
    )


def _is_secret(found: re.Match[str], value: str) -> bool:
    if len(value) < 6 or names.is_stand_in(value) or (found["flag"] and value.startswith("-")):
        return False
    name = found.string[max(0, found.start() - 20) : found.end("name")]
    if found["vague"] or names.is_harmless(name):
        return bool(found["vague"]) and " " not in value and names.looks_random(value)
    is_mixed, is_plain = names.is_mixed(value), bool(found["plain"] or found["flag"])
    if re.fullmatch(CODE, value) and not (found["quoted"] and is_plain):
        return bool(found["plain"]) and "." not in value and _is_setting(found)
    if not is_plain:
        is_long = re.fullmatch("[A-Za-z]{20,}", value) and (found["quoted"] or _is_setting(found))
        return bool(is_long) or (is_mixed and len(value) >= 8 and " " not in value.replace("; ", ""))
    if re.fullmatch(r"(?:[a-z]{4} ){3}[a-z]{4}", value):  # As Google writes an app's password.
        return True
    if is_mixed or " is " in found["between"] or " " in value or found["loosely"]:
        return is_mixed and value.count(" ") < 4
    if found["quoted"] and found["quote"] != "`":
        return found["plain"] not in ("pass", "Pass") or name[-5:-4] in "_.-"  # Alone, it may be a test's result.
    return _is_setting(found)


def _is_setting(found: re.Match[str]) -> bool:
    """In code, a bare word is a variable. It is a value in `DB_PASSWORD=word`, `--token=word`, a DSN, XML or YAML."""
    before = found.string[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
    after = found.string[found.end() : found.end() + 80].partition("\n")[0]
    if found["between"].rstrip().endswith(" value:"):
        return True
    if found["between"] == ">":
        return before.endswith("<") and after.startswith(f"</{found['plain']}>")
    if found["between"] == "=" and (
        found["flag"] or found["name"].isupper() or re.search(r"[;&?]$|user=\w+ $", before)
    ):
        return True
    is_whole_line = re.fullmatch(r"[ *-]*[\w.-]*", before) and re.fullmatch(r"\s*(?:#.*)?", after)
    is_type = found["between"] != "=" and re.fullmatch(r"(?:[A-Z][a-z]+){2,}", found["bare"] or "")
    is_password = re.search(r"(?i)pass(?:w|phrase)|[_.-]pass", before[-1:] + found[0])
    return bool(is_whole_line and not is_type and re.match(r"=$|\**:\** ", found["between"]) and is_password)
