"""Send a list of turns of any length, with one turn in memory at a time.

The reply is first written out, to a nameless temporary file if it is large. So a failure still gets its status, the
reply states its length, and a slow client holds no connection to the store.
"""

from collections.abc import Iterator, Mapping, Sequence
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import Response
from fastapi.responses import StreamingResponse

from foldmem.core.errors import StoreError
from foldmem.core.limits import MB
from foldmem.server.responses import as_json
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace

_CHUNK_BYTES = MB


def turn_list(
    namespace: OpenNamespace,
    rows: Sequence[int],
    *,
    between: tuple[bytes, bytes] = (b"[", b"]"),
    headers: Mapping[str, str] | None = None,
) -> Response:
    """Return a response with these turns as JSON, `between` an opening and a closing. Call it in a read transaction."""
    opening, closing = between
    body = SpooledTemporaryFile(_CHUNK_BYTES)  # noqa: SIM115 - It is closed once it has been sent.
    try:
        body.write(opening)
        separator = b""
        for row in rows:
            [turn] = turns.load(namespace, [row])
            body.write(separator + as_json(turn))
            separator = b","
        body.write(closing)
        body.flush()
    except OSError as error:
        raise StoreError(f"a reply does not fit in the folder for temporary files ({error.strerror}).") from error
    length = {"Content-Length": str(body.tell())}
    return StreamingResponse(_chunks(body), media_type="application/json", headers={**length, **(headers or {})})


def _chunks(body: IO[bytes]) -> Iterator[bytes]:
    with body:
        body.seek(0)
        while chunk := body.read(_CHUNK_BYTES):
            yield chunk
