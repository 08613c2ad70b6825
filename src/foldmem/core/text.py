"""Encoding, measuring and shortening text, and wording it for messages.

Text may hold a lone surrogate, such as half an emoji from a stream that was cut. Everything here allows for that.
"""

import json

from foldmem.core.errors import BadInput
from foldmem.core.limits import NAME_CHARS

ERASED = "[erased]"  # What stands in the place of erased text.

_QUOTED_BYTES = 80

# Returns compact JSON that leaves non-ASCII characters as they are. One shared encoder is faster than `json.dumps`.
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode(text: str) -> bytes:
    """Return the text as UTF-8, keeping any lone surrogate."""
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    """Return UTF-8 as text, keeping any lone surrogate."""
    return data.decode("utf-8", "surrogatepass")


def utf8_size(text: str) -> int:
    """Return the text's length in UTF-8 bytes."""
    if text.isascii():
        return len(text)
    return len(encode(text))


def well_formed(text: str) -> str:
    """Return the text with U+FFFD in place of each lone surrogate, which providers and databases reject."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def truncate_to_bytes(text: str, limit: int) -> str:
    """Return the longest start of the text that fits in `limit` bytes."""
    end = max(limit, 0)
    data = encode(text[:end])
    while end < len(data) and data[end] & 0xC0 == 0x80:  # A byte of the form 10xxxxxx continues a character.
        end -= 1
    return decode(data[:end])


def one_line(text: str, limit: int) -> str:
    """Return the text as one printable line of at most `limit` bytes. A longer one is cut, and ends in an ellipsis."""
    start = text[: limit * 8]  # A huge text is not read to its end. The margin is for white space, which collapses.
    line = " ".join(start.split())
    if not line.isprintable():
        line = "".join(filter(str.isprintable, line))
    if utf8_size(line) <= limit:
        return line
    kept = truncate_to_bytes(line, limit - utf8_size("…"))
    whole_words = kept.rpartition(" ")[0]
    if len(whole_words) > len(kept) * 0.75:  # Cut between words, unless that loses a quarter of the line.
        kept = whole_words
    return f"{kept}…"


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as `1 turn` or `1,200 summaries`."""
    if number == 1:
        return f"{number} {noun}"
    if noun.endswith("ry"):
        return f"{number:,} {noun[:-1]}ies"
    return f"{number:,} {noun}s"


def quoted(value: object) -> str:
    """Return a user's value as one short line of JSON, for an error message."""
    return one_line(json.dumps(value, ensure_ascii=False, default=repr, skipkeys=True), _QUOTED_BYTES)


def is_bare_word(text: str) -> bool:
    """Return whether the text has none of the marks of a path, and so is more likely a name or a guess at a command."""
    return not any(mark in text for mark in "/\\.~")


def checked_name(name: str, kind: str) -> str:
    """Return the name if it is a valid one, or raise BadInput. `kind` says what it names, such as `session`."""
    if not isinstance(name, str):
        raise BadInput(f"{quoted(name)} cannot name a {kind}. Give its name, as text.")
    if not name.strip() or len(name) > NAME_CHARS or not name.isprintable():
        raise BadInput(f"{quoted(name)} cannot name a {kind}. Use 1 to {NAME_CHARS} printable characters.")
    return name
