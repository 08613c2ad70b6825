import re
from pathlib import Path

import pytest

BLUEPRINT, COMPANY = ".agentlas/blueprint.yaml", ".agentlas/company-blueprint.json"
TICKETS, KEY = ".agentlas/memory-tickets.jsonl", "sk-ant-" + "a1B2" * 8
TICKET = (
    '{"id": "1", "timestamp": "2026-01-02T03:04:05Z", "sourceAgent": "a", "trustLabel": "verified", "summary": "s",'
    ' "evidence": [], "action": "promote", "status": "accepted", "scope": "project"}'
)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (BLUEPRINT, "mode: team", "mode: crowd", "mode: Input should be"),
        (BLUEPRINT, "  skills:\n  - round", "  skills: [square]", "pricer needs the skill square"),
        (BLUEPRINT, "criteria:", "watch: [absent.txt]\ncriteria:", "absent.txt is watched, but is not a file"),
        (COMPANY, '"topology": "hub-and-spoke"', '"topology": "mesh"', "topology: Input should be"),
        (COMPANY, '"orchestrator": "hq"', '"orchestrator": "boss"', "the orchestrator boss is not a node"),
        (COMPANY, '"path": "agents/05-clerk/agent.md"', '"path": "agents/x.md"', "agents/x.md is not a file"),
        (COMPANY, '"handoff": "scores"', '"handoff": "gossip"', "handoff: Input should be"),
        (COMPANY, '{\n      "from": "clerk",\n      "to": "hq"', '{"from": "clerk", "to": "pricer"', "only through hq"),
        (COMPANY, '{\n      "from": "clerk"', '{"from": "ghost"', "names ghost, which is not a node"),
        (COMPANY, '{\n      "id": "clerk"', '{"id": "stray"', "no handoff reaches stray"),
        (".agentlas/agent-card.json", '"slug": "till"', '"slug": till', "it is not JSON"),
        (".agentlas/agent-card.json", '"gemini": "GEMINI.md"', '"gemini": "../given.json"', "not a file of this repo"),
        (".agentlas/memory-map.json", '"memory.md"', '"lost.md"', "lost.md is not a file"),
        (".agentlas/sitemap.json", '"edges": []', '"edges": 3', "edges: Input should be"),
        (TICKETS, "", TICKET.replace("accepted", "maybe"), "status: Input should be"),
        (TICKETS, "", TICKET.replace("project", "user_identity"), "the scope user_identity is private"),
        ("AGENTS.md", "Each price has a source.", "Anything goes.", "differs from the blueprint"),
        (".codex/agents/pricer.toml", "the catalogue", "the bin", "differs from the blueprint"),
        (".agents/skills/round/SKILL.md", "half-up", "down", "differs from the blueprint"),
        ("scripts/install.sh", "set -eu", "set -x", "differs from the blueprint"),
        (".claude/agents/stray.md", "", "Hello", "not in the blueprint"),
        ("memory.md", "Architecture", KEY, "it holds a secret"),
        ("memory.md", "Architecture", r"C:\Users\ana\x", "it holds a home path"),
        ("docs/.env", "", "A=1", "it is credentials"),
        ("talk.jsonl", "", '{"session": "s", "role": "user", "text": "hi"}', "it is a transcript"),
    ],
)
def test_a_broken_repo_fails_with_the_file_and_line(cli, build, tree, name, old, new, message):
    text = tree(repo := build()).get(name, b"").decode()
    tree(repo, {name: text.replace(old, new, 1)})
    line = text[: text.index(old)].count("\n") + 1
    ran = cli("agent", "verify", repo)
    assert ran.code == 1
    assert re.search(rf"(?m)^{re.escape(name)}:{line}: .*{re.escape(message)}", ran.out), ran.out
    assert KEY not in ran.out + ran.err


@pytest.mark.parametrize("name", ["CLAUDE.md", "agents/00-hq/agent.md", "memory.md", TICKETS, COMPANY, BLUEPRINT])
def test_a_missing_file_fails(cli, build, name):
    ((repo := build()) / name).unlink()
    ran = cli("agent", "verify", repo)
    assert (ran.code, name in ran.out) == (1, True)


def test_links_must_lead_somewhere_inside(cli, build, tmp_path):
    repo = build(instructions="See [the rules](docs/rules.md), [this](README.md) and `[not](a/link)`.")
    (repo / "out").symlink_to(tmp_path)
    assert [line.split(": ")[1] for line in cli("agent", "verify", repo).out.splitlines()] == [
        "the link to docs/rules.md leads nowhere.",
        "it is a link out of the repo. Put a file in its place.",
    ]


def test_a_checkout_on_windows_is_no_drift(cli, build, tree):
    files = tree(repo := build())
    tree(repo, {name: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") for name, data in files.items()})
    assert cli("agent", "verify", Path(repo), "--json").json == []


def test_what_tools_leave_about_is_no_fault(cli, build, tree):
    left = ["skills/round/.DS_Store", "skills/round/node_modules/a.js", ".claude/agents/README.md", "env/pyvenv.cfg"]
    tree(repo := build(), dict.fromkeys(left, "") | {"env/bin/activate": "/home/ana/env"})
    assert cli("agent", "verify", repo, "--json").json == []


def test_a_byte_that_is_not_utf_8_is_found_by_its_line(cli, build, tree):
    tree(repo := build(), {TICKETS: f"{TICKET}\n\n".encode() + b"caf\xe9"})
    assert cli("agent", "verify", repo).out.startswith(f"{TICKETS}:3: it is not UTF-8")


def test_a_ticket_s_labels_may_have_capitals(cli, build, tree):
    tree(repo := build(), {TICKETS: TICKET.replace("verified", "Verified").replace("accepted", " ACCEPTED")})
    assert cli("agent", "verify", repo, "--json").json == []
