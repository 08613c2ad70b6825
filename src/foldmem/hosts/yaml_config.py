"""Adding and removing foldmem's MCP server in a host's YAML config. Only its own lines change, so comments stay."""

import re
from textwrap import indent

from foldmem.core.errors import BadInput
from foldmem.hosts.installer import SERVER, Fields


def server(text: str, section: str) -> Fields:
    """Return our entry under a top-level key, or an empty one."""
    return dict((_parse(text).get(section) or {}).get(SERVER) or {})


def with_server(text: str, section: str, entry: Fields) -> str:
    """Return the config with this as our entry, or with none if it is empty. Raise BadInput if that would harm it."""
    if server(text, section) == entry:
        return text
    result = _without_server(text, section)
    if entry:
        result = _with_new_server(result, section, entry)
    if server(result, section) != entry or _others(result, section) != _others(text, section):
        raise BadInput(f'"{section}" is not laid out with one key to a line')
    return result


def _with_new_server(text: str, section: str, entry: Fields) -> str:
    import yaml

    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    if section not in _parse(text):
        text += f"{section}:{newline}"
    heading = re.search(_heading(section), text)
    if not heading:
        return text
    first_key = re.match(r"(?:[ \t]*(?:#.*)?\r?\n)*( +)", text[heading.end() :])
    lines = yaml.safe_dump({SERVER: entry}, sort_keys=False, allow_unicode=True, line_break=newline)
    return text[: heading.end()] + indent(lines, first_key[1] if first_key else "  ") + text[heading.end() :]


def _without_server(text: str, section: str) -> str:
    """Remove our key and the lines that are indented under it, and then the section's key if nothing is left there."""
    heading = re.search(_heading(section), text)
    if not heading or not server(text, section):
        return text
    ours = rf"(?m)^( +){SERVER}:.*\n(?:\1 .*(?:\n|\Z))*"
    rest = re.sub(ours, "", text[heading.end() :], count=1)
    result = text[: heading.end()] + rest
    return result if _parse(result).get(section) else text[: heading.start()] + rest


def _heading(section: str) -> str:
    return rf"(?m)^{section}:[ \t]*(?:#.*)?\r?\n"


def _others(text: str, section: str) -> Fields:
    """Return all of a config's settings but our entry."""
    fields = _parse(text)
    servers = {name: entry for name, entry in (fields.get(section) or {}).items() if name != SERVER}
    return fields | {section: servers}


def _parse(text: str) -> Fields:
    import yaml

    try:
        return yaml.safe_load(text) or {}
    except yaml.YAMLError:
        raise BadInput("it is not valid YAML") from None
