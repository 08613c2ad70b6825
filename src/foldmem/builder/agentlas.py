"""The JSON files in `.agentlas/`, and their rules.

Agentlas is a folder layout for agent repos, which other tools read. These files are generated from a `Blueprint`,
which is our own description of an agent's roles and skills.
"""

from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from foldmem.builder.blueprint import Blueprint, RoleKind, Slug
from foldmem.builder.documents import Position
from foldmem.core.facts import Trust
from foldmem.core.records import FactScope

CARD = ".agentlas/agent-card.json"
COMPANY = ".agentlas/company-blueprint.json"
MEMORY_MAP = ".agentlas/memory-map.json"
TICKETS = ".agentlas/memory-tickets.jsonl"
SITEMAP = ".agentlas/sitemap.json"

# The file for each scope of fact that travels with the repo. The other scopes are one person's or one session's.
MEMORY_FILES: dict[FactScope, str] = {
    "project": ".agentlas/project-soul-memory.md",
    "agent_repo": "memory.md",
    "team_memory": ".agentlas/team-memory.md",
    "sitemap": SITEMAP,
}

Payload = Literal["task", "brief", "handoff", "return", "proposal", "ticket", "action", "decision", "scores", "verdict"]

# What the lead sends to each kind of role, and what comes back.
_EXCHANGES: dict[RoleKind, tuple[Payload, Payload]] = {
    "pm": ("task", "brief"),
    "curator": ("proposal", "ticket"),
    "policy": ("action", "decision"),
    "worker": ("handoff", "return"),
    "judge": ("return", "scores"),
    "qa": ("return", "verdict"),
}
_ENTRYPOINTS = {"claude-code": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md", "opencode": "AGENTS.md"}


class CamelCaseModel(BaseModel, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True):
    """A model whose fields are spelled in camelCase in its file."""


class Card(CamelCaseModel):
    """What the agent is, and the file at which each host starts to read."""

    schema_version: Literal["1.0"]
    name: str
    slug: Slug
    summary: str
    capabilities: list[str]
    entrypoints: dict[str, str]


class Node(CamelCaseModel):
    """A role in the graph of handoffs. The lead's tier is 0, and every other's is 1."""

    id: Slug
    role: RoleKind
    tier: int
    path: str


class Edge(CamelCaseModel):
    """What one role passes to another."""

    start: str = Field(alias="from")
    to: str
    handoff: Payload


class Company(CamelCaseModel):
    """The graph of roles and the handoffs between them."""

    name: str
    topology: Literal["single-agent", "hub-and-spoke"]
    orchestrator: str
    nodes: list[Node]
    edges: list[Edge]


class MemoryMap(CamelCaseModel):
    """Where each scope of memory is kept, and who may write it."""

    canonical_memory_roots: dict[FactScope, str]
    write_owners: dict[FactScope, str]
    promotion_path: list[str]  # The steps by which a proposal becomes a fact.
    trust_labels: list[Trust]
    exclude: list[str]


class Sitemap(CamelCaseModel, extra="allow"):
    """The facts of the `sitemap` scope as nodes, beside whatever the repo's owner has added."""

    nodes: list[dict[str, object]] = []
    edges: list[dict[str, object]] = []


def describe(blueprint: Blueprint) -> dict[str, CamelCaseModel]:
    """Return the contents of the files that follow from the blueprint, by path."""
    return {CARD: _card(blueprint), COMPANY: _company(blueprint), MEMORY_MAP: _memory_map(blueprint)}


def _card(blueprint: Blueprint) -> Card:
    return Card(
        schema_version="1.0",
        name=blueprint.name,
        slug=blueprint.name,
        summary=blueprint.summary,
        capabilities=[skill.id for skill in blueprint.skills],
        entrypoints=_ENTRYPOINTS,
    )


def _company(blueprint: Blueprint) -> Company:
    lead, *others = blueprint.roles
    nodes = [Node(id=lead.id, role=lead.kind, tier=0, path=blueprint.path_of(lead))]
    edges = []
    for role in others:
        nodes.append(Node(id=role.id, role=role.kind, tier=1, path=blueprint.path_of(role)))
        sent, returned = _EXCHANGES[role.kind]
        edges.append(Edge.model_validate({"from": lead.id, "to": role.id, "handoff": sent}))
        edges.append(Edge.model_validate({"from": role.id, "to": lead.id, "handoff": returned}))
    return Company(
        name=blueprint.name,
        topology="hub-and-spoke" if others else "single-agent",
        orchestrator=lead.id,
        nodes=nodes,
        edges=edges,
    )


def _memory_map(blueprint: Blueprint) -> MemoryMap:
    curators = blueprint.of_kind("curator")
    writer = curators[0].id if curators else "foldmem"
    return MemoryMap(
        canonical_memory_roots=MEMORY_FILES,
        write_owners=dict.fromkeys(MEMORY_FILES, writer),
        promotion_path=["memory_events", "ticket", "curator", "fact"],
        trust_labels=list(get_args(Trust)),
        exclude=[scope for scope in get_args(FactScope) if scope not in MEMORY_FILES],
    )


def graph_errors(company: Company) -> Iterator[tuple[Position, str]]:
    """Yield each breach of the rule that every role talks to the orchestrator, both ways, and to no other role."""
    ids = [node.id for node in company.nodes]
    hub = company.orchestrator
    if hub not in ids:
        yield ("orchestrator",), f"the orchestrator {hub} is not a node."
        return

    for index, edge in enumerate(company.edges):
        ends = (edge.start, edge.to)
        unknown = [end for end in ends if end not in ids]
        if unknown:
            yield ("edges", index), f"this edge names {unknown[0]}, which is not a node."
        elif ends.count(hub) != 1:
            yield ("edges", index), f"{edge.start} hands off to {edge.to}, but roles talk only through {hub}."

    links = {(edge.start, edge.to) for edge in company.edges}
    for index, node in enumerate(ids):
        if node in ids[:index]:
            yield ("nodes", index), f"two nodes have the id {node}."
        elif node == hub:
            continue
        elif (hub, node) not in links:
            yield ("nodes", index), f"no handoff reaches {node}."
        elif (node, hub) not in links:
            yield ("nodes", index), f"{node} never returns to {hub}."
