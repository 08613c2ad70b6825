"""Turn every failure into an HTTP status and one line that names the cause."""

import logging
from collections.abc import Mapping
from json import JSONDecodeError

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from foldmem.core.errors import FoldmemError, NotFound, StoreError
from foldmem.core.text import quoted
from foldmem.server.responses import JsonResponse
from foldmem.server.tokens import BadToken

EXPECTED_ERRORS = (FoldmemError, HTTPException, RequestValidationError)
MAX_FIELDS_NAMED = 5  # In the message about a request that has many invalid fields.

_ERROR_SCHEMA = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
OPENAPI_ERROR = {
    "description": "A failure, and its cause in a line",
    "content": {"application/json": {"schema": _ERROR_SCHEMA}},
}


async def error_response(request: Request, error: Exception) -> JsonResponse:
    """Return the response for one of the `EXPECTED_ERRORS`. Its body is `{"detail": "the cause"}`."""
    match error:
        case HTTPException(status_code=404 | 405):
            route = quoted(f"{request.method} {request.scope['path']}")
            return _response(error.status_code, f"there is no route {route}. See /openapi.json.", error.headers)
        case HTTPException(__cause__=UnicodeDecodeError()):
            return _response(400, "the body is not valid UTF-8. Send it in that encoding.")
        case HTTPException():
            return _response(error.status_code, error.detail, error.headers)
        case RequestValidationError(body=bytes()):  # FastAPI parses a body only if its type says JSON.
            return _response(415, 'the body must be JSON, with the header "Content-Type: application/json".')
        case RequestValidationError(__cause__=JSONDecodeError() as cause):
            return _response(422, f"the body is not valid JSON. {cause}.")
        case RequestValidationError():
            return _response(422, _describe_invalid_fields(error))
        case BadToken():
            return _response(401, str(error), {"WWW-Authenticate": "Bearer"})
        case StoreError():
            return _response(503, message_for_client(error), {"Retry-After": "1"})
        case NotFound():
            return _response(404, str(error))
        case _:
            return _response(400, str(error))


def message_for_client(error: FoldmemError) -> str:
    """Return what a client may be told of an error. Where the store is, and how it failed, goes only to the log."""
    if not isinstance(error, StoreError):
        return str(error)
    logging.getLogger("foldmem").error("%s", error)
    return "the server cannot use its store just now. Try again, with the same Idempotency-Key if this was a write."


def _response(status: int, cause: str, headers: Mapping[str, str] | None = None) -> JsonResponse:
    return JsonResponse({"detail": cause}, status, headers)


def _describe_invalid_fields(error: RequestValidationError) -> str:
    descriptions = []
    for invalid in error.errors()[:MAX_FIELDS_NAMED]:
        field = ".".join(map(str, invalid["loc"]))
        descriptions.append(f"{field}: {invalid['msg']}")
    return "; ".join(descriptions)
