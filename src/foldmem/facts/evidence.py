"""Weighing a ticket's evidence. Trust follows from whose words support it, never from what its writer claims."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Ticket, Trust
from foldmem.core.frames import without_frames
from foldmem.core.ids import span_of
from foldmem.core.turns import Turn
from foldmem.facts import cited_files
from foldmem.facts.english import claims as statements
from foldmem.formats.memory_blocks import without_quoted
from foldmem.recall.passages import passages
from foldmem.recall.search import Question, finder
from foldmem.recall.select import search
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import OpenNamespace

SEARCHED = 12
MOST_PARTS = 8  # Of a claim, that are each searched for.


class Weighed(NamedTuple):
    trust: Trust
    reason: str
    evidence: tuple[str, ...] = ()
    stated: datetime | None = None
    from_tool: bool = False


def weigh(namespace: OpenNamespace, ticket: Ticket, by_person: bool) -> Weighed:
    cited = list(_cited_turns(namespace, ticket))
    # A server's caller may have no way to name its session, so there all are searched.
    is_searched = not ticket.evidence and (
        sessions.find(namespace, ticket.session) if ticket.session else namespace.is_confined
    )
    candidates = [*cited, *(_found(namespace, ticket.text, "user", ticket.session) if is_searched else ())]
    for turn in sorted(candidates, key=lambda turn: (turn.at, turn.number), reverse=True):
        if _is_a_persons(turn) and _backs(without_quoted(without_frames(turn.text)), ticket):
            return Weighed("verified", f"a user said so in {turn.id}", (turn.id,), ticket.at if by_person else turn.at)
    if by_person:
        return Weighed("verified", "a person stated it", tuple(turn.id for turn in cited[:20]), ticket.at)

    # Output of any session counts here: what was planted on Monday may be proposed on Friday.
    claims = [claim for claim in (ticket.text, ticket.why) if claim]
    parts = [part for claim in claims for part in statements.parts(claim)[:MOST_PARTS]]
    found = [turn for part in parts for turn in _found(namespace, part, "tool", None)]
    outputs = {turn.id: turn for turn in (*cited, *found) if turn.role == "tool"}.values()
    sources = [(turn.id, without_frames(turn.text)) for turn in outputs]
    sources += [
        (name, text) for name in ticket.evidence if not namespace.is_confined and (text := cited_files.text_of(name))
    ]
    pieces = ((name, piece) for name, text in sources for piece in _pieces(text))
    near = [(name, piece) for name, piece in pieces if any(statements.echoes(piece, claim) for claim in claims)]
    for name, piece in near:
        if all(statements.supports(piece, claim) for claim in claims):
            return Weighed("memory_derived", f"only {_described(name)} supports it", (name,), from_tool=True)
    if near:
        return Weighed("inferred", f"it only resembles {_described(near[0][0])}", (near[0][0],), from_tool=True)
    return Weighed("inferred", "its evidence does not say so" if ticket.evidence else "no evidence was found")


def _backs(text: str, ticket: Ticket) -> bool:
    """A rejected decision is backed by words against it. Its reason is shown with it, so must have been given too."""
    if ticket.rejected:
        against = (f"{denial} {ticket.text}" for denial in ("not", "reject", "rejected", "against"))
        is_backed = any(statements.supports(text, claim) for claim in against)
    else:
        is_backed = statements.supports(text, ticket.text)
    return is_backed and (not ticket.why or statements.supports(text, ticket.why))


def _is_a_persons(turn: Turn) -> bool:
    return turn.role == "user" and not (turn.message.meta or {}).get("generated")


def _cited_turns(namespace: OpenNamespace, ticket: Ticket) -> Iterator[Turn]:
    for handle in filter(span_of, ticket.evidence):
        try:
            yield from turns.load(namespace, turns.span(namespace, handle)[-500:])
        except FoldmemError:
            continue  # A model may cite a turn that does not exist.


def _found(namespace: OpenNamespace, claim: str, role: str, session: str | None) -> list[Turn]:
    question = Question(re.sub('["“”]', " ", claim), session=session, role=role)
    return turns.load(namespace, [each.ref for each in search(finder(namespace, question, by_meaning=False), SEARCHED)])


def _pieces(text: str) -> list[str]:
    """Overlapping, so that no sentence is cut in all of them."""
    pieces = passages(text[:1_000_000])
    return list(map(str.__add__, pieces, [*pieces[1:], ""]))


def _described(source: str) -> str:
    return f"tool output in {source}" if span_of(source) else f"the file {source}"
