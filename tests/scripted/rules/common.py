"""What the four providers' rules share: refusing, signing, and matching a value against an SDK's type."""

import hashlib
import json
import types
import typing
from collections import abc
from functools import cache, lru_cache

import typing_extensions

# Each signature, and all that a server tool gives, starts with its provider's mark, so that a leak is easy to find.
MARKS = {"anthropic": "MARKanth", "chat": "MARKchat", "gemini": "MARKgemi", "responses": "MARKresp"}


class Refused(AssertionError):
    """The provider would answer 400."""


def require(condition, reason):
    if not condition:
        raise Refused(reason)


def signature(provider, *values):
    """Return a signature over these values. It is valid base64."""
    return MARKS[provider] + hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def check_body(provider, body):
    """The body must be UTF-8, and hold nothing that is private to another provider."""
    text = json.dumps(body, ensure_ascii=False)
    require(text.encode(errors="ignore").decode() == text, "the body has a lone surrogate")
    for other, mark in MARKS.items():
        before, found, _ = text.partition(mark)
        require(other == provider or not found, f"something private to {other} follows this: {before[-300:]}")


def check_type(value, sdk_type):
    """The value must have this type of an SDK's, with every required key and no other."""
    text = json.dumps(value)
    require(_json_fits(text, sdk_type), f"this does not have the SDK's type: {text[:600]}")


@lru_cache(maxsize=512)  # A conversation sends the same messages again and again.
def _json_fits(text, sdk_type):
    return _fits(json.loads(text), sdk_type)


def _fits(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return _fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (dict, abc.Mapping):
        return isinstance(value, dict)
    if origin is not None:  # The SDKs have several names for a list.
        return isinstance(value, list) and all(_fits(item, arguments[0]) for item in value)
    if typing_extensions.is_typeddict(kind):
        fields, required = _fields(kind)
        if not isinstance(value, dict) or not required <= value.keys() <= fields.keys():
            return False
        return all(_fits(item, fields[key]) for key, item in value.items())
    return isinstance(value, int | float if kind is float else kind)


@cache
def _fields(typed_dict):
    fields = typing.get_type_hints(typed_dict, include_extras=True)
    return fields, {key for key, kind in fields.items() if typing.get_origin(kind) is typing.Required}
