"""What reading a host's transcript gives."""

from typing import NamedTuple

from foldmem.core.fields import IncomingMessage
from foldmem.core.limits import MB

BATCH_BYTES = 8 * MB


class SessionDetails(NamedTuple):
    """A host's session, as far as its transcript has been read."""

    host: str
    session: str
    parent: str | None = None  # Only a sub-agent has one.
    folder: str | None = None
    branch: str | None = None
    model: str | None = None
    context_size: int | None = None
    used_tokens: int | None = None  # At the latest reply.
    title: str | None = None  # A title is conversation text, which no cursor holds: None may mean unchanged.


class Batch(NamedTuple):
    details: SessionDetails
    messages: list[IncomingMessage]
    cursor: str  # Valid once this Reading and those before it are stored.
    unknown: dict[str, int]
