"""Reading the fields of a JSON object from outside, with errors that say what is wrong and where."""

import json
from binascii import a2b_base64
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.core.times import parse_time
from foldmem.core.turns import ORDINARY, Message, Role

T = TypeVar("T")
Fields = dict[str, Any]

_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}
_TYPE_NAMES: dict[type, str] = {
    str: "text",
    list: "a list",
    dict: "an object",
    bool: "true or false",
    int: "a whole number",
}


class IncomingMessage(NamedTuple):
    """A message as a source gives it, before it has an id or a parent."""

    session: str
    message: Message
    at: datetime | None = None
    source_id: str | None = None  # The source's own id for it.
    priority: int = ORDINARY


@contextmanager
def errors_located_at(where: str) -> Iterator[None]:
    """Put `where`, such as a file and line, in front of the message of any BadInput that the block raises."""
    try:
        yield
    except BadInput as error:
        raise type(error)(f"{where}: {error}") from None


def parse_json(text: str) -> Any:
    """Return the value of a JSON text, or raise BadInput."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise BadInput(f"not valid JSON ({cause} at column {error.colno}).") from error
    except (RecursionError, ValueError):
        raise BadInput("this JSON is nested too deeply, or holds a number that is too long.") from None


def as_fields(value: object, what: str) -> Fields:
    """Return a JSON object with its keys in lower case. `what` names the value in the error if it is not an object."""
    if hasattr(value, "model_dump"):  # The providers' SDKs return pydantic models.
        value = value.model_dump(mode="json", exclude_none=True)
    if not isinstance(value, dict):
        raise BadInput(f"{what} must be a JSON object, not {quoted(value)}.")
    return {str(key).lower(): item for key, item in value.items()}


def optional(fields: Fields, key: str, kind: type[T]) -> T | None:
    """Return a field that must have exactly this type, or None if it is missing or null."""
    value = fields.get(key)
    if value is None or type(value) is kind:
        return value
    raise BadInput(f'"{key}" is {quoted(value)}. Use {_TYPE_NAMES[kind]}.')


def required(fields: Fields, key: str, kind: type[T]) -> T:
    """Return a field that must be present and have exactly this type."""
    value = optional(fields, key, kind)
    if value is None:
        raise BadInput(f'"{key}" is missing. Add it, as {_TYPE_NAMES[kind]}.')
    return value


def name_or_id(fields: Fields, key: str) -> str | None:
    """Return a name or an id as text, even if it was written as a number. Return None if it is missing or empty."""
    value = fields.get(key)
    if type(value) is int:
        return str(value)
    return optional(fields, key, str) or None


def list_of_objects(fields: Fields, key: str) -> list[Fields]:
    """Return a field that is a list of objects. A missing field counts as an empty list."""
    items = optional(fields, key, list) or []
    return [as_fields(item, f'each of "{key}"') for item in items]


def optional_time(fields: Fields, key: str) -> datetime | None:
    """Return a field as a time, or None if it is missing or empty."""
    value = fields.get(key)
    if value in (None, ""):
        return None
    return parse_time(value)


def as_role(value: object) -> Role:
    """Return the role that a value names, in any letter case. OpenAI's `developer` and `function` are understood."""
    role = _ROLES.get(str(value).strip().lower())
    if role is None:
        given = "missing" if value is None else quoted(value)
        raise BadInput(f'"role" is {given}. Use user, assistant, system or tool.')
    return role


def from_base64(text: str) -> bytes:
    """Return the bytes of an attachment that is written in base64. White space in it is ignored."""
    try:
        return a2b_base64("".join(text.split()), strict_mode=True)
    except ValueError:
        raise BadInput(f"the attachment {quoted(text)} is not valid base64.") from None
