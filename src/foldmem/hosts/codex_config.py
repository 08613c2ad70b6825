"""Adding and removing our MCP server in Codex's config.toml, so that every other byte of the file stays as it is.

The file is edited as a list of statements, because tomlkit (0.15) cannot keep that promise. It moves the parts of an
array of tables together even with no edit. It leaves blank lines behind a table that it removes. And after dotted keys
such as `mcp_servers.a.command = …`, it puts a new table above the user's remaining top-level keys, which then belong to
that table and are deleted with it.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import tomlkit

from foldmem.core.errors import BadInput
from foldmem.hosts.installer import SERVER, Fields

SECTION = "mcp_servers"
# Without this setting, a server that takes over a second to start is missing from the first request.
GRACE_KEY = "mcp_optional_startup_grace_ms"
GRACE_LINE = f"{GRACE_KEY} = 10000  # Added by foldmem, so that its tools are there from the start."


class _Statement(NamedTuple):
    """A table's header, a key with its value, a comment or a blank line."""

    text: str
    our_fields: Fields | None  # What it sets in our server's table. None if it is not about our server alone.

    @property
    def is_our_header(self) -> bool:
        """Whether it opens our server's table, which names the table and sets nothing in it."""
        return self.our_fields == {}


def server(text: str) -> Fields | None:
    """Return our server's table in a config, or None if it has none."""
    table: Fields | None = tomllib.loads(text).get(SECTION, {}).get(SERVER)
    return table


def with_server(text: str, entry: Fields) -> str:
    """Return the config with these keys in our server's table. Other keys that the user has put there stay."""
    installed = server(text)
    wanted = (installed or {}) | entry
    if wanted == installed:
        return text
    newline = _newline_of(text)
    our_keys = tomlkit.dumps(entry).replace("\n", newline)

    pieces = []
    if GRACE_KEY not in tomllib.loads(text):
        pieces.append(GRACE_LINE + newline)  # A top-level key must come before the first table.
    has_header = False
    for statement in _statements(text):
        is_replaced = any(key in entry for key in statement.our_fields or {})
        if statement.is_our_header:
            pieces += [statement.text, our_keys]
            has_header = True
        elif not is_replaced:
            pieces.append(statement.text)
    if not has_header:
        blank_line = newline if text else ""
        pieces += [blank_line, f"[{SECTION}.{SERVER}]{newline}", our_keys]
    return _verified(text, _joined(pieces, original=text), wanted)


def without_server(text: str) -> str:
    """Return the config without our server's table, the blank line before it, and the setting that we added."""
    if server(text) is None:
        return text
    pieces: list[str] = []
    for statement in _statements(text):
        if statement.is_our_header and pieces and pieces[-1].isspace():
            pieces.pop()
        elif statement.our_fields is None and statement.text.strip() != GRACE_LINE:
            pieces.append(statement.text)
    return _verified(text, _joined(pieces, original=text), None)


def _statements(text: str) -> Iterator[_Statement]:
    """Yield the statements of a valid config. Each ends with a newline, even if the file does not."""
    header = ""
    for statement in _split(text):
        if statement.lstrip().startswith("["):
            header = statement
            yield _Statement(statement, _our_fields(header))
        elif tomllib.loads(statement):
            yield _Statement(statement, _our_fields(header + statement))
        else:
            yield _Statement(statement, None)  # A comment or a blank line is the user's, wherever it is.


def _split(text: str) -> Iterator[str]:
    """Yield the text of each statement. It ends at the first line with which it parses, as values may span lines."""
    if _lacks_final_newline(text):
        text += _newline_of(text)
    statement = ""
    for line in re.findall(r".*\n", text):
        statement += line
        try:
            tomllib.loads(statement)
        except tomllib.TOMLDecodeError:
            continue
        yield statement
        statement = ""


def _our_fields(toml: str) -> Fields | None:
    """Return our server's table in a piece of TOML, if the piece names our server and no other."""
    servers: dict[str, Fields] = tomllib.loads(toml).get(SECTION, {})
    if list(servers) == [SERVER]:
        return servers[SERVER]
    return None


def _joined(statements: list[str], original: str) -> str:
    """Return the statements as one text, which ends with a newline unless the original file did not."""
    text = "".join(statements)
    if _lacks_final_newline(original):
        return text.removesuffix("\n").removesuffix("\r")
    return text


def _verified(before: str, after: str, wanted: Fields | None) -> str:
    """Return the edited config if our table is as wanted and no other setting has changed. Else raise BadInput."""
    with suppress(tomllib.TOMLDecodeError):
        if server(after) == wanted and _users_settings(after) == _users_settings(before):
            return after
    raise BadInput(f"its {SECTION} are not written as one [{SECTION}.NAME] table each, so ours cannot be kept apart")


def _users_settings(text: str) -> Fields:
    fields = tomllib.loads(text)
    fields.pop(GRACE_KEY, None)
    fields[SECTION] = {name: table for name, table in fields.get(SECTION, {}).items() if name != SERVER}
    return fields


def _newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _lacks_final_newline(text: str) -> bool:
    return text != "" and not text.endswith("\n")
