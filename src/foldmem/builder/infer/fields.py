"""Turn the text of a workspace's file into the fields, ids and descriptions that a blueprint needs."""

import json
import re
from collections.abc import Container
from typing import Any

from foldmem.builder import privacy
from foldmem.builder.render import File, Files
from foldmem.core.errors import BadInput
from foldmem.core.text import one_line
from foldmem.formats import front_matter

Fields = dict[str, Any]


def read_markdown(text: str) -> tuple[Fields, str]:
    """Return the fields of a page's front matter, as JSON values, and its body."""
    fields, body = front_matter.read(text)
    return as_json_values(fields), body


def as_json_values(fields: Fields) -> Fields:
    """Turn what YAML and TOML have and JSON lacks, such as dates, into text."""
    converted = {}
    for key, value in fields.items():
        try:
            converted[key] = json.loads(json.dumps(value, default=str))
        except (TypeError, ValueError):  # It has a date as a key, or it holds itself.
            converted[key] = str(value)
    return converted


def take_text(files: Files, name: str) -> str:
    """Remove a file from `files`, and return its text."""
    return text_of(name, files.pop(name))


def text_of(name: str, file: File) -> str:
    """Return a file's text with LF line ends. Raises BadInput if it is binary or has bytes that cannot be decoded."""
    decoded = privacy.decode_text(file.data)
    if decoded is None or re.search("[\udc80-\udcff]", decoded.text):
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", decoded.text.removeprefix("\ufeff"))


def choose_description(given: object, body: str, default: str) -> str:
    """Return the description that was given, or else the first line of the body that starts with a letter."""
    description = str(given or "").strip()
    if description:
        return description
    first_line = re.search(r"(?m)^[^\W\d].*", body)
    return one_line(first_line[0] if first_line else default, 200)


def unused_id(id: str, taken: Container[str]) -> str:
    """Return the id or, if that is taken, the first free one of `ID-2`, `ID-3` and so on."""
    candidate = id
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{id}-{number}"
    return candidate
