"""Changing a JSON file that may have comments, and leaving every other byte of it as the user wrote it."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"(?s){_COMMENT}|({_STRING}|[\[\]{{}},:]|[^\s\[\]{{}},:/]+)")


class _Member(NamedTuple):
    start: int  # Of its key, if it has one.
    value: int
    stop: int
    comma: int | None
    first: str  # Its first token, which in an object is its key.


def loads(text: str) -> Any:
    """Comments and trailing commas become spaces, so that an error's line and column are the file's."""

    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return json.loads(
        re.sub(rf"({_STRING})|,(?=\s*[\]}}])", blank, re.sub(rf"(?s)({_STRING})|{_COMMENT}", blank, text))
    )


def patched(text: str, wanted: Any) -> str:
    """The text, changed to say `wanted` by touching only the members that differ."""
    while (value := loads(text)) != wanted:
        text = _step(text, next(found.start() for found in _TOKEN.finditer(text) if found[1]), value, wanted)
    return text


def _step(text: str, at: int, old: Any, new: Any) -> str:
    """One change towards `new`, in the object or array that opens at `at`."""
    members, close = _members(text, at)
    if isinstance(old, list):
        agree = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        return _without(text, members, agree) if agree < len(old) else _with(text, at, members, close, "", new[agree])
    places = {json.loads(member.first): index for index, member in enumerate(members)}
    for key, index in places.items():
        if key not in new:
            return _without(text, members, index)
        if old[key] != new[key] and type(old[key]) is type(new[key]) and isinstance(old[key], dict | list):
            return _step(text, members[index].value, old[key], new[key])
        if old[key] != new[key]:
            return text[: members[index].value] + json.dumps(new[key], ensure_ascii=False) + text[members[index].stop :]
    key = next(key for key in new if key not in old)
    return _with(text, at, members, close, f"{json.dumps(key)}: ", new[key])


def _members(text: str, at: int) -> tuple[list[_Member], int]:
    """Also returns where the container closes."""
    members, depth, tokens = [], 0, list[re.Match[str]]()
    for found in (found for found in _TOKEN.finditer(text, at + 1) if found[1]):
        if depth or found[1] not in ",]}":
            tokens.append(found)
            depth += (found[1] in "[{") - (found[1] in "]}")
            continue
        if tokens:
            value, comma = tokens[2 * (text[at] == "{")], found.start() if found[1] == "," else None
            members.append(_Member(tokens[0].start(), value.start(), tokens[-1].end(), comma, tokens[0][1]))
        if found[1] != ",":
            return members, found.start()
        tokens = []
    raise ValueError("it is not closed")


def _without(text: str, members: list[_Member], index: int) -> str:
    start, _, stop, comma, _ = members[index]
    kept = text[:start].rstrip(" \t")
    if kept.endswith("\n") and text[stop if comma is None else comma + 1 :].lstrip(" \t")[:1] in "\r\n":
        kept = kept.removesuffix("\n").removesuffix("\r")
    if comma is not None:
        return kept + text[stop:comma] + text[comma + 1 :]
    before = members[index - 1].comma if index else None
    return (kept if before is None else kept[:before] + kept[before + 1 :]) + text[stop:]


def _with(text: str, at: int, members: list[_Member], close: int, key: str, value: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    line = text[text.rfind("\n", 0, at) + 1 : at + 1]
    outer = line[: len(line) - len(line.lstrip(" \t"))]
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    end = len(text[:close].rstrip())
    if members and "\n" not in text[at:close]:
        added = f" {key}{json.dumps(value, ensure_ascii=False)}"
    else:
        added = f"\n{key}{json.dumps(value, ensure_ascii=False, indent=step)}".replace("\n", newline + outer + step)
        added += "" if "\n" in text[end:close] else newline + outer
    if members and members[-1].comma is None:
        return f"{text[: members[-1].stop]},{text[members[-1].stop : end]}{added}{text[end:]}"
    return f"{text[:end]}{added}{',' * bool(members)}{text[end:]}"
