"""Finding what supports a ticket. Its trust follows from whose words those are, never from what its writer claims."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from foldmem.core.facts import Ticket, Trust
from foldmem.core.frames import without_frames
from foldmem.core.ids import parse_handle
from foldmem.core.turns import Turn
from foldmem.facts import cited_files, queries
from foldmem.facts.english import claims
from foldmem.facts.english.resemblance import resembles
from foldmem.facts.persons_words import words_in
from foldmem.formats.memory_blocks import without_quoted
from foldmem.recall.passages import passages
from foldmem.recall.search import Question, search
from foldmem.store import rewound, sessions, turns
from foldmem.store.open_namespace import OpenNamespace

MAX_SEARCH_RESULTS = 12
MAX_SEARCHED_PARTS = 8  # Of one claim. Each costs a search.
MAX_TURNS_PER_HANDLE = 500  # Of a cited fold, only the latest turns are read.
MAX_KEPT_CITATIONS = 20
MAX_SOURCE_CHARS = 1_000_000

_WORDS_OF_REJECTION = ("not", "reject", "rejected", "against")


class Support(NamedTuple):
    """The trust that a ticket has earned, and the ground for it."""

    trust: Trust
    reason: str
    evidence: tuple[str, ...] = ()  # Ids of turns, or names of files.
    stated: datetime | None = None  # When a person said it.
    from_tool: bool = False  # Its words seem to come from a tool's output or a file.


def find_support(namespace: OpenNamespace, ticket: Ticket, by_person: bool) -> Support:
    """Return the best support for the ticket: a user's words, the person who submits it, or a tool's output."""
    cited = []
    for handle in ticket.evidence:
        cited += queries.turns_cited_by(namespace, handle, MAX_TURNS_PER_HANDLE)
    cited = _not_rewound(namespace, cited)

    user_turn = _latest_supporting_user_turn(namespace, ticket, cited)
    if user_turn:
        stated = ticket.at if by_person else user_turn.at
        return Support("verified", f"a user said so in {user_turn.id}", (user_turn.id,), stated)
    if by_person:
        cited_ids = tuple(turn.id for turn in cited[:MAX_KEPT_CITATIONS])
        return Support("verified", "a person stated it", cited_ids, ticket.at)
    return _support_from_tools(namespace, ticket, cited)


def _latest_supporting_user_turn(namespace: OpenNamespace, ticket: Ticket, cited: Sequence[Turn]) -> Turn | None:
    """Look among the cited turns, or search the ticket's session if it cites nothing."""
    candidates = list(cited)
    if not ticket.evidence and _can_search_user_turns(namespace, ticket):
        for role in ("user", "tool"):  # A refusal's reason, or an answer, is in a tool's result.
            candidates += _not_rewound(namespace, _search_turns(namespace, ticket.text, role, ticket.session))
    for turn in sorted(candidates, key=lambda turn: (turn.at, turn.number), reverse=True):
        if _supports_ticket(without_quoted(words_in(namespace, turn)), ticket):
            return turn
    return None


def _can_search_user_turns(namespace: OpenNamespace, ticket: Ticket) -> bool:
    if ticket.session:
        return sessions.find(namespace, ticket.session) is not None
    return namespace.is_confined  # A server's caller may have no way to name its session, so all are searched.


def _not_rewound(namespace: OpenNamespace, candidates: Sequence[Turn]) -> list[Turn]:
    taken_back = rewound.ids(namespace)
    return [turn for turn in candidates if turn.id not in taken_back]


def _supports_ticket(text: str, ticket: Ticket) -> bool:
    """Return whether the text states the ticket's claim, or for a rejected decision, speaks against it.

    The ticket's reason is shown with the fact, so the text must give that too.
    """
    if ticket.why and not claims.supports(text, ticket.why):
        return False
    if ticket.rejected:
        return any(claims.supports(text, f"{word} {ticket.text}") for word in _WORDS_OF_REJECTION)
    return claims.supports(text, ticket.text)


def _support_from_tools(namespace: OpenNamespace, ticket: Ticket, cited: Sequence[Turn]) -> Support:
    """Return the support of a tool's output or a file that states the ticket, or only resembles it, or else none."""
    ticket_claims = [claim for claim in (ticket.text, ticket.why) if claim]
    sources = _tool_outputs(namespace, ticket_claims, cited) + _cited_files(namespace, ticket)
    taken_back = rewound.ids(namespace)  # Such output supports nothing, but an instruction may still come from it.
    first_resembling = None
    for name, text in sources:
        for piece in _overlapping_pieces(text):
            if not any(resembles(piece, claim) for claim in ticket_claims):
                continue
            if name not in taken_back and all(claims.supports(piece, claim) for claim in ticket_claims):
                return Support("memory_derived", f"only {_describe(name)} supports it", (name,), from_tool=True)
            first_resembling = first_resembling or name

    if first_resembling:
        reason = f"it only resembles {_describe(first_resembling)}"
        return Support("inferred", reason, (first_resembling,), from_tool=True)
    if ticket.evidence:
        return Support("inferred", "its evidence does not say so")
    return Support("inferred", "no evidence was found")


def _tool_outputs(
    namespace: OpenNamespace, ticket_claims: Sequence[str], cited: Sequence[Turn]
) -> list[tuple[str, str]]:
    """Return the id and text of each tool output that is cited, or that a search for part of a claim finds.

    Every session is searched: what was planted on Monday may be proposed on Friday.
    """
    candidates = list(cited)
    for claim in ticket_claims:
        for part in claims.parts_of(claim)[:MAX_SEARCHED_PARTS]:
            candidates += _search_turns(namespace, part, "tool", None)
    outputs = {turn.id: turn for turn in candidates if turn.role == "tool" and not words_in(namespace, turn)}
    return [(turn.id, without_frames(turn.text)) for turn in outputs.values()]


def _cited_files(namespace: OpenNamespace, ticket: Ticket) -> list[tuple[str, str]]:
    """Return the name and text of each file that the ticket cites. A server reads no files."""
    if namespace.is_confined:
        return []
    files = []
    for name in ticket.evidence:
        text = cited_files.text_of(name)
        if text:
            files.append((name, text))
    return files


def _search_turns(namespace: OpenNamespace, claim: str, role: str, session: str | None) -> list[Turn]:
    without_quotes = re.sub('["“”]', " ", claim)  # Or the search would require a phrase.
    question = Question(without_quotes, session=session, role=role, kind="turn")
    results = search(namespace, question, MAX_SEARCH_RESULTS, by_meaning=False)
    return turns.load(namespace, [found.ref for found in results])


def _overlapping_pieces(text: str) -> list[str]:
    """Return each passage joined to the next, so that every sentence is whole in one of the pieces."""
    pieces = passages(text[:MAX_SOURCE_CHARS])
    return [first + second for first, second in pairwise([*pieces, ""])]


def _describe(source: str) -> str:
    if parse_handle(source):
        return f"tool output in {source}"
    return f"the file {source}"
