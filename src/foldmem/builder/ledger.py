"""The format of a repo's `memory-tickets.jsonl`, and of the memory files that show its facts. Nothing here does I/O."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple, cast

from pydantic import AfterValidator, Field, field_validator

from foldmem.builder.agentlas import SITEMAP, TICKETS, CamelCaseModel, Sitemap
from foldmem.builder.blueprint import lowered
from foldmem.builder.documents import Document, InvalidFile, Problem, as_json
from foldmem.builder.privacy import scrub
from foldmem.builder.render import escape_markup
from foldmem.core.facts import Action, FactKind, Ticket, TicketStatus, Trust
from foldmem.core.ids import parse_handle
from foldmem.core.limits import FACT_BYTES
from foldmem.core.records import FactScope
from foldmem.core.text import one_line

_MAX_NAME_LENGTH = 200
_START_OF_FACTS = "<!-- Facts, written by foldmem from the tickets. -->"
_END_OF_FACTS = "<!-- End of the facts. -->"
_FACTS_SECTION = rf"(?ms)^{re.escape(_START_OF_FACTS)}$.*?^{re.escape(_END_OF_FACTS)}$"


def _assume_utc(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)


Time = Annotated[datetime, AfterValidator(_assume_utc)]


class Entry(CamelCaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    """A ticket as the file has it. A ticket gets another entry when its status changes, and the last one counts."""

    id: str = Field(min_length=1, max_length=_MAX_NAME_LENGTH)
    timestamp: Time
    source_agent: str = Field(max_length=_MAX_NAME_LENGTH)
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
    expires: Time | None = None
    replaces: tuple[str, ...] = ()  # Ids of tickets.

    _in_any_case = field_validator("scope", "trust_label", "action", "status", "kind", mode="before")(lowered)

    @classmethod
    def from_ticket(cls, ticket: Ticket, replaces: list[str]) -> "Entry":
        """Return the entry for one of this machine's tickets, without secrets or home paths."""
        return cls(
            id=ticket.id,
            timestamp=ticket.at.replace(microsecond=0),
            source_agent=ticket.agent[:_MAX_NAME_LENGTH],
            scope=ticket.scope,
            trust_label=ticket.trust,
            summary=_shareable(ticket.text),
            evidence=_shareable_evidence(ticket),
            action=ticket.action,
            status=ticket.status,
            kind=cast(FactKind, ticket.kind),  # The ticket of a skill is never shared.
            key=None if ticket.key is None else _shareable(ticket.key),
            rejected=ticket.rejected,
            why=_shareable(ticket.why),
            expires=ticket.expires,
            replaces=tuple(replaces),
        )

    @property
    def is_waiting(self) -> bool:
        """Return whether the ticket still waits for review."""
        return self.status in ("open", "blocked")

    @property
    def statement(self) -> str:
        """Return what the ticket says, as one line for a memory file."""
        text = self.summary
        if self.rejected:
            text = f"Rejected: {text}"
        if self.why:
            text += f" (reason: {self.why})"
        return one_line(text, 2 * FACT_BYTES)  # Room for the summary and the reason.

    def to_json(self) -> str:
        """Return the entry as a line of the file, without the newline."""
        return self.model_dump_json(exclude_defaults=True)


class TicketLine(NamedTuple):
    """A line of the file, as it was written and as it was understood."""

    number: int
    text: str
    entry: Entry


def parse(text: str) -> Iterator[TicketLine | Problem]:
    """Yield each line of the file that is not blank or, if it cannot be read, its first problem."""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip("\ufeff \t\r")
        if not line:
            continue
        try:
            yield TicketLine(number, line, Document(TICKETS, line).read(Entry))
        except InvalidFile as error:
            yield error.problems[0]._replace(line=number)


def latest(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Return each ticket's latest entry, by id.

    A merge of git branches may put lines in any order, but a ticket that was reviewed never goes back to waiting.
    """
    by_id: dict[str, Entry] = {}
    for entry in entries:
        earlier = by_id.get(entry.id)
        if earlier is None or earlier.is_waiting or not entry.is_waiting:
            by_id[entry.id] = entry
    return by_id


def current_facts(entries: Iterable[Entry]) -> list[Entry]:
    """Return the entries that are facts now: accepted, and neither duplicates nor replaced."""
    accepted = [entry for entry in latest(entries).values() if entry.status == "accepted"]
    replaced: set[str] = set()
    for entry in accepted:
        replaced.update(entry.replaces)
    return [entry for entry in accepted if entry.action != "merge" and entry.id not in replaced]


def update_page(text: str, facts: Sequence[Entry]) -> str:
    """Return a Markdown memory file with these facts in its marked section. What its owner wrote around that stays."""
    section = "\n".join([_START_OF_FACTS, *map(_list_item, facts), _END_OF_FACTS])
    old_section = re.search(_FACTS_SECTION, text)
    if old_section:
        return text[: old_section.start()] + section + text[old_section.end() :]
    if not facts:
        return text
    return f"{text.rstrip()}\n\n{section}\n".lstrip()


def update_sitemap(text: str, facts: Sequence[Entry]) -> str:
    """Return the sitemap's JSON with a node for each of these facts. Its owner's nodes, which cite no ticket, stay."""
    sitemap = Document(SITEMAP, text or "{}").read(Sitemap)
    nodes = [node for node in sitemap.nodes if "ticket" not in node]
    for fact in facts:
        nodes.append(
            {"id": fact.key or fact.id, "summary": fact.statement, "trustLabel": fact.trust_label, "ticket": fact.id}
        )
    if nodes == sitemap.nodes:
        return text
    return as_json(sitemap.model_dump() | {"nodes": nodes})


def _list_item(fact: Entry) -> str:
    dates = f"{fact.timestamp:%Y-%m-%d}"
    if fact.expires:
        dates += f" to {fact.expires:%Y-%m-%d}"
    return f"- {dates} [{fact.trust_label}] {escape_markup(fact.statement)}"


def _shareable(text: str) -> str:
    return scrub(text)[:FACT_BYTES]


def _shareable_evidence(ticket: Ticket) -> list[str]:
    """Return the evidence that means something on another machine: handles of turns, and the repo's own files."""
    evidence = [handle for handle in ticket.evidence if parse_handle(handle)]
    for cited_file in ticket.files:
        _, _, path = cited_file.partition(" ")  # The path follows a hash of the file.
        is_absolute = re.match(r"/|\w:", path)
        if not is_absolute:
            evidence.append(path)
    return evidence
