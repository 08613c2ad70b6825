"""Making requests to a team's server, and turning its failures into errors that say what to do."""

import json
import time
from http import HTTPStatus
from typing import Any

import httpx2

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.fields import parse_json
from foldmem.core.text import one_line, quoted
from foldmem.formats.bundles import BUNDLE_BYTES

COVERS = "Foldmem-Covers"  # The header that says which ranges of the server's feeds a bundle holds.
MAX_WAITS = 3  # How often one request waits for a rate limit to pass.
LONGEST_WAIT_SECONDS = 60
TIMEOUT_SECONDS = 300


class TooLarge(FoldmemError):
    """The request is over the token's limit on size."""


class Client:
    """A connection to the server at `url`. It follows no redirect, so the token goes nowhere else."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._http = httpx2.Client(
            headers=authorization(token) | {"Content-Type": "application/gzip"},
            timeout=TIMEOUT_SECONDS,
        )

    def close(self) -> None:
        """Close the connection."""
        self._http.close()

    def json(self, route: str, body: bytes | None = None, **query: str) -> Any:
        """Make a request, and return the JSON of its answer."""
        content, _ = self.request(route, body, **query)
        return parse_json(content.decode(errors="replace"))

    def request(self, route: str, body: bytes | None = None, **query: str) -> tuple[bytes, httpx2.Headers]:
        """Get a route, or post the `body` to it, and return the answer's content and headers."""
        response, content = self._send(route, body, query)
        for _ in range(MAX_WAITS):
            seconds = seconds_to_wait(response)
            if seconds is None:
                break
            time.sleep(seconds)
            response, content = self._send(route, body, query)
        if not response.is_success:
            raise self._error_for(response, content)
        return content, response.headers

    def _send(self, route: str, body: bytes | None, query: dict[str, str]) -> tuple[httpx2.Response, bytes]:
        method = "GET" if body is None else "POST"
        content = bytearray()
        try:
            with self._http.stream(method, f"{self.url}/v1/{route}", params=query, content=body) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > BUNDLE_BYTES:  # No valid answer is this long, so what was read will be refused.
                        break
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise FoldmemError(f"cannot reach {self.url} ({error}). Sync again: it goes on where it stopped.") from None
        return response, bytes(content)

    def _error_for(self, response: httpx2.Response, content: bytes) -> FoldmemError:
        if response.next_request:
            target = quoted(str(response.next_request.url))
            return FoldmemError(f"{self.url} redirects to {target}. Give the server's own URL.")
        message = f"{self.url}: {detail_of(response, content)}"
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            return FoldmemError(f"{message} To use another token: foldmem sync {self.url} --token TOKEN")
        if response.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return TooLarge(message)
        return FoldmemError(message)


def authorization(token: str) -> dict[str, str]:
    """Return the header that carries a token."""
    if not (token.isascii() and token.isprintable()):
        raise BadInput("the token holds characters that no token has. Copy it again.")
    return {"Authorization": f"Bearer {token}"}


def seconds_to_wait(response: httpx2.Response) -> int | None:
    """Return how long a rate limit asks us to wait, or None if this is none, or the wait is too long."""
    seconds = response.headers.get("Retry-After", "")
    if response.status_code != HTTPStatus.TOO_MANY_REQUESTS or not seconds.isdecimal():
        return None
    return int(seconds) if int(seconds) <= LONGEST_WAIT_SECONDS else None


def detail_of(response: httpx2.Response, content: bytes) -> str:
    """Return the cause that a server gives for a failure."""
    try:
        return one_line(str(json.loads(content)["detail"]), 400)
    except (ValueError, KeyError, TypeError, RecursionError):
        return f"HTTP {response.status_code}. Check that this is a foldmem server. A git repository's URL ends in .git."
