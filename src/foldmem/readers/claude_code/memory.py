"""The reader of Claude Code's own memory: `projects/NAME/memory/` has a file for each fact, and an index of them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from foldmem.core.errors import BadInput
from foldmem.core.facts import Proposal, Ticket
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.text import utf8_size
from foldmem.formats import front_matter
from foldmem.readers.claude_code import reader as transcripts
from foldmem.readers.foreign import proposal
from foldmem.readers.opening import Opening
from foldmem.readers.records import MemoryReader

_MEMORY_PATH = r"projects[/\\][^/\\]+[/\\]memory[/\\][^/\\]+\.md$"
_INDEX_LINK = r"\[[^\]]*\]\([^)]*\.md\)"
_HEADING = r"(?m)^#+ .*"
_PARAGRAPH_OR_ITEM = r"\n\s*\n|(?m:^[-*] +)"
_KEY_BYTES = 300  # A fact's key, which is made from its file's name, counts towards its size.


def claims(opening: Opening) -> bool:
    """Return whether the file lies in a project's memory folder. Its content is ordinary Markdown."""
    return bool(re.search(_MEMORY_PATH, opening.path))


def read(path: str) -> Iterator[Proposal]:
    """Yield one fact for a short file with front matter, keyed by the file's name, or else one for each paragraph."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    changed = datetime.fromtimestamp(os.path.getmtime(path), UTC)
    file_name = os.path.basename(path)
    front, body = front_matter.split(text)
    body = body.strip()
    if front is not None and utf8_size(body) < FACT_BYTES - _KEY_BYTES:
        key = f"claude-code/{os.path.splitext(file_name)[0]}"
        statements = [body]
    else:
        key = None
        statements = re.split(_PARAGRAPH_OR_ITEM, re.sub(_HEADING, "", body))
    for statement in map(str.strip, statements):
        if statement and not re.match(_INDEX_LINK, statement):
            ticket_id = make_id("ticket", "claude-code", file_name, statement)
            yield proposal(Ticket(ticket_id, statement, changed, agent="claude-code", key=key))


def project_folder(path: str) -> str | None:
    """Return the folder that the project's transcripts name."""
    from pathlib import Path

    for transcript in sorted(Path(path).parent.parent.glob("*.jsonl")):
        with suppress(BadInput):
            for batch in transcripts.READER.batches(str(transcript)):
                if batch.details.folder:
                    return batch.details.folder
    return None


def history() -> Iterator[str]:
    """Yield the path of each memory file of each project."""
    for project in transcripts.project_folders():
        yield from map(str, project.glob("memory/*.md"))


def project_slug(path: str) -> str:
    """Return NAME in `projects/NAME`, which is all that is left once Claude Code has deleted the old transcripts."""
    return os.path.basename(os.path.dirname(os.path.dirname(path)))


READER = MemoryReader("claude-memory", claims, read, project_folder, history, project_slug=project_slug)
