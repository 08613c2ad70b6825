"""Reading the blocks in which a model proposes memories, and checking the tickets that they become.

A block holds JSON, either in `<memory_update>…</memory_update>` or under the heading `## Memory Events`.
"""

import re
from collections.abc import Iterator
from typing import Any, cast, get_args

from foldmem.core.errors import BadInput
from foldmem.core.facts import FactKind, Ticket
from foldmem.core.fields import Fields, as_fields, optional, parse_json, required
from foldmem.core.frames import without_frames
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.records import FactScope
from foldmem.core.text import quoted, to_json, utf8_size
from foldmem.core.times import format_iso
from foldmem.core.turns import Turn

_MAX_PER_TURN = 50
_MAX_EVIDENCE = 50
_MAX_EVIDENCE_CHARS = 1_000
_DEFAULT_IMPORTANCE = 2
_ALIASES = {"user": "user_identity", "team": "team_memory"}


def _fenced(group: str, body: str) -> str:
    """Return the pattern of a code block, with its fence as `group`. One that is not closed runs to the end."""
    return rf"^[ \t]*(?P<{group}>`{{3,}}+|~{{3,}}+)[^\n]*\n{body}(?:^[ \t]*(?P={group})|\Z)"


_CODE_OR_QUOTATION = _fenced("fence", ".*?") + r"|^[ \t]*>[^\n]*"
_INLINE_CODE = r"`[^`\n]+`"
_BLANK_LINES = r"(?:[ \t\r]*\n)*+"

_HEADING = rf"^\#{{1,6}}[ \t]*memory[ \t]events:?[ \t\r]*\n{_BLANK_LINES}"
_BARE_JSON = r"(?P<bare>[\[{].*?)(?=\n\r?\n|\Z)"
_PROSE_LINE = rf"(?![ \t]*(?:#|```|~~~)|[^\n]*<memory_update>)[^\n]+\n{_BLANK_LINES}"
_JSON_FENCE_FOLLOWS = r"(?=[ \t]*(?:```|~~~)[`~]*+(?:json|[^\n]*\n\s*[\[{]))"
# Up to five lines of prose may come between the heading and its code block, if that holds JSON.
_INTRODUCTION = rf"(?:{_PROSE_LINE}){{1,5}}+{_JSON_FENCE_FOLLOWS}"
_FENCED_JSON = _fenced("events_fence", "(?P<events>.*?)")
_EVENTS_BLOCK = rf"{_HEADING}(?:{_BARE_JSON}|(?:{_INTRODUCTION})?{_FENCED_JSON})"

# The tag opens a block if JSON follows it, or if it closes within the paragraph. Otherwise it is only being mentioned.
_OPENS_BLOCK = r"(?=\s*(?:[\[{]|```)|(?:(?!<memory_update>|\n\r?\n).)*?</memory_update>)"
_UPDATE_BLOCK = rf"<memory_update>{_OPENS_BLOCK}(?P<update>.*?)(?:</memory_update>|\Z)"

# All are sought in one pass, so that whichever opens first hides the others: a block that is quoted proposes nothing.
_BLOCK_OR_QUOTED = rf"(?ims){_EVENTS_BLOCK}|{_CODE_OR_QUOTATION}|{_INLINE_CODE}|{_UPDATE_BLOCK}"
_JSON_GROUPS = ("events", "bare", "update")


def proposed_in(turn: Turn) -> Iterator[Ticket]:
    """Yield a ticket for each memory that a reply proposes. A malformed one gives a ticket rejected with the reason."""
    if turn.role != "assistant":
        return
    items = []
    for block in _blocks(without_frames(turn.text)):
        items += _items(block[block.lastgroup or 0])
    for index, item in enumerate(items[:_MAX_PER_TURN]):
        blank = Ticket(make_id("ticket", turn.id, str(index)), "", turn.at, session=turn.session, source=turn.id)
        try:
            yield checked(_filled(blank, as_fields(parse_json(item), "a memory")))
        except BadInput as error:
            shown = item if utf8_size(item) <= FACT_BYTES else "[too long]"
            yield blank._replace(text=shown, status="rejected", action="discard", reason=f"malformed: {error}")


def without_blocks(text: str) -> str:
    """Return the text with its memory blocks cut out."""
    for block in reversed(_blocks(text)):
        text = text[: block.start()] + text[block.end() :]
    return text


