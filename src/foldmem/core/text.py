"""Measuring and shortening text without tripping over lone surrogates."""

import json

from foldmem.core.errors import BadInput
from foldmem.core.limits import NAME_CHARS

ERASED = "[erased]"


def encode(text: str) -> bytes:
    """UTF-8 that keeps a lone surrogate, as half an emoji from a cut stream is."""
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def size(text: str) -> int:
    """Length in UTF-8 bytes."""
    return len(text) if text.isascii() else len(encode(text))


def well_formed(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which providers and databases reject."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def head(text: str, limit: int) -> str:
    """The longest start of `text` within `limit` bytes."""
    data = encode(text[: max(limit, 0)])
    end = min(max(limit, 0), len(data))
    while end < len(data) and data[end] & 0xC0 == 0x80:
        end -= 1
    return decode(data[:end])


def one_line(text: str, limit: int) -> str:
    """The text as one printable line of at most `limit` bytes, cut at a word where one is near."""
    line = " ".join(text[: limit * 8].split())
    if not line.isprintable():
        line = "".join(filter(str.isprintable, line))
    if size(line) <= limit:
        return line
    kept = head(line, limit - size("…"))
    words = kept.rpartition(" ")[0]
    return (words if len(words) > len(kept) * 0.75 else kept) + "…"


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def quoted(value: object) -> str:
    """A user's value, fit to stand in an error message."""
    return one_line(json.dumps(value, ensure_ascii=False, default=repr, skipkeys=True), 80)


def is_bare_word(text: str) -> bool:
    """Such as `shop` or `list`: more likely a name or a guess at a command than a path that is yet to be made."""
    return not any(mark in text for mark in "/\\.~")


def checked_name(name: str, kind: str) -> str:
    if not isinstance(name, str):
        raise BadInput(f"{quoted(name)} cannot name a {kind}. Give its name, as text.")
    if not name.strip() or len(name) > NAME_CHARS or not name.isprintable():
        raise BadInput(f"{quoted(name)} cannot name a {kind}. Use 1 to {NAME_CHARS} printable characters.")
    return name
