"""Routes that return the library's values, and the shapes of those for OpenAPI."""

import inspect
import json
from collections.abc import Callable
from datetime import datetime
from functools import cache, reduce, wraps
from operator import or_
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from fastapi import APIRouter, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, create_model

from foldmem.core.notes import Merge
from foldmem.core.turns import Role, Turn
from foldmem.display.json import plain


class Given(BaseModel, extra="forbid"):
    """A request's body."""


class Answer(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return json.dumps(plain(content), separators=(",", ":")).encode()  # Escaped, a lone surrogate survives.


def router(tag: str) -> APIRouter:
    """For plain functions that return the library's values. Their annotation becomes the answer's schema."""
    return APIRouter(prefix="/v1", tags=[tag], route_class=_Route)


class _Route(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        def answering(**given: object) -> Response:
            result = endpoint(**given)
            return result if isinstance(result, Response) else Answer(result)

        returned = inspect.signature(endpoint).return_annotation
        super().__init__(path, answering, **options | {"response_model": _shape(returned)})


class _Turn(BaseModel, extra="allow", title="Turn"):
    """As a line of the plain transcript format, which also has `tool_calls`, `speaker` and others where they apply."""

    id: str
    session: str
    role: Role
    text: str
    at: datetime
    number: int


@cache
def _shape(kind: Any) -> Any:
    """To pydantic a named tuple is an array, so each is described by a model with its fields."""
    origin = get_origin(kind)
    if origin in (Union, UnionType):
        return reduce(or_, map(_shape, get_args(kind)))
    if origin in (list, tuple, dict):
        return origin[tuple(map(_shape, get_args(kind)))]
    if kind in (Turn, Merge):  # A merge holds notes, which hold a merge.
        return _Turn if kind is Turn else dict[str, Any]
    if hasattr(kind, "_fields"):
        fields: dict[str, Any] = {name: _shape(each) for name, each in get_type_hints(kind).items()}
        return create_model(kind.__name__, **fields)
    return kind
