"""Read a source that an agent watches, and file a ticket if it has changed since the last reading."""

from difflib import unified_diff
from pathlib import Path
from typing import Literal, NamedTuple

from foldmem.api.base import namespace_of
from foldmem.builder.fetch import read_source
from foldmem.builder.memory_sync import file_for_review
from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.ids import make_id
from foldmem.core.text import counted, one_line
from foldmem.memory import Memory
from foldmem.session import Session


class SourceStatus(NamedTuple):
    """What reading a watched source found."""

    source: str
    state: Literal["new", "unchanged", "changed", "failed"]
    detail: str = ""
    ticket: str | None = None
    diff: str | None = None  # The id of the turn that holds it.


def refresh(memory: Memory, root: Path, source: str) -> SourceStatus:
    """Compare a web address, or a file of the repo at `root`, with its last version. The log keeps each version."""
    try:
        text = read_source(root, source)
    except (FoldmemError, OSError, ValueError, LookupError) as error:  # LookupError is for an unknown encoding.
        cause = getattr(error, "strerror", None) or error
        return SourceStatus(source, "failed", one_line(str(cause), 200))
    text = namespace_of(memory).redacted(text)

    session = memory.session(make_id("watch", source), create=True)
    last_turns = session.turns(1)
    if not last_turns:
        status = SourceStatus(source, "new")
    elif last_turns[0].text == text:
        status = SourceStatus(source, "unchanged")
    else:
        status = _report_change(memory, session, source, last_turns[0].text, text)

    if status.state != "unchanged":
        session.capture("tool", text, tool_call_id="source")
    session.end()
    return status


def _report_change(memory: Memory, session: Session, source: str, old: str, new: str) -> SourceStatus:
    """Log the diff, and file a ticket that cites it. The ticket travels with the repo, so it quotes none of it."""
    diff = list(unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=1))
    changes = diff[2:]  # The first two lines would name the files.
    turn = session.capture("tool", "\n".join(changes), tool_call_id="changes")

    added = sum(line.startswith("+") for line in changes)
    removed = sum(line.startswith("-") for line in changes)
    detail = f"{counted(added, 'line')} added, {removed:,} removed"
    ticket = Ticket(
        id=make_id("ticket", turn.id),
        text=f"{one_line(source, 1_000)} changed on {turn.at:%Y-%m-%d at %H:%M}: {detail}.",
        at=turn.at,
        kind="evidence",
        agent="refresh",
        evidence=(turn.id,),
        trust="memory_derived",
        reason=f"see the changes: foldmem unfold {turn.id}",
    )
    file_for_review(memory, ticket)
    return SourceStatus(source, "changed", detail, ticket.id, turn.id)
