"""Facts and skills, and the tickets that lead to them."""

from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from fastapi import Body
from pydantic import Field

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.facts import Action, Fact, FactKind, Ticket, TicketStatus, Trust
from foldmem.core.records import FactScope
from foldmem.core.skills import Skill
from foldmem.core.text import quoted
from foldmem.core.turns import Turn
from foldmem.facts.queries import Version
from foldmem.server import responses
from foldmem.server.request import Reader, Reviewer, Visit, Writer, recorded, require
from foldmem.server.responses import Given

router = responses.router("facts")

MOST_CITED = 10  # Turns shown of each fold that a ticket cites.


class Claim(Given):
    text: str
    key: str | None = Field(None, description="A newer fact with this key replaces it.")
    supersedes: str | None = None
    evidence: list[str] = Field([], description="Turn ids and fold handles. With none, they are searched for.")
    scope: FactScope = "project"
    importance: int = Field(2, ge=1, le=3)
    expires: str | None = Field(None, description="A time, or a span such as 30d.")
    tags: tuple[str, ...] = ()
    by_person: bool = Field(False, description="Vouch that a person stated it. This needs the scope review.")


class NewFact(Claim):
    kind: FactKind = "fact"


class NewDecision(Claim):
    accepted: bool = True
    reason: str = ""


class Rejection(Given):
    reason: str = ""


class Acceptance(Rejection):
    keep_both: bool = Field(default=False, description="It does not conflict after all, so replace nothing.")


class Verdict(NamedTuple):
    id: str  # The ticket's.
    status: TicketStatus
    action: Action
    trust: Trust
    fact: str | None
    rivals: tuple[str, ...]


class Case(NamedTuple):
    ticket: Ticket
    rivals: list[Fact]
    turns: list[Turn]


@router.get("/facts")
def list_facts(visit: Reader, as_of: str | None = None) -> list[Fact]:
    """What is believed: now, or at a time, or by the end of a day."""
    return visit.memory.facts(as_of)


@router.get("/facts/{id}/history")
def fact_history(visit: Reader, id: str) -> list[Version]:
    """What replaced what, oldest first: each fact with its ticket and the turns that it cites."""
    return visit.memory.history(id)


@router.post("/facts")
@recorded
def remember(visit: Writer, body: NewFact, session: str | None = None) -> Verdict:
    """Propose a fact. The curator gives its verdict at once, and the ticket has its reason."""
    return _verdict(visit.memory.remember(**_details(visit, body, session)))


@router.post("/decisions")
@recorded
def decide(visit: Writer, body: NewDecision, session: str | None = None) -> Verdict:
    """Propose a decision for or against something."""
    return _verdict(visit.memory.decision(**_details(visit, body, session)))


@router.get("/skills")
def list_skills(visit: Reader, retired: bool = False) -> list[Skill]:
    """Those in use, oldest first, and with `retired` the others too."""
    return visit.memory.skills(retired=retired)


@router.get("/tickets")
def list_tickets(visit: Reader, waiting: bool = False) -> list[Ticket]:
    """Oldest first: all, or those that wait for a person."""
    return visit.memory.tickets(waiting=waiting)


@router.get("/tickets/{id}")
def show_ticket(visit: Reader, id: str) -> Case:
    """A ticket, with the facts that it would replace and the turns that it cites."""
    memory = visit.memory
    if not (ticket := next((each for each in memory.tickets() if each.id == id), None)):
        raise NotFound(f"namespace {memory.namespace} has no ticket {quoted(id)}.")
    rivals, cited = list[Fact](), dict[str, Turn]()
    for rival in ticket.rivals:
        with suppress(NotFound):  # It may be in the namespace `user`.
            rivals += [version.fact for version in memory.history(rival) if version.fact.id == rival]
    for handle in ticket.evidence:
        with suppress(BadInput, NotFound):  # It may be a file, or made up.
            cited |= {turn.id: turn for turn in memory.unfold(handle)[-MOST_CITED:]}
    return Case(ticket, rivals, list(cited.values()))


@router.post("/tickets/{id}/accept")
@recorded
def accept(visit: Reviewer, id: str, body: Annotated[Acceptance, Body(default_factory=Acceptance)]) -> Verdict:
    """Make it a verified fact, in place of those that it conflicts with."""
    return _verdict(visit.memory.accept(id, **dict(body)))


@router.post("/tickets/{id}/reject")
@recorded
def reject(visit: Reviewer, id: str, body: Annotated[Rejection, Body(default_factory=Rejection)]) -> Verdict:
    return _verdict(visit.memory.reject(id, **dict(body)))


def _details(visit: Visit, claim: Claim, session: str | None) -> dict[str, Any]:
    if claim.by_person:
        require(visit.grant, "review")
    if claim.scope == "session" and session is None:  # The one last active may be anybody's.
        raise BadInput("a fact for one session needs its name. Add ?session=NAME.")
    return dict(claim) | {"agent": visit.grant.name, "session": session}


def _verdict(ticket: Ticket) -> Verdict:
    return Verdict._make(getattr(ticket, name) for name in Verdict._fields)
