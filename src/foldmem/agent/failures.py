"""Decide what a failed request to a model means: whether it was too long, and whether and when to try again."""

import random
import re
from http import HTTPStatus

from pydantic_ai.exceptions import (
    ModelContextWindowExceededError,
    ModelQuotaExceededError,
    ModelRequestRejectedError,
)

from foldmem.core.text import one_line
from foldmem.redaction.standard import redact

FIRST_DELAY_SECONDS = 0.5  # It doubles with each retry.
MAX_DELAY_SECONDS = 120  # Rather than wait longer, give up on the model.
MAX_JITTER = 1.3
MAX_DESCRIPTION_CHARS = 300

_TOO_LONG = (
    r"(?i)context.?(?:length|size|window)|(?:prompt|input|request) is too l|too many (?:input )?tokens|token limit"
)
_TRANSIENT_STATUSES = (
    HTTPStatus.OK,  # The error came in the stream, after the headers.
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_MANY_REQUESTS,
)


def is_overflow(error: Exception) -> bool:
    """Return whether the provider refused the request as too long. Many say so only in the text of the error."""
    status = getattr(error, "status_code", None)
    if isinstance(error, ModelContextWindowExceededError) or status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return True
    if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
        return re.search(_TOO_LONG, str(error)) is not None
    return False


def retry_delay(error: Exception, retries_so_far: int) -> float | None:
    """Return the seconds to wait before trying again, or None if the request is not worth trying again.

    The wait is what the server's Retry-After header asks for, or else an exponential backoff with jitter.
    """
    if not _is_transient(error):
        return None
    seconds: float | None = getattr(error, "retry_after", None)
    if seconds is None:
        seconds = FIRST_DELAY_SECONDS * 2**retries_so_far * random.uniform(1, MAX_JITTER)
    if seconds > MAX_DELAY_SECONDS:
        return None
    return seconds


def describe(error: Exception) -> str:
    """Return the error as one short line, without secrets: a provider may quote the key that it refuses."""
    return one_line(redact(str(error)), MAX_DESCRIPTION_CHARS)


def _is_transient(error: Exception) -> bool:
    if isinstance(error, ModelQuotaExceededError | ModelRequestRejectedError):
        return False
    status: int | None = getattr(error, "status_code", None)
    if not status:  # The connection broke, or the stream was garbled.
        return True
    return status in _TRANSIENT_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR
