"""Our table in Codex's config.toml, added and removed as text, so that every other line stays where it is."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import tomlkit

from foldmem.core.errors import BadInput
from foldmem.hosts.config_edits import SERVER, Fields

SECTION = "mcp_servers"
# Without this, a server that takes over a second to start is missing from the first request.
GRACE = "mcp_optional_startup_grace_ms"
GRACE_LINE = f"{GRACE} = 10000  # Added by foldmem, so that its tools are there from the start."


class _Statement(NamedTuple):
    text: str
    ours: Fields | None  # What it says of our server, if it speaks of that alone. Our header says {}.


def server(text: str) -> Fields | None:
    found: Fields | None = tomllib.loads(text).get(SECTION, {}).get(SERVER)
    return found


def with_server(text: str, entry: Fields) -> str:
    """What the user has added to our table stays."""
    if (wanted := (server(text) or {}) | entry) == server(text):
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    ended = text + newline * (text[-1:] not in "\n")
    kept = [each for each in _statements(ended) if not entry.keys() & (each.ours or {})]
    if not any(each.ours == {} for each in kept):
        kept.append(_Statement(f"{newline * bool(text)}[{SECTION}.{SERVER}]{newline}", {}))
    keys = tomlkit.dumps(entry).replace("\n", newline)
    grace = (GRACE_LINE + newline) * (GRACE not in tomllib.loads(text))
    return _checked(text, grace + "".join(each.text + keys * (each.ours == {}) for each in kept), wanted)


def without_server(text: str) -> str:
    if server(text) is None:
        return text
    kept: list[str] = []
    for each in _statements(text):
        if each.ours == {} and kept and kept[-1].isspace():
            kept.pop()
        elif each.ours is None and each.text.strip() != GRACE_LINE:
            kept.append(each.text)
    return _checked(text, "".join(kept), None)


def _statements(text: str) -> Iterator[_Statement]:
    """A statement ends at the first line after which it parses, so strings and arrays may run over lines."""
    header = pending = ""
    for line in re.findall(r".*\n|.+", text):
        with suppress(tomllib.TOMLDecodeError):
            is_comment = not tomllib.loads(pending := pending + line)
            is_header = pending.lstrip().startswith("[")
            header = pending if is_header else header
            section = tomllib.loads(header + pending * (not is_header)).get(SECTION, {})
            yield _Statement(pending, section[SERVER] if list(section) == [SERVER] and not is_comment else None)
            pending = ""


def _checked(before: str, after: str, wanted: Fields | None) -> str:
    with suppress(tomllib.TOMLDecodeError):
        if server(after) == wanted and _theirs(after) == _theirs(before):
            return after
    raise BadInput(f"its {SECTION} are not written as one [{SECTION}.NAME] table each, so ours cannot be kept apart")


def _theirs(text: str) -> tuple[Fields, Fields]:
    fields = tomllib.loads(text)
    fields.pop(GRACE, None)
    return {name: each for name, each in fields.pop(SECTION, {}).items() if name != SERVER}, fields
