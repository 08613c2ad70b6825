"""Routes for facts and skills, and for the tickets that propose them."""

from typing import Annotated, Any, NamedTuple

from fastapi import Body
from pydantic import Field

from foldmem.api.base import namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.facts import Action, Fact, FactKind, Ticket, TicketStatus, Trust
from foldmem.core.records import FactScope
from foldmem.core.skills import Skill
from foldmem.core.turns import Turn
from foldmem.facts import review
from foldmem.facts.queries import Version, disputed_ids, home_of, origin_of, turns_cited_by
from foldmem.server import responses
from foldmem.server.dependencies import Reader, Reviewer, Writer
from foldmem.server.request import RequestContext, audited, require_scope
from foldmem.server.responses import RequestBody
from foldmem.store import injections, records
from foldmem.store.open_namespace import OpenNamespace

router = responses.router("facts")

MAX_TURNS_PER_FOLD = 10  # Of each fold that a ticket cites, so many of the last turns are shown.


class Proposal(RequestBody):
    """The fields that a proposed fact and a proposed decision share."""

    text: str
    key: str | None = Field(None, description="A newer fact with this key replaces it.")
    supersedes: str | None = None
    evidence: list[str] = Field([], description="Turn ids and fold handles. With none, they are searched for.")
    scope: FactScope = "project"
    importance: int = Field(2, ge=1, le=3)
    expires: str | None = Field(None, description="A time, or a span such as 30d.")
    tags: tuple[str, ...] = ()
    by_person: bool = Field(False, description="Vouch that a person stated it. This needs the scope review.")


class NewFact(Proposal):
    """A fact to propose."""

    kind: FactKind = "fact"


class NewDecision(Proposal):
    """A decision to propose: for what the text says if `accepted`, and otherwise against it."""

    accepted: bool = True
    reason: str = ""


class Rejection(RequestBody):
    """Why a person rejects a ticket."""

    reason: str = ""


class Acceptance(RequestBody):
    """Why a person accepts a ticket, and whether it replaces the facts that it conflicts with."""

    reason: str = ""
    keep_both: bool = Field(default=False, description="It does not conflict after all, so replace nothing.")
    replacing: list[str] | None = Field(
        default=None, description="The ids of the rivals that were shown. If others would go by now, it is refused."
    )


class Verdict(NamedTuple):
    """What became of a ticket, without its text."""

    id: str  # The ticket's id.
    status: TicketStatus
    action: Action
    trust: Trust
    fact: str | None
    rivals: tuple[str, ...]  # The ids of the facts that it conflicts with.


class Case(NamedTuple):
    """What a reviewer needs: a ticket, the facts that it conflicts with, and the turns that it cites."""

    ticket: Ticket
    rivals: list[Fact]
    turns: list[Turn]
    namespace: str  # Where its fact would be kept.


class Standing(NamedTuple):
    """A fact, and what a brief would say of it: `stale`, `disputed` by an open ticket, or `muted` and left out."""

    fact: Fact
    marks: list[str]
    origin: str  # The namespace that has its ticket and its turns.


@router.get("/facts")
def list_facts(ctx: Reader, as_of: str | None = None) -> list[Fact]:
    """List the facts that are believed now, or that were at the time or by the end of the day `as_of`."""
    return ctx.memory.facts(as_of)


@router.get("/facts/standing")
def fact_standings(ctx: Reader, as_of: str | None = None) -> list[Standing]:
    """List the facts with their marks. Those about the user are among them, if the token is for that namespace too."""
    memory = ctx.widest_memory()
    facts = memory.facts(as_of)
    namespace = namespace_of(memory)
    standings = []
    with namespace.read():
        marked = {
            "stale": {fact.id for fact in facts if fact.trust == "stale_check_needed"},
            "disputed": disputed_ids(namespace),
            "muted": injections.muted(namespace),
        }
        for fact in facts:
            marks = [] if as_of else [mark for mark, ids in marked.items() if fact.id in ids]  # They are of today.
            standings.append(Standing(fact, marks, origin_of(namespace, fact).name))
    return standings


