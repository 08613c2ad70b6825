"""Read the front matter of a Markdown file: the YAML between two `---` lines at its top."""

import re
from typing import Any

# "---\nname: tidy\n---\nThe body." has the front matter "name: tidy".
_BLOCK = r"""(?sx)
    \s*+ ---[ \t]*\n
    (?P<front_matter> .*? ) \n
    ---[ \t]* (?: \n | \Z )
"""

# "description: Use when: the build fails". A value runs until the next line that starts with a lower-case key.
_KEY_AND_TEXT = r"""(?msx)
    ^ (?P<key> [\w-]+ ) :
    (?P<text> .*? )
    (?= ^[a-z][\w-]*: | \Z )
"""


def read(text: str) -> tuple[dict[str, Any], str]:
    """Return the fields of a file's front matter, and the body that follows it.

    Without front matter, or if the block holds something other than fields, the whole text is the body.
    """
    front_matter, body = split(text)
    if front_matter is None:
        return {}, body
    fields = parse(front_matter)
    if fields is None:
        return {}, _normalized(text)
    return fields, body


def split(text: str) -> tuple[str | None, str]:
    """Return a file's unparsed front matter, or None if it has none, and its body. This does not load PyYAML.

    A byte order mark is dropped, and CRLF line ends become LF.
    """
    text = _normalized(text)
    block = re.match(_BLOCK, text)
    if block is None:
        return None, text
    return block["front_matter"], text[block.end() :]


def parse(front_matter: str) -> dict[str, Any] | None:
    """Return the fields in the front matter, or None if it is YAML of another shape, such as a list or a sentence.

    Agents accept `key: any text`, which is not always valid YAML, so people write it. Then every value is read as text.
    """
    import yaml

    try:
        fields = yaml.safe_load(front_matter)
    except (yaml.YAMLError, ValueError, RecursionError):  # A date such as 2026-13-45 raises ValueError.
        return {field["key"]: field["text"].strip() for field in re.finditer(_KEY_AND_TEXT, front_matter)}
    if not isinstance(fields, dict):
        return None
    return {str(key): value for key, value in fields.items()}


def _normalized(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
