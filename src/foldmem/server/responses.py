"""Let routes return the library's own values: send those as JSON, and describe them to OpenAPI."""

import inspect
import json
from collections.abc import Callable
from datetime import datetime
from functools import cache, reduce, wraps
from operator import or_
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from fastapi import APIRouter, Response
from fastapi.datastructures import DefaultPlaceholder
from fastapi.routing import APIRoute
from pydantic import BaseModel, create_model

from foldmem.core.notes import Merge
from foldmem.core.turns import Role, Turn
from foldmem.display.json import jsonable


class RequestBody(BaseModel, extra="forbid"):
    """The base class of every JSON body that a route takes. It refuses unknown fields."""


class JsonResponse(Response):
    """A response that holds one of the library's values, in the shape that commands print with `--json`."""

    media_type = "application/json"

    def render(self, content: object) -> bytes:
        """Return the body for the value."""
        return as_json(content)


def as_json(value: object) -> bytes:
    """Return the value as JSON in ASCII. Escaping the rest lets a lone surrogate through, which UTF-8 would not."""
    return json.dumps(jsonable(value), separators=(",", ":")).encode()


def router(tag: str) -> APIRouter:
    """Return a router for plain (not async) functions that return the library's values.

    Each function's return annotation becomes the schema of its response, unless it is given a `response_model`.
    """
    return APIRouter(prefix="/v1", tags=[tag], route_class=_ValueRoute)


class _ValueRoute(APIRoute):
    """A route that sends its function's result as a `JsonResponse`, unless that is a response already."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        def respond(**arguments: object) -> Response:
            result = endpoint(**arguments)
            if isinstance(result, Response):
                return result
            return JsonResponse(result)

        return_type = options["response_model"]
        if isinstance(return_type, DefaultPlaceholder):
            return_type = inspect.signature(endpoint).return_annotation
        options["response_model"] = _schema_type(return_type)
        super().__init__(path, respond, **options)


class _Turn(BaseModel, extra="allow", title="Turn"):
    """A turn, as a line of the plain transcript format. It has `tool_calls`, `speaker` and others where they apply."""

    id: str
    session: str
    role: Role
    text: str
    at: datetime
    number: int


@cache
def _schema_type(annotation: Any) -> Any:
    """Return the annotation with each named tuple in it replaced by a pydantic model that has the same fields.

    Named tuples are sent as JSON objects, but pydantic would describe them as arrays.
    """
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        alternatives = map(_schema_type, get_args(annotation))
        return reduce(or_, alternatives)
    if origin in (list, tuple, dict):
        item_types = tuple(map(_schema_type, get_args(annotation)))
        return origin[item_types]
    if annotation is Turn:
        return _Turn
    if annotation is Merge:  # A merge holds notes and a note holds a merge, so describing it would never end.
        return dict[str, Any]
    if hasattr(annotation, "_fields"):
        fields: dict[str, Any] = {name: _schema_type(hint) for name, hint in get_type_hints(annotation).items()}
        return create_model(annotation.__name__, **fields)
    return annotation
