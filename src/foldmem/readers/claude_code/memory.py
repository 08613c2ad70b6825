"""Claude Code's own memory: `projects/NAME/memory/`, with a file for each fact and MEMORY.md as their index."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from foldmem.core.facts import Proposal, Ticket
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.text import size
from foldmem.readers.foreign import proposal

_LINK = r"\[[^\]]*\]\([^)]*\.md\)"


def read(path: Path) -> Iterator[Proposal]:
    """A file with front matter is one fact, keyed by its name. Any other gives one for each item or paragraph."""
    text, at = path.read_text("utf-8-sig", errors="replace"), datetime.fromtimestamp(path.stat().st_mtime, UTC)
    front = re.match(r"(?s)\s*---\n(.*?)\n---\n(.*)", text)
    body = (front[2] if front else text).strip()
    is_one = front and size(body) < FACT_BYTES - 300
    pieces = [body] if is_one else re.split(r"\n\s*\n|(?m:^[-*] +)", re.sub(r"(?m)^#+ .*", "", body))
    for piece in filter(None, map(str.strip, pieces)):
        if not re.match(_LINK, piece):
            ticket = Ticket(make_id("ticket", "claude-code", path.name, piece), piece, at, agent="claude-code")
            yield proposal(ticket._replace(key=f"claude-code/{path.stem}" if is_one else None))
