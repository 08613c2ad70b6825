"""Find and remove the two private things that any text of an agent repo may hold: secrets and home paths."""

import codecs
import re
from typing import Any, NamedTuple

from foldmem.builder.home_paths import HOME_PATH
from foldmem.redaction.strict import lines_with_secrets, redact_strictly, redact_value_of

# Eight or more printable letters in a binary file, where a letter may take one, two or four bytes.
_READABLE_RUN = rb"(?x) [ -~]{8,} | (?:[ -~]\0){8,} [ -~]? | (?:[ -~]\0\0\0){8,} [ -~]?"


class Finding(NamedTuple):
    """A line that holds something private. It says what kind of thing, and never the thing itself."""

    line: int
    what: str


class DecodedText(NamedTuple):
    """A file's text, and the encoding to write it back in."""

    text: str
    encoding: str


def decode_text(data: bytes) -> DecodedText | None:
    """Decode a file's bytes, or return None if it is binary. Bytes that are not UTF-8 become surrogate escapes."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        decoded = DecodedText(data.decode("utf-16", "replace"), "utf-16")
    else:
        decoded = DecodedText(data.decode("utf-8", "surrogateescape"), "utf-8")
    if "\0" in decoded.text:
        return None
    return decoded


def scrub(text: str, home: str = "~", file: str = "") -> str:
    """Return the text with its secrets redacted and `home` in place of each home path. Every line keeps its number."""
    return HOME_PATH.sub(lambda _: home, redact_strictly(text, file))


def scrub_json(value: Any, name: str = "") -> Any:
    """Remove secrets and home paths from every string in a JSON value.

    `name` is the key or flag that the value stands after, which may show that it is a secret.
    """
    if isinstance(value, dict):
        return {scrub_json(key): scrub_json(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return _scrub_list(value)
    if isinstance(value, str):
        return HOME_PATH.sub("~", redact_value_of(name, value))
    return value


def _scrub_list(items: list[Any]) -> list[Any]:
    """Scrub a list that may be a command's arguments, as ["--token", "SECRET"] is."""
    clean = []
    flag = ""
    for item in items:
        clean.append(scrub_json(item, flag))
        flag = item if str(item).startswith("--") else ""
    return clean


def findings(data: bytes, file: str = "") -> list[Finding]:
    """Return the secrets and home paths in a file, in order of line. A binary file counts as one line."""
    decoded = decode_text(data)
    text = decoded.text if decoded else _readable_parts(data)
    redacted = redact_strictly(text, file)

    found = [Finding(number, "a secret") for number in lines_with_secrets(text, redacted)]
    for number, line in enumerate(redacted.split("\n"), 1):
        if HOME_PATH.search(line):
            found.append(Finding(number, "a home path"))
    return sorted(found, key=lambda finding: finding.line)


def _readable_parts(data: bytes) -> str:
    runs = re.findall(_READABLE_RUN, data)
    return b" ".join(runs).replace(b"\0", b"").decode()