def without_quoted(text: str) -> str:
    """Return the text without code blocks and quotations, which a person pastes rather than says."""
    return re.sub(f"(?ms){_CODE_OR_QUOTATION}", "", text)


def checked(ticket: Ticket) -> Ticket:
    """Return the ticket with its kind and scope in their standard spelling. Raise BadInput if it cannot be a fact."""
    if not ticket.text.strip():
        raise BadInput("there is nothing to remember. Give a statement.")
    length = utf8_size("".join([ticket.text, ticket.why, ticket.key or "", *ticket.tags]))
    if length > FACT_BYTES:
        raise BadInput(f"this fact is {length:,} bytes, over the limit of {FACT_BYTES:,}. State one thing at a time.")
    if len(ticket.evidence) > _MAX_EVIDENCE or any(len(cited) > _MAX_EVIDENCE_CHARS for cited in ticket.evidence):
        raise BadInput(f"there is too much evidence. Cite at most {_MAX_EVIDENCE} turn ids or paths.")
    if ticket.importance not in (1, 2, 3):
        raise BadInput(f"the importance is {quoted(ticket.importance)}. Use 1, 2 or 3.")
    return ticket._replace(kind=as_kind(ticket.kind), scope=as_scope(ticket.scope))


def as_kind(spelling: str) -> FactKind:
    """Return the kind of fact that is spelled, in any case and with `-` or `_`. Raise BadInput if there is none."""
    return cast(FactKind, _one_of(get_args(FactKind), spelling, "kind"))


def as_scope(spelling: str) -> FactScope:
    """Return the scope that is spelled, in any case and with `-` or `_`. Raise BadInput if there is none."""
    return cast(FactScope, _one_of(get_args(FactScope), spelling, "scope"))


def ticket_line(ticket: Ticket) -> str:
    """Return a ticket as a line of memory-tickets.jsonl."""
    fields = {
        "id": ticket.id,
        "timestamp": format_iso(ticket.at),
        "sourceAgent": ticket.agent,
        "scope": ticket.scope,
        "trustLabel": ticket.trust,
        "summary": ticket.text,
        "evidence": ticket.evidence,
        "action": ticket.action,
        "status": ticket.status,
        "reason": ticket.reason,
    }
    return to_json(fields)


def _blocks(text: str) -> list[re.Match[str]]:
    """Return a match for each block. Its last group is the block's JSON."""
    return [found for found in re.finditer(_BLOCK_OR_QUOTED, text) if found.lastgroup in _JSON_GROUPS]


def _items(block: str) -> list[str]:
    """Return the JSON of each memory in a block, which holds one or a list. A block that is not JSON is one item."""
    try:
        value = parse_json(block)
    except BadInput:
        return [block.strip()]
    if isinstance(value, list):
        return [to_json(item) for item in value]
    return [to_json(value)]


def _filled(blank: Ticket, fields: Fields) -> Ticket:
    """Return the ticket with one memory's fields. The two kinds of block have different names for some of them."""
    # Whether these two are a kind and a scope is checked afterwards.
    kind: Any = optional(fields, "type", str) or optional(fields, "memory_kind", str) or "fact"
    scope: Any = optional(fields, "suggested_scope", str) or optional(fields, "scope", str) or "project"
    if str(fields.get("sensitivity")).lower() == "secret":
        scope = "discard"
    return blank._replace(
        text=required(fields, "content", str),
        kind=kind,
        scope=scope,
        key=optional(fields, "key", str),
        importance=optional(fields, "importance", int) or _DEFAULT_IMPORTANCE,
        tags=_texts(fields.get("tags")),
        evidence=_texts(fields.get("evidence_refs")) + _texts(fields.get("evidence")),
    )


def _texts(value: object) -> tuple[str, ...]:
    """Return the items of a list, or a lone value, as texts."""
    if not value:
        return ()
    if isinstance(value, list):
        return tuple(map(str, value))
    return (str(value),)


def _one_of(choices: tuple[str, ...], spelling: str, what: str) -> str:
    name = spelling.strip().lower().replace("-", "_")
    name = _ALIASES.get(name, name)
    if name not in choices:
        raise BadInput(f"the {what} is {quoted(spelling)}. Use one of: {', '.join(choices)}.")
    return name
