"""The proxy's one upstream: passing a request on to it, and its answer back."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from foldmem.core.errors import BadInput

CONNECT_SECONDS = 30  # There is no other limit, since a model may think for a long time. The client has its own.

_Header = tuple[bytes, bytes]
# These describe one connection, and not the message (RFC 9110, section 7.6.1).
_HOP_BY_HOP = (b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"transfer-encoding", b"upgrade")
_SET_BY_CLIENT = (b"host", b"content-length", b"expect", b"proxy-authorization")


class Upstream(NamedTuple):
    """The URL to which each request's path is appended."""

    url: str
    chatgpt_url: str = ""  # Where Codex's own provider is, in place of `url`, for a user who logged in with ChatGPT.

    def url_for(self, headers: Mapping[str, str]) -> str:
        """Return the URL for a request with these headers."""
        return self.chatgpt_url if self.chatgpt_url and "chatgpt-account-id" in headers else self.url


def checked_url(url: str) -> str:
    """Return an upstream's URL without a slash at its end, or raise BadInput. It is not repeated: it may hold a key."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if parts.username or parts.query or parts.fragment:
                raise BadInput("the upstream's URL has a user, a query or a fragment. Let the client send those.")
            return url.rstrip("/")
    raise BadInput("the upstream is not an http or https URL. Give one such as https://api.openai.com")


class Answer:
    """The upstream's answer to one request. Only a refusal is read before it is passed on."""

    def __init__(self, response: httpx2.Response) -> None:
        self.status = response.status_code
        self.refusal = ""  # The text of an answer that refuses the request's content.
        self._response = response
        self._raw_refusal: bytes | None = None

    async def read_refusal(self) -> None:
        """Read the answer, if it says that the request is bad or too large."""
        if self.status not in (400, 413):
            return
        self._raw_refusal = b"".join([chunk async for chunk in self._raw_chunks()])
        with suppress(httpx2.DecodingError):
            self.refusal = httpx2.Response(self.status, headers=self._response.headers, content=self._raw_refusal).text

    def to_client(self) -> Response:
        """Return the answer as it came, still compressed if it was."""
        if self._raw_refusal is None:
            response: Response = StreamingResponse(self._raw_chunks(), self.status)
        else:
            response = Response(self._raw_refusal, self.status)
        response.raw_headers = _end_to_end(self._response.headers.raw)
        return response

    async def close(self) -> None:
        """Let go of an answer that is not passed on."""
        await self._response.aclose()

    async def _raw_chunks(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._response.aiter_raw():
                yield chunk
        finally:
            await self.close()


class Connection:
    """Sends requests to the upstream. It follows no redirect, keeps no cookie, and adds no header of its own."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._client = httpx2.AsyncClient(
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())), limits=httpx2.Limits(max_connections=None)
        )

    async def send(self, request: Request, body: bytes, *, is_rewritten: bool = False) -> Answer:
        """Pass a request on with this body. One that `is_rewritten` is plain JSON, whatever the original was."""
        unwanted = (*_SET_BY_CLIENT, b"content-encoding") if is_rewritten else _SET_BY_CLIENT
        headers = [(name, value) for name, value in _end_to_end(request.headers.raw) if name not in unwanted]
        url = self._upstream.url_for(request.headers) + request.scope["raw_path"].decode()
        if query := request.scope["query_string"].decode():
            url += f"?{query}"
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS).as_dict()
        outgoing = httpx2.Request(request.method, url, headers=headers, content=body, extensions={"timeout": timeout})
        answer = Answer(await self._client.send(outgoing, stream=True))
        await answer.read_refusal()
        return answer


def _end_to_end(headers: Iterable[_Header]) -> list[_Header]:
    return [(name.lower(), value) for name, value in headers if name.lower() not in _HOP_BY_HOP]
