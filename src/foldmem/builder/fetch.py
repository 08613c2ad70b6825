"""Get the text of a web page or of a repo's file, in a form that changes only when its words do."""

import re
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path
from typing import TYPE_CHECKING

from foldmem.builder.write import path_inside
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.limits import MB

if TYPE_CHECKING:
    import httpx2

MAX_BYTES = 5 * MB
MAX_REDIRECTS = 10
TIMEOUT_SECONDS = 30

# Uncompressed, so that the limit on size is also a limit on memory.
_HEADERS = {"User-Agent": "foldmem", "Accept-Encoding": "identity"}
_HIDDEN_TAGS = ("script", "style", "template", "nav")
_INLINE_TAGS = ("a", "b", "code", "em", "i", "small", "span", "strong", "sub", "sup", "td", "th")


def read_source(root: Path, source: str) -> str:
    """Return the text at a web address, or in a file under `root`, without blank lines or repeated spaces."""
    if "://" in source:
        text = _download(source)
    else:
        with path_inside(root, source).open("rb") as file:
            text = _decode(file.read(MAX_BYTES + 1), "utf-8-sig")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return "\n".join(line for line in lines if line)


def _download(url: str) -> str:
    import httpx2  # It is slow to load, and a repo that watches only files does not need it.

    try:
        with httpx2.Client(headers=_HEADERS, timeout=TIMEOUT_SECONDS) as client:
            request = client.build_request("GET", url)
            # The client can follow redirects by itself, but then it reads the body of each, whatever its size.
            for _ in range(MAX_REDIRECTS + 1):
                with closing(client.send(request, stream=True)) as response:
                    if response.next_request is None:
                        return _text_of(response)
                    request = response.next_request
    except (httpx2.HTTPError, httpx2.InvalidURL, ImportError) as error:  # A SOCKS proxy needs another package.
        raise FoldmemError(str(error) or type(error).__name__) from None
    raise FoldmemError(f"it redirects more than {MAX_REDIRECTS} times")


def _text_of(response: "httpx2.Response") -> str:
    if not response.is_success:
        raise FoldmemError(f"HTTP Error {response.status_code}: {response.reason_phrase}")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            break

    text = _decode(bytes(body), response.charset_encoding or "utf-8-sig")
    media_type = response.headers.get("Content-Type", "").partition(";")[0]
    if "html" not in media_type.lower():
        return text
    page = _VisibleText()
    page.feed(text)
    page.close()
    return "".join(page.pieces)


def _decode(data: bytes, encoding: str) -> str:
    text = data.decode(encoding, "replace")
    if len(data) > MAX_BYTES or "\0" in text:
        raise BadInput(f"it is not text, or is over {MAX_BYTES // MB} MB")
    return text


class _VisibleText(HTMLParser):
    """Collect the words of a page in `pieces`. Its markup and scripts may change with every request."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._open_hidden_tags = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        """Start a new line for a block."""
        if tag in _HIDDEN_TAGS:
            self._open_hidden_tags += 1
        if tag not in _INLINE_TAGS:
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        """End the line of a block, and keep a table's cells apart."""
        if tag in _HIDDEN_TAGS and self._open_hidden_tags:
            self._open_hidden_tags -= 1
        if tag not in _INLINE_TAGS:
            self.pieces.append("\n")
        elif tag in ("td", "th"):
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        """Keep text that a reader would see."""
        if not self._open_hidden_tags:
            self.pieces.append(re.sub(r"\s+", " ", data))
