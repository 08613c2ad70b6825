"""Making tickets of orager's memories and skills, and of the sections of its MEMORY.md."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import get_args

from foldmem.core.facts import Entry, FactKind, Proposal, Ticket
from foldmem.core.fields import Fields
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.text import counted, utf8_size
from foldmem.formats.archive import Record
from foldmem.formats.text_files import open_text, whole_text
from foldmem.readers.foreign import Division, first_time, proposal, record_id

_KINDS: dict[str, FactKind] = {kind: kind for kind in get_args(FactKind)}

# A skill is rejected if it was used at least this often, and succeeded less often than this.
_USES_TO_JUDGE = 3
_MIN_SUCCESS_RATE = 1 / 3

_LOW_IMPORTANCE = 1
_DEFAULT_IMPORTANCE = 2
_HIGH_IMPORTANCE = 3


def division(memory_key: object) -> Division:
    """Return the notice that memories are filed under this key."""
    return Division(f"orager's memory keys: {memory_key}")


def skill(row: Fields) -> Proposal:
    """Return a skill's ticket. orager's counts go in its reason, as foldmem counts only outcomes that have evidence."""
    text = str(row["text"] or "")
    uses = int(row.get("use_count") or 0)
    reason = f"orager used it {counted(uses, 'time')}"
    kept_failing = False
    if uses and row.get("success_rate") is not None:
        success_rate = float(row["success_rate"])
        reason += f", with {success_rate:.0%} success"
        kept_failing = uses >= _USES_TO_JUDGE and success_rate < _MIN_SUCCESS_RATE
    ticket_id = record_id("ticket", "orager's skill", row, text)
    ticket = Ticket(ticket_id, text, first_time(row, "created_at"), agent="orager", reason=reason)
    # It is checked as a fact, since "skill" is not a kind that a proposal may have.
    ticket = proposal(ticket).ticket._replace(kind="skill")
    if not ticket.live:
        return Proposal(ticket)
    if kept_failing:
        return Proposal(ticket._replace(status="rejected", action="discard", reason=f"it kept failing; {reason}"))
    first_clause = re.split(r"[,.:\n]\s", text)[0]
    return Proposal(ticket._replace(tags=(first_clause, text)))


def memory(row: Fields) -> Record:
    """Return the master context, or a proposed fact. A database spells a key `created_at`, and a file `createdat`."""
    text = str(row["content"] or "")
    at = first_time(row, "created_at", "createdat")
    if row.get("type") == "master_context":
        return Entry(record_id("master", "orager", row, text), text, at, "master")
    expires = None
    if row.get("expires_at") or row.get("expiresat"):
        expires = first_time(row, "expires_at", "expiresat")
    importance = float(row.get("importance") or _DEFAULT_IMPORTANCE)
    ticket = Ticket(
        record_id("ticket", "orager", row, text),
        text,
        at,
        _KINDS.get(str(row.get("type")), "fact"),
        expires=expires,
        agent="orager",
        importance=int(min(_HIGH_IMPORTANCE, max(_LOW_IMPORTANCE, importance))),
        tags=tuple(map(str, row.get("tags") or ())),
    )
    return proposal(ticket)


def read_markdown(path: str, shown_as: str) -> Iterator[Proposal]:
    """Yield a fact for each section. orager replaces a section by its heading, so that is the fact's key."""
    with open_text(path) as file:
        sections = re.split(r"(?m)^## +(.*\S)", whole_text(file, shown_as))
    changed = datetime.fromtimestamp(os.path.getmtime(path), UTC)
    before_headings = re.sub(r"(?m)^# .*", "", sections[0])
    for heading, body in [("", before_headings), *zip(sections[1::2], sections[2::2], strict=True)]:
        key = f"orager/{heading}" if heading else None
        statements = [body]
        if not key or utf8_size(f"{key} {heading}: {body}") > FACT_BYTES:
            key = None
            statements = re.split(r"\n\s*\n|\n(?=[-*] )", body)
        for statement in filter(None, map(str.strip, statements)):
            text = f"{heading}: {statement}" if heading else statement
            yield proposal(
                Ticket(make_id("ticket", "orager's MEMORY.md", text), text, changed, agent="orager", key=key)
            )
