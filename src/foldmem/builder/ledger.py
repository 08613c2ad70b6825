"""memory-tickets.jsonl, and the memory files that are views of it. No I/O."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from foldmem.builder.agentlas import TICKETS, Record, Sitemap
from foldmem.builder.blueprint import lowered
from foldmem.builder.documents import Document, Faulty, Problem, as_json
from foldmem.builder.privacy import scrubbed
from foldmem.builder.render import inert
from foldmem.core.facts import Action, FactKind, Ticket, TicketStatus, Trust
from foldmem.core.ids import span_of
from foldmem.core.limits import FACT_BYTES
from foldmem.core.records import FactScope
from foldmem.core.text import one_line

_OPENING, _CLOSING = "<!-- Facts, written by foldmem from the tickets. -->", "<!-- End of the facts. -->"
Moment = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]


class Entry(Record, str_strip_whitespace=True, coerce_numbers_to_str=True):
    """A line of the file. A ticket gets another when its status changes, and the last counts."""

    id: str = Field(min_length=1, max_length=200)
    timestamp: Moment
    source_agent: str = Field(max_length=200)
    scope: FactScope
    trust_label: Trust
    summary: str = Field(min_length=1, max_length=FACT_BYTES)
    evidence: list[str]
    action: Action
    status: TicketStatus
    kind: FactKind = "fact"
    key: str | None = Field(None, max_length=FACT_BYTES)
    rejected: bool = False
    why: str = Field("", max_length=FACT_BYTES)
    expires: Moment | None = None
    replaces: tuple[str, ...] = ()  # Ids of tickets.

    _in_any_case = field_validator("scope", "trust_label", "action", "status", "kind", mode="before")(lowered)

    @classmethod
    def of(cls, ticket: Ticket, replaces: list[str]) -> "Entry":
        """Of evidence, only handles and the repo's own files mean anything elsewhere."""
        paths = [stamp.partition(" ")[2] for stamp in ticket.files]
        return cls(
            **{
                name: getattr(ticket, name)
                for name in ("id", "scope", "action", "status", "kind", "rejected", "expires")
            },
            timestamp=ticket.at.replace(microsecond=0),
            source_agent=ticket.agent[:200],
            trust_label=ticket.trust,
            summary=scrubbed(ticket.text)[:FACT_BYTES],
            evidence=[*filter(span_of, ticket.evidence), *(path for path in paths if not re.match(r"/|\w:", path))],
            key=ticket.key and scrubbed(ticket.key)[:FACT_BYTES],
            why=scrubbed(ticket.why)[:FACT_BYTES],
            replaces=tuple(replaces),
        )

    @property
    def waits(self) -> bool:
        return self.status in ("open", "blocked")

    @property
    def claim(self) -> str:
        text = f"{'Rejected: ' * self.rejected}{self.summary}{f' (reason: {self.why})' * bool(self.why)}"
        return one_line(text, 2 * FACT_BYTES)

    def line(self) -> str:
        return self.model_dump_json(exclude_defaults=True) + "\n"


def parsed(text: str) -> Iterator[tuple[int, str, Entry | Problem]]:
    """Each line that is not blank, with its number and what it says."""
    for number, line in enumerate((line.strip("\ufeff \t\r") for line in text.split("\n")), 1):
        try:
            yield from [(number, line, Document(TICKETS, line).read(Entry))] if line else []
        except Faulty as error:
            yield number, line, error.problems[0]._replace(line=number)


def latest(entries: Iterable[Entry]) -> dict[str, Entry]:
    """A merge of branches may put lines in any order, but a ticket never goes back to waiting."""
    found: dict[str, Entry] = {}
    for entry in entries:
        if entry.id not in found or found[entry.id].waits or not entry.waits:
            found[entry.id] = entry
    return found


def standing(entries: Iterable[Entry]) -> list[Entry]:
    """Those that are facts: accepted, and neither repeats nor replaced."""
    accepted = [entry for entry in latest(entries).values() if entry.status == "accepted"]
    replaced = {old for entry in accepted for old in entry.replaces}
    return [entry for entry in accepted if entry.action != "merge" and entry.id not in replaced]


def page(text: str, facts: Sequence[Entry]) -> str:
    """A Markdown file with these as its facts. The rest of it is its owner's."""
    lines = [
        f"- {fact.timestamp:%Y-%m-%d}{f' to {fact.expires:%Y-%m-%d}' if fact.expires else ''}"
        f" [{fact.trust_label}] {inert(fact.claim)}\n"
        for fact in facts
    ]
    block = f"{_OPENING}\n{''.join(lines)}{_CLOSING}"
    changed, count = re.subn(rf"(?ms)^{re.escape(_OPENING)}$.*?^{re.escape(_CLOSING)}$", lambda _: block, text, count=1)
    return changed if count or not facts else f"{text.rstrip()}\n\n{block}\n".lstrip()


def sitemap(text: str, facts: Sequence[Entry], name: str) -> str:
    """Likewise: a node that cites no ticket is its owner's."""
    before = Document(name, text or "{}").read(Sitemap)
    nodes = [node for node in before.nodes if "ticket" not in node]
    nodes += [{"id": f.key or f.id, "summary": f.claim, "trustLabel": f.trust_label, "ticket": f.id} for f in facts]
    return text if nodes == before.nodes else as_json(before.model_dump() | {"nodes": nodes})
