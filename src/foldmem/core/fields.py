"""Checked access to the fields of a JSON object, and errors that say where in a file they arose."""

import json
from binascii import a2b_base64
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple, TypeVar, cast

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.core.times import parse_time
from foldmem.core.turns import ORDINARY, Message, Role

T = TypeVar("T")
Fields = dict[str, Any]

_ROLES = {"developer": "system", "function": "tool"} | {role: role for role in ("user", "assistant", "system", "tool")}
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object", bool: "true or false", int: "a whole number"}


class IncomingMessage(NamedTuple):
    """A message as a source gives it, before it has an id or a parent."""

    session: str
    message: Message
    at: datetime | None = None
    source_id: str | None = None
    priority: int = ORDINARY


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise type(error)(f"{where}: {error}") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}).") from error
    except (RecursionError, ValueError):
        raise BadInput("this JSON is nested too deeply, or holds a number that is too long.") from None


def as_fields(value: object, what: str) -> Fields:
    """A JSON object, with its keys in lower case."""
    if hasattr(value, "model_dump"):  # As the providers' SDKs give them.
        value = value.model_dump(mode="json", exclude_none=True)
    if not isinstance(value, dict):
        raise BadInput(f"{what} must be a JSON object, not {quoted(value)}.")
    return {str(key).lower(): item for key, item in value.items()}


def optional(fields: Fields, key: str, kind: type[T]) -> T | None:
    value = fields.get(key)
    if value is None or type(value) is kind:
        return value
    raise BadInput(f'"{key}" is {quoted(value)}. Use {_KINDS[kind]}.')


def required(fields: Fields, key: str, kind: type[T]) -> T:
    value = optional(fields, key, kind)
    if value is None:
        raise BadInput(f'"{key}" is missing. Add it, as {_KINDS[kind]}.')
    return value


def label(fields: Fields, key: str) -> str | None:
    """A name or an id, which a program may well have written as a number."""
    value = fields.get(key)
    return str(value) if type(value) is int else optional(fields, key, str) or None


def objects(fields: Fields, key: str) -> list[Fields]:
    return [as_fields(item, f'each of "{key}"') for item in optional(fields, key, list) or ()]


def time_of(fields: Fields, key: str) -> datetime | None:
    return None if fields.get(key) in (None, "") else parse_time(fields[key])


def as_role(value: object) -> Role:
    if role := _ROLES.get(str(value).strip().lower()):
        return cast(Role, role)
    raise BadInput(f'"role" is {"missing" if value is None else quoted(value)}. Use user, assistant, system or tool.')


def from_base64(text: str) -> bytes:
    try:
        return a2b_base64("".join(text.split()), strict_mode=True)
    except ValueError:
        raise BadInput(f"the attachment {quoted(text)} is not valid base64.") from None
