"""Making the client's requests, and turning the server's answers into the library's values and errors."""

import json
import os
import time
from collections.abc import Callable
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar

import httpx2
from pydantic import TypeAdapter

from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError
from foldmem.core.fields import Fields
from foldmem.core.times import parse_time
from foldmem.core.turns import ORDINARY, Turn
from foldmem.display.json import jsonable
from foldmem.formats.plain import read_message
from foldmem.sync.http_client import authorization, detail_of, seconds_to_wait

T = TypeVar("T")

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.2  # It doubles with each attempt.
TIMEOUT_SECONDS = 60

_ERRORS: dict[int, type[FoldmemError]] = {400: BadInput, 404: NotFound, 413: BadInput, 422: BadInput, 503: StoreError}


class Connection(NamedTuple):
    """A pool of HTTP connections to a server, and whose memory its requests are for. Threads may share it."""

    http: httpx2.Client
    url: str
    namespace: str | None
    user: str | None

    @classmethod
    def to(cls, url: str, token: str, namespace: str | None, user: str | None) -> "Connection":
        """Return a connection that follows no redirect, so that the token goes nowhere else."""
        http = httpx2.Client(headers=authorization(token), timeout=TIMEOUT_SECONDS)
        return cls(http, url.rstrip("/"), namespace, user)

    def get(self, route: str, **query: object) -> Any:
        """Get a route, and return its JSON. A parameter that is None is left out."""
        return self._request("GET", route, query, None)

    def post(self, route: str, body: Fields, **query: object) -> Any:
        """Post to a route, and return its JSON. However often a write has to be sent, it is made once."""
        return self._request("POST", route, query, json.dumps(jsonable(body)))

    def _request(self, method: str, route: str, query: dict[str, object], body: str | None) -> Any:
        query = query | {"namespace": self.namespace, "user": self.user}
        parameters = {name: jsonable(value) for name, value in query.items() if value is not None}
        headers = {"Content-Type": "application/json", "Idempotency-Key": os.urandom(16).hex()}
        url = f"{self.url}/v1/{route}"
        try:
            request = self.http.build_request(method, url, params=parameters, content=body, headers=headers)
            response = self._send(request)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise StoreError(f"cannot reach {self.url} ({error}).") from None
        if not response.is_success:
            raise _ERRORS.get(response.status_code, FoldmemError)(detail_of(response, response.content))
        try:
            return response.json()
        except ValueError:
            raise FoldmemError(f"{self.url} did not answer with JSON. Check that it is a foldmem server.") from None

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        """Send a request, and again if the network failed, the store was busy or a rate limit asks for a wait."""
        for attempt in range(ATTEMPTS - 1):
            pause = FIRST_PAUSE_SECONDS * 2**attempt
            try:
                response = self.http.send(request)
            except (httpx2.NetworkError, httpx2.RemoteProtocolError):
                time.sleep(pause)
                continue
            asked = seconds_to_wait(response)
            if asked is None and response.status_code != HTTPStatus.SERVICE_UNAVAILABLE:
                return response
            time.sleep(asked or pause)
        return self.http.send(request)


def as_value(kind: Callable[..., T], fields: Fields) -> T:
    """Return one of the library's named tuples from its JSON. Fields that only a newer server has are left out."""
    known = {name: value for name, value in fields.items() if name in kind.__annotations__}
    value: T = _adapter(kind).validate_python(known)
    return value


def as_turn(fields: Fields) -> Turn:
    """Return a turn from its JSON, which is a line of the plain format with the turn's number."""
    line = dict(fields)
    number = line.pop("number")
    priority = line.get("priority", ORDINARY)
    return Turn(line["id"], line["session"], parse_time(line["at"]), read_message(line), None, number, priority)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
