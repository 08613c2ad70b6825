"""Reading and changing JSON that may have comments and trailing commas. A change leaves every other byte as it was."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TRAILING_COMMA = r",(?=\s*[\]}])"
_PUNCTUATION = r"[\[\]{},:]"
_LITERAL = r"[^\s\[\]{},:/]+"  # A number, true, false or null.
_COMMENT_OR_TOKEN = re.compile(rf"(?s){_COMMENT}|(?P<token>{_STRING}|{_PUNCTUATION}|{_LITERAL})")


class _Member(NamedTuple):
    """Where one item of an array, or one key of an object with its value, lies in the text."""

    start: int
    value_start: int
    end: int
    comma: int | None  # The comma after it, if it has one.
    first_token: str  # In an object, this is the key with its quotes.


class _Container(NamedTuple):
    """Where an object's or array's two brackets and its members lie in the text."""

    opening: int
    closing: int
    members: list[_Member]


def loads(text: str) -> Any:
    """Return the value in the text. Raise ValueError, with the text's own line and column, if it is not valid."""
    return json.loads(_blanked(_blanked(text, _COMMENT), _TRAILING_COMMA))


def patched(text: str, wanted: Any) -> str:
    """Return the text, changed to hold `wanted` by touching only the members that differ."""
    current = loads(text)
    while current != wanted:
        outermost = next(_tokens(text, 0)).start()
        text = _change_one(text, outermost, current, wanted)
        current = loads(text)
    return text


def _blanked(text: str, pattern: str) -> str:
    """Replace each match that is not in a string with spaces, so that nothing else moves."""

    def blank(found: re.Match[str]) -> str:
        return found["string"] or re.sub(r"[^\n]", " ", found[0])

    return re.sub(rf"(?s)(?P<string>{_STRING})|{pattern}", blank, text)


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    for found in _COMMENT_OR_TOKEN.finditer(text, start):
        if found["token"]:
            yield found


def _change_one(text: str, opening: int, old: Any, new: Any) -> str:
    """Make one change towards `new` in the object or array that opens at this offset, and whose value is `old`."""
    container = _container_at(text, opening)
    if isinstance(old, list):
        return _change_array(text, container, old, new)
    return _change_object(text, container, old, new)


def _change_array(text: str, array: _Container, old: list[Any], new: list[Any]) -> str:
    """Remove the first item that differs, or if none does, append the next that is wanted."""
    for index, item in enumerate(old):
        if index >= len(new) or item != new[index]:
            return _remove(text, array, index)
    return _append(text, array, "", new[len(old)])


def _change_object(text: str, container: _Container, old: dict[str, Any], new: dict[str, Any]) -> str:
    """Remove or change the first member that differs, or if none does, append the next that is wanted."""
    # If a key is repeated, its last member is the one that counts.
    index_of = {json.loads(member.first_token): index for index, member in enumerate(container.members)}
    for key, index in index_of.items():
        if key not in new:
            return _remove(text, container, index)
        if old[key] == new[key]:
            continue
        member = container.members[index]
        if isinstance(old[key], dict | list) and type(old[key]) is type(new[key]):
            return _change_one(text, member.value_start, old[key], new[key])
        return text[: member.value_start] + json.dumps(new[key], ensure_ascii=False) + text[member.end :]
    missing = next(key for key in new if key not in old)
    return _append(text, container, f"{json.dumps(missing)}: ", new[missing])


def _container_at(text: str, opening: int) -> _Container:
    value_index = 2 if text[opening] == "{" else 0  # In an object, a key and a colon come before the value.
    members = []
    tokens: list[re.Match[str]] = []  # Those of the current member.
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth > 0 or token[0] not in (",", "]", "}"):
            tokens.append(token)
            if token[0] in ("[", "{"):
                depth += 1
            elif token[0] in ("]", "}"):
                depth -= 1
            continue
        comma = token.start() if token[0] == "," else None
        if tokens:
            first = tokens[0]
            members.append(_Member(first.start(), tokens[value_index].start(), tokens[-1].end(), comma, first[0]))
        if comma is None:
            return _Container(opening, token.start(), members)
        tokens = []
    raise ValueError("it is not closed")


def _remove(text: str, container: _Container, index: int) -> str:
    """Remove a member and one comma, and its line too if nothing else is on it. Comments stay."""
    member = container.members[index]
    before = text[: member.start].rstrip(" \t")
    if member.comma is None:
        between = ""
        after = text[member.end :]
    else:
        between = text[member.end : member.comma]
        after = text[member.comma + 1 :]
    if before.endswith("\n") and after.lstrip(" \t").startswith(("\r", "\n")):
        before = before.removesuffix("\n").removesuffix("\r")
    if member.comma is None and index > 0:
        previous_comma = container.members[index - 1].comma
        if previous_comma is not None:
            before = before[:previous_comma] + before[previous_comma + 1 :]
    return before + between + after


def _append(text: str, container: _Container, key_and_colon: str, value: Any) -> str:
    """Add a member after the last one and any comment on it. It gets a trailing comma if that one had one."""
    end = len(text[: container.closing].rstrip())
    added = _laid_out(text, container, key_and_colon, value)
    if not container.members:
        return text[:end] + added + text[end:]
    last = container.members[-1]
    if last.comma is None:
        return text[: last.end] + "," + text[last.end : end] + added + text[end:]
    return text[:end] + added + "," + text[end:]


def _laid_out(text: str, container: _Container, key_and_colon: str, value: Any) -> str:
    """Return a new member's text, with the space before it, in the file's own indentation and line ends."""
    inside = text[container.opening : container.closing]
    if container.members and "\n" not in inside:
        return f" {key_and_colon}{json.dumps(value, ensure_ascii=False)}"
    newline = "\r\n" if "\r\n" in text else "\n"
    first_indented_key = re.search(r'\n([ \t]+)"', text)
    step = first_indented_key[1] if first_indented_key else "  "
    margin = _margin_at(text, container.opening)
    member = f"\n{key_and_colon}{json.dumps(value, ensure_ascii=False, indent=step)}"
    member = member.replace("\n", newline + margin + step)
    space_before_closing = inside[len(inside.rstrip()) :]
    if "\n" not in space_before_closing:
        member += newline + margin
    return member


def _margin_at(text: str, offset: int) -> str:
    """Return the indentation of the line that this offset is on."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset + 1]
    return line.removesuffix(line.lstrip(" \t"))
