"""Research refresh: read each watched source again, and file a ticket if it has changed."""

import re
from difflib import unified_diff
from html.parser import HTMLParser
from http.client import HTTPException
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote
from urllib.request import Request, urlopen

from foldmem.api.base import namespace_of
from foldmem.builder import memory_sync, write
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.ids import make_id
from foldmem.core.limits import MB
from foldmem.core.text import counted, one_line
from foldmem.memory import Memory

MOST_BYTES, SECONDS = 5 * MB, 30
_UNSEEN = ("script", "style", "template", "nav")
_INLINE = ("a", "b", "code", "em", "i", "small", "span", "strong", "sub", "sup", "td", "th")


class Reading(NamedTuple):
    source: str
    state: Literal["new", "unchanged", "changed", "failed"]
    detail: str = ""
    ticket: str | None = None
    diff: str | None = None  # The id of the turn that holds it.


def refresh(memory: Memory, root: Path, source: str) -> Reading:
    """Each version is kept in the log. The ticket has none of the source's words, since it travels with the repo."""
    try:
        text = namespace_of(memory).redacted(_lines(_fetched(source) if "://" in source else _read(root, source)))
    except (FoldmemError, OSError, HTTPException, ValueError, LookupError) as error:
        return Reading(source, "failed", one_line(str(getattr(error, "strerror", None) or error), 200))
    session = memory.session(make_id("watch", source), create=True)
    earlier = [turn.text for turn in session.turns(1)]
    reading = Reading(source, "unchanged" if earlier else "new")
    if earlier and earlier != [text]:
        changes = list(unified_diff(earlier[0].split("\n"), text.split("\n"), lineterm="", n=1))[2:]
        added, removed = (sum(line.startswith(sign) for line in changes) for sign in "+-")
        turn = session.capture("tool", "\n".join(changes), tool_call_id="changes")
        detail = f"{counted(added, 'line')} added, {removed:,} removed"
        summary = f"{one_line(source, 1_000)} changed on {turn.at:%Y-%m-%d at %H:%M}: {detail}."
        ticket = Ticket(make_id("ticket", turn.id), summary, turn.at, "evidence", agent="refresh", evidence=(turn.id,))
        memory_sync.hold(
            memory, ticket._replace(trust="memory_derived", reason=f"see the changes: foldmem unfold {turn.id}")
        )
        reading = Reading(source, "changed", detail, ticket.id, turn.id)
    if earlier != [text]:
        session.capture("tool", text, tool_call_id="source")
    session.end()
    return reading


def _fetched(url: str) -> str:
    request = Request(quote(url, safe="%/:?#[]@!$&'()*+,;="), headers={"User-Agent": "foldmem"})
    with urlopen(request, timeout=SECONDS) as response:
        text = _decoded(response.read(MOST_BYTES + 1), response.headers.get_content_charset("utf-8-sig"))
        return _Page(text).text if "html" in response.headers.get_content_type() else text


def _read(root: Path, name: str) -> str:
    with write.inside(root, name).open("rb") as file:
        return _decoded(file.read(MOST_BYTES + 1), "utf-8-sig")


def _decoded(data: bytes, encoding: str) -> str:
    if len(data) > MOST_BYTES or "\0" in (text := data.decode(encoding, "replace")):
        raise BadInput(f"it is not text, or is over {MOST_BYTES // MB} MB")
    return text


def _lines(text: str) -> str:
    """A change of spacing is no change."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


class _Page(HTMLParser):
    """The words of a page. Its markup and scripts change with every request."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.text, self._hidden = "", 0
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden += tag in _UNSEEN
        self.text += "\n" * (tag not in _INLINE)

    def handle_endtag(self, tag: str) -> None:
        self._hidden -= tag in _UNSEEN and self._hidden > 0
        self.text += "\n" if tag not in _INLINE else " " * (tag in ("td", "th"))

    def handle_data(self, data: str) -> None:
        self.text += "" if self._hidden else re.sub(r"\s+", " ", data)