@router.get("/facts/{id}/history")
def fact_history(ctx: Reader, id: str) -> list[Version]:
    """List the versions of a fact, oldest first, each with its ticket and the turns that it cites."""
    return ctx.widest_memory().history(id)


@router.post("/facts")
@audited
def remember(ctx: Writer, body: NewFact, session: str | None = None) -> Verdict:
    """Propose a fact. The curator gives its verdict at once, and the ticket has its reason."""
    ticket = ctx.memory.remember(**_proposal_arguments(ctx, body, session))
    return verdict_of(ticket)


@router.post("/decisions")
@audited
def decide(ctx: Writer, body: NewDecision, session: str | None = None) -> Verdict:
    """Propose a decision for or against something."""
    ticket = ctx.memory.decision(**_proposal_arguments(ctx, body, session))
    return verdict_of(ticket)


@router.get("/skills")
def list_skills(ctx: Reader, retired: bool = False) -> list[Skill]:
    """List the skills in use, oldest first. With `retired`, list the others too."""
    return ctx.memory.skills(retired=retired)


@router.get("/tickets")
def list_tickets(ctx: Reader, waiting: bool = False) -> list[Ticket]:
    """List the tickets, oldest first. With `waiting`, list only those that wait for a person."""
    return ctx.widest_memory().tickets(waiting=waiting, current_rivals=True)


@router.get("/tickets/{id}")
def show_ticket(ctx: Reader, id: str) -> Case:
    """Return a ticket, with the facts that it replaced or would replace now, and the turns that it cites."""
    namespace = namespace_of(ctx.widest_memory())
    with namespace.read():
        [ticket] = review.with_current_rivals(namespace, [review.find(namespace, id)])
        home = home_of(namespace, ticket.scope)
        rivals = [records.find(home, Fact, fact_id) for fact_id in ticket.rivals]  # The token may not be for them.
        return Case(ticket, list(filter(None, rivals)), _cited_turns(namespace, ticket), home.name)


@router.post("/tickets/{id}/accept")
@audited
def accept(ctx: Reviewer, id: str, body: Annotated[Acceptance, Body(default_factory=Acceptance)]) -> Verdict:
    """Make a waiting ticket a verified fact, in place of those that it conflicts with."""
    return verdict_of(ctx.widest_memory().accept(id, **dict(body)))


@router.post("/tickets/{id}/reject")
@audited
def reject(ctx: Reviewer, id: str, body: Annotated[Rejection, Body(default_factory=Rejection)]) -> Verdict:
    """Reject a waiting ticket."""
    return verdict_of(ctx.memory.reject(id, reason=body.reason))


@router.post("/tickets/{id}/reopen")
@audited
def reopen(ctx: Reviewer, id: str) -> Verdict:
    """Undo a person's verdict. The proposal waits again as a new ticket, and the facts that it replaced come back."""
    return verdict_of(ctx.widest_memory().reopen(id))


def _proposal_arguments(ctx: RequestContext, proposal: Proposal, session: str | None) -> dict[str, Any]:
    """Check that the caller may make this proposal, and return it as keyword arguments for `Memory`."""
    if proposal.by_person:
        require_scope(ctx.token, "review")
    if proposal.scope == "session" and session is None:  # The last active session may be anybody's.
        raise BadInput("a fact for one session needs its name. Add ?session=NAME.")
    return dict(proposal, agent=ctx.token.name, session=session)


def verdict_of(ticket: Ticket) -> Verdict:
    """Return the receipt for a ticket."""
    return Verdict(ticket.id, ticket.status, ticket.action, ticket.trust, ticket.fact, ticket.rivals)


def _cited_turns(namespace: OpenNamespace, ticket: Ticket) -> list[Turn]:
    """Return the turns behind a ticket's evidence, each once."""
    by_id = {}
    for handle in ticket.evidence:
        for turn in turns_cited_by(namespace, handle, MAX_TURNS_PER_FOLD):
            by_id[turn.id] = turn
    return list(by_id.values())
