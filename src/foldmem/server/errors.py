"""Every failure as a status and one line that names the cause."""

import logging
from json import JSONDecodeError

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from foldmem.core.errors import FoldmemError, NotFound, StoreError
from foldmem.core.text import quoted
from foldmem.server.responses import Answer
from foldmem.server.tokens import BadToken

EXPECTED = FoldmemError, HTTPException, RequestValidationError
_SCHEMA = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
DESCRIBED = {"description": "A failure, and its cause in a line", "content": {"application/json": {"schema": _SCHEMA}}}


async def problem(request: Request, error: Exception) -> Answer:
    match error:
        case HTTPException(status_code=404 | 405):
            route = quoted(f"{request.method} {request.scope['path']}")
            return Answer(
                {"detail": f"there is no route {route}. See /openapi.json."}, error.status_code, error.headers
            )
        case HTTPException(__cause__=UnicodeDecodeError()):
            return Answer({"detail": "the body is not valid UTF-8. Send it in that encoding."}, 400)
        case HTTPException():
            return Answer({"detail": error.detail}, error.status_code, error.headers)
        case RequestValidationError(body=bytes()):
            return Answer({"detail": 'the body must be JSON, with the header "Content-Type: application/json".'}, 415)
        case RequestValidationError(__cause__=JSONDecodeError() as cause):
            return Answer({"detail": f"the body is not valid JSON. {cause}."}, 422)
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
            return Answer({"detail": "; ".join(faults)}, 422)
        case BadToken():
            return Answer({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        case StoreError():
            return Answer({"detail": told(error)}, 503, {"Retry-After": "1"})
    return Answer({"detail": str(error)}, 404 if isinstance(error, NotFound) else 400)


def told(error: FoldmemError) -> str:
    """Where the store is, and what ails it, is for the server's log alone."""
    if not isinstance(error, StoreError):
        return str(error)
    logging.getLogger("foldmem").error("%s", error)
    return "the server cannot use its store just now. Try again, with the same Idempotency-Key if this was a write."
