"""Finding and removing what is private in text: secrets and home paths."""

import codecs
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from foldmem.redaction.strict import without_secrets

_SLASH = r"(?:\\{0,4}/|(?i:%2F|\\u002F))"
_STEP = rf"(?:{_SLASH}|(?i:%5C|\\u005C)|\\{{1,8}})"
_WORD, _SPACE = r"(?:[OD]')?\w(?:[\w.~-]{0,60}\w)?(?:@[\w.-]{1,60}(?=/))?", r"(?:\\?\ |%20)"
# With spaces, it must be seen to end: at the next step of the path or, if it has capitals, with the text.
_PERSON = (
    rf"""(?: [^\W_a-z][\w.'-]{{0,60}} (?:{_SPACE}[A-Z][\w.'-]{{0,60}}){{1,2}} (?={_STEP}|["`\r\n]|\Z) | {_WORD} )"""
)
_NO_ROUTE = r"""(?<!GET\ ) (?<!PUT\ ) (?<!POST\ ) (?<!PATCH\ ) (?<!DELETE\ ) (?<!href=["']) (?<!route\(["'])
    (?<!from\ ["']@) (?!/home/\w+\.(?:html|php|[jt]sx?|vue)\b)"""
_HOME = re.compile(
    rf"""(?x) (?=[\\/%-]|[A-Za-z][:%-])
    (?: (?<![A-Za-z0-9_.~}})\]-]) | (?<=\\[nt]) | (?<=\ -[A-Za-z]) | (?<=:-) | (?<=://file) | (?<=file://localhost)
      | (?<=%[0-9A-F]{{2}}) | (?<=\[\dm) | (?<=[\[;]\d\dm) )
    {_NO_ROUTE} (?:
        (?: [A-Za-z](?::|%3[Aa]) | (?:/mnt|/cygdrive|/host_mnt|/run/desktop/mnt/host)?/[a-z]
            | (?:\\{{2,4}}[\w.-]{{1,60}})? (?=\\{{1,8}}Users\\) )
            {_STEP} (?i:Users|Documents\ and\ Settings) {_STEP} (?!(?i:Public|Default)\b)
            (?: \w[\w.'-]{{0,60}} (?:{_SPACE}[\w.'-]{{1,60}}){{1,2}} (?={_STEP}) | {_PERSON} )
      | (?: \\{{2,4}}wsl[$.\w]*\\+[\w.-]+\\+home\\+
          | (?: /var|/usr|/export|/data|/local|/nfs|/host_mnt|/System/Volumes/Data|/Volumes/Macintosh\\?\ HD
              | /(?:mnt|Volumes|nfs|/wsl[$.\w]*)/[\w.-]+ )?
            {_SLASH}(?:home\d?|Users){_SLASH} )
            (?!(?:linuxbrew|node|runner|Shared)(?![\w.-])) {_PERSON}
      | /root(?=/\S)
      | (?<![^\s"'`/\\])(?:[A-Z]-)?-(?:home|Users)-\w+(?=-) )  # As Claude Code names a project's folder."""
)


def text_of(data: bytes) -> tuple[str, str] | None:
    """The text and its encoding, unless the data is binary."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace") if is_wide else data.decode("utf-8", "surrogateescape")
    return None if "\0" in text else (text, "utf-16" if is_wide else "utf-8")


def scrubbed(text: str, home: str = "~", file: str = "") -> str:
    """Every line keeps its number."""
    return _HOME.sub(lambda _: home, without_secrets(text, file))


def scrubbed_value(value: Any, name: str = "") -> Any:
    """What stands before a value may give it away: its key, or a flag in a list."""
    if isinstance(value, dict):
        return {scrubbed_value(key): scrubbed_value(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [scrubbed_value(item, str(last) * str(last).startswith("--")) for last, item in pairwise(["", *value])]
    if not isinstance(value, str):
        return value
    context = f'{name}="'
    named = without_secrets(f'{context}{value}"') if name and '"' not in value else ""
    return scrubbed(named.removeprefix(context).removesuffix('"') if named.startswith(context) else value)


def findings(data: bytes, file: str = "") -> Iterator[tuple[int, str]]:
    """Each line that holds something private, and what kind of thing. Never the thing itself."""
    text = found[0] if (found := text_of(data)) else _strings(data)
    pairs = zip(text.split("\n"), without_secrets(text, file).split("\n"), strict=True)
    for number, (line, clean) in enumerate(pairs, 1):
        if clean.count("[redacted:") > line.count("[redacted:"):
            yield number, "a secret"
        if _HOME.search(clean):
            yield number, "a home path"


def _strings(data: bytes) -> str:
    """What can be read in a binary file, where a letter may take one, two or four bytes."""
    runs = re.findall(rb"[ -~]{8,}|(?:[ -~]\0){8,}[ -~]?|(?:[ -~]\0\0\0){8,}[ -~]?", data)
    return b" ".join(runs).replace(b"\0", b"").decode()
