"""Finding things again."""

from foldmem.cli.command import PAGE, Call, Text, command, flag, number
from foldmem.cli.output import Framed, Reply
from foldmem.core.times import minute


@command(
    'foldmem search "auth flow"',
    Text("query", "any text"),
    number("--limit", "at most this many hits", 1, default=10),
    flag("--session", "only this session", metavar="NAME"),
    PAGE,
)
def search(call: Call) -> Reply:
    """Find turns, the best match first."""
    hits = call.memory.search(call.query, call.limit, session=call.session)
    parts = [Framed(f"{hit.id} {minute(hit.at)} {hit.speaker or hit.role} in {hit.session}", hit.text) for hit in hits]
    return Reply(hits, parts or "Nothing matches.")
