"""The JSON files of the Agentlas layout, and the rules of the handoff graph."""

from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from foldmem.builder.blueprint import Blueprint, Kind, Slug
from foldmem.builder.documents import Position
from foldmem.core.facts import Trust
from foldmem.core.records import FactScope

CARD, COMPANY, MEMORY_MAP = (f".agentlas/{name}.json" for name in ("agent-card", "company-blueprint", "memory-map"))
TICKETS, SITEMAP = ".agentlas/memory-tickets.jsonl", ".agentlas/sitemap.json"
# The scopes that travel with the repo. The others are one person's or one session's.
ROOTS: dict[FactScope, str] = {
    "project": ".agentlas/project-soul-memory.md",
    "agent_repo": "memory.md",
    "team_memory": ".agentlas/team-memory.md",
    "sitemap": SITEMAP,
}
Passed = Literal["task", "brief", "handoff", "return", "proposal", "ticket", "action", "decision", "scores", "verdict"]
# What the lead sends to each kind of role, and what comes back.
_EXCHANGES: dict[Kind, tuple[Passed, Passed]] = {
    "pm": ("task", "brief"),
    "curator": ("proposal", "ticket"),
    "policy": ("action", "decision"),
    "worker": ("handoff", "return"),
    "judge": ("return", "scores"),
    "qa": ("return", "verdict"),
}


class Record(BaseModel, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True):
    pass


class Card(Record):
    schema_version: Literal["1.0"]
    name: str
    slug: Slug
    summary: str
    capabilities: list[str]
    entrypoints: dict[str, str]


class Node(Record):
    id: Slug
    role: Kind
    tier: int
    path: str


class Edge(Record):
    start: str = Field(alias="from")
    to: str
    handoff: Passed


class Company(Record):
    name: str
    topology: Literal["single-agent", "hub-and-spoke"]
    orchestrator: str
    nodes: list[Node]
    edges: list[Edge]


class MemoryMap(Record):
    canonical_memory_roots: dict[FactScope, str]
    write_owners: dict[FactScope, str]
    promotion_path: list[str]
    trust_labels: list[Trust]
    exclude: list[str]


class Sitemap(Record, extra="allow"):
    nodes: list[dict[str, object]] = []
    edges: list[dict[str, object]] = []


def records(blueprint: Blueprint) -> dict[str, Record]:
    lead, *others = blueprint.roles
    curator = next((role.id for role in blueprint.of_kind("curator")), "foldmem")
    ends = [((lead.id, role.id), (role.id, lead.id)) for role in others]
    edges = (zip(pair, _EXCHANGES[role.kind], strict=True) for pair, role in zip(ends, others, strict=True))
    return {
        CARD: Card(
            schema_version="1.0",
            name=blueprint.name,
            slug=blueprint.name,
            summary=blueprint.summary,
            capabilities=[skill.id for skill in blueprint.skills],
            entrypoints={
                "claude-code": "CLAUDE.md",
                "codex": "AGENTS.md",
                "gemini": "GEMINI.md",
                "opencode": "AGENTS.md",
            },
        ),
        COMPANY: Company(
            name=blueprint.name,
            topology="hub-and-spoke" if others else "single-agent",
            orchestrator=lead.id,
            nodes=[
                Node(id=r.id, role=r.kind, tier=int(r is not lead), path=blueprint.path_of(r)) for r in blueprint.roles
            ],
            edges=[Edge.model_validate({"from": a, "to": b, "handoff": what}) for two in edges for (a, b), what in two],
        ),
        MEMORY_MAP: MemoryMap(
            canonical_memory_roots=ROOTS,
            write_owners=dict.fromkeys(ROOTS, curator),
            promotion_path=["memory_events", "ticket", "curator", "fact"],
            trust_labels=list(get_args(Trust)),
            exclude=[scope for scope in get_args(FactScope) if scope not in ROOTS],
        ),
    }


def graph_faults(company: Company) -> Iterator[tuple[Position, str]]:
    ids, hub = [node.id for node in company.nodes], company.orchestrator
    if hub not in ids:
        yield ("orchestrator",), f"the orchestrator {hub} is not a node."
        return
    for index, edge in enumerate(company.edges):
        if unknown := [end for end in (edge.start, edge.to) if end not in ids]:
            yield ("edges", index), f"this edge names {unknown[0]}, which is not a node."
        elif (edge.start == hub) == (edge.to == hub):
            yield ("edges", index), f"{edge.start} hands off to {edge.to}, but roles talk only through {hub}."
    linked = {(edge.start, edge.to) for edge in company.edges} | {(hub, hub)}
    for index, node in enumerate(ids):
        if node in ids[:index]:
            yield ("nodes", index), f"two nodes have the id {node}."
        elif (hub, node) not in linked:
            yield ("nodes", index), f"no handoff reaches {node}."
        elif (node, hub) not in linked:
            yield ("nodes", index), f"{node} never returns to {hub}."
