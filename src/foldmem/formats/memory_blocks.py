"""What a model writes to propose a memory: `<memory_update>` and `## Memory Events`."""

import re
from collections.abc import Iterator
from typing import Any, cast, get_args

from foldmem.core.errors import BadInput
from foldmem.core.facts import FactKind, Ticket
from foldmem.core.fields import as_fields, optional, parse_json, required
from foldmem.core.frames import without_frames
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.records import FactScope
from foldmem.core.text import quoted, size, to_json
from foldmem.core.times import iso
from foldmem.core.turns import Turn

MOST_PER_TURN = 50

# In one pass, so that whichever opens first hides the others. Only the named groups propose anything.
_FENCED = r"^[ \t]*(?P<{0}>`{{3,}}+|~{{3,}}+)[^\n]*\n{1}(?:^[ \t]*(?P={0})|\Z)"
_QUOTED = _FENCED.format("fence", ".*?") + r"|^[ \t]*>[^\n]*"
_BLANK = r"(?:[ \t\r]*\n)*+"
# A few lines of prose may lead up to the fence, if that holds JSON.
_LEAD_UP = (
    rf"(?:(?![ \t]*(?:#|```|~~~)|[^\n]*<memory_update>)[^\n]+\n{_BLANK}){{1,5}}+"
    r"(?=[ \t]*(?:```|~~~)[`~]*+(?:json|[^\n]*\n\s*[\[{]))"
)
# The tag is only mentioned, unless JSON follows or it closes within the paragraph.
_OPENS = r"(?=\s*(?:[\[{]|```)|(?:(?!<memory_update>|\n\r?\n).)*?</memory_update>)"
_BLOCKS = (
    rf"(?ims)^\#{{1,6}}[ \t]*memory[ \t]events:?[ \t\r]*\n{_BLANK}"
    rf"(?:(?P<bare>[\[{{].*?)(?=\n\r?\n|\Z)|(?:{_LEAD_UP})?{_FENCED.format('own', '(?P<events>.*?)')})|{_QUOTED}"
    rf"|`[^`\n]+`|<memory_update>{_OPENS}(?P<update>.*?)(?:</memory_update>|\Z)"
)


def proposed_in(turn: Turn) -> Iterator[Ticket]:
    """A block that is malformed gives a ticket too, rejected with the reason."""
    blocks = (found[found.lastgroup or 0] for found in _blocks(without_frames(turn.text)) if turn.role == "assistant")
    items = [item for block in blocks for item in _items(block)]
    for index, item in enumerate(items[:MOST_PER_TURN]):
        blank = Ticket(make_id("ticket", turn.id, str(index)), "", turn.at, session=turn.session, source=turn.id)
        try:
            yield checked(_filled(blank, parse_json(item)))
        except BadInput as error:
            shown = item if size(item) <= FACT_BYTES else "[too long]"
            yield blank._replace(text=shown, status="rejected", action="discard", reason=f"malformed: {error}")


def without_blocks(text: str) -> str:
    for found in reversed(_blocks(text)):
        text = text[: found.start()] + text[found.end() :]
    return text


def without_quoted(text: str) -> str:
    """Less code blocks and quotations, which a person pastes rather than says."""
    return re.sub(f"(?ms){_QUOTED}", "", text)


def checked(ticket: Ticket) -> Ticket:
    if not ticket.text.strip():
        raise BadInput("there is nothing to remember. Give a statement.")
    if (length := size("".join([ticket.text, ticket.why, ticket.key or "", *ticket.tags]))) > FACT_BYTES:
        raise BadInput(f"this fact is {length:,} bytes, over the limit of {FACT_BYTES:,}. State one thing at a time.")
    if len(ticket.evidence) > 50 or any(len(each) > 1_000 for each in ticket.evidence):
        raise BadInput("there is too much evidence. Cite at most 50 turn ids or paths.")
    if ticket.importance not in (1, 2, 3):
        raise BadInput(f"the importance is {quoted(ticket.importance)}. Use 1, 2 or 3.")
    return ticket._replace(kind=as_kind(ticket.kind), scope=as_scope(ticket.scope))


def as_kind(name: str) -> FactKind:
    return cast(FactKind, _one_of(name, "kind", FactKind))


def as_scope(name: str) -> FactScope:
    return cast(FactScope, _one_of(name, "scope", FactScope))


def ticket_line(ticket: Ticket) -> str:
    """A line of memory-tickets.jsonl."""
    head = {"id": ticket.id, "timestamp": iso(ticket.at), "sourceAgent": ticket.agent, "scope": ticket.scope}
    body = {"trustLabel": ticket.trust, "summary": ticket.text, "evidence": ticket.evidence}
    return to_json(head | body | {"action": ticket.action, "status": ticket.status, "reason": ticket.reason})


def _blocks(text: str) -> list[re.Match[str]]:
    return [found for found in re.finditer(_BLOCKS, text) if found.lastgroup in ("events", "bare", "update")]


def _items(block: str) -> list[str]:
    try:
        value = parse_json(block)
    except BadInput:
        return [block.strip()]
    return [to_json(item) for item in (value if isinstance(value, list) else [value])]


def _filled(ticket: Ticket, value: object) -> Ticket:
    fields = as_fields(value, "a memory")

    def listed(*keys: str) -> tuple[str, ...]:
        given = [fields[key] for key in keys if fields.get(key)]
        return tuple(str(item) for each in given for item in (each if isinstance(each, list) else [each]))

    kind: Any = optional(fields, "type", str) or optional(fields, "memory_kind", str) or "fact"
    scope: Any = optional(fields, "suggested_scope", str) or optional(fields, "scope", str) or "project"
    is_secret = str(fields.get("sensitivity")).lower() == "secret"
    return ticket._replace(
        text=required(fields, "content", str),
        kind=kind,
        scope="discard" if is_secret else scope,
        key=optional(fields, "key", str),
        importance=optional(fields, "importance", int) or 2,
        tags=listed("tags"),
        evidence=listed("evidence_refs", "evidence"),
    )


def _one_of(value: str, what: str, literal: object) -> Any:
    name = value.strip().lower().replace("-", "_")
    name = {"user": "user_identity", "team": "team_memory"}.get(name, name)
    if name not in get_args(literal):
        raise BadInput(f"the {what} is {quoted(value)}. Use one of: {', '.join(get_args(literal))}.")
    return name
