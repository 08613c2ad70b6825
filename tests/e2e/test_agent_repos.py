"""Agent repos on the real hosts, against a scripted model. See run.sh."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from e2e.conftest import PREFIX
from e2e.drivers import Claude, Codex, Gemini, Opencode
from scripted import Call, Reply

DRIVERS = pytest.mark.parametrize("driver", [Claude, Codex, Gemini, Opencode], ids=lambda driver: driver.name)
DESCRIPTION = 'Say "hi" --- twice\n@./private.txt $(touch ran) ${HOME} {{ 7*7 }} !`touch ran`\n```\n@./private.txt'
RULE, STEP, CHARTER = "Quote every price in euros.", "Round to the nearest five cents.", "Look in ${PRICES} first."
BLUEPRINT = {
    "name": "till",
    "summary": DESCRIPTION,
    "description": DESCRIPTION,
    "instructions": RULE,
    "criteria": ["Each price has a source."],
    "roles": [
        {"id": "pricer", "description": "Finds prices.", "instructions": CHARTER, "tools": ["read", "shell", "web"]},
        {"id": "clerk", "description": "Writes receipts.", "tools": ["read", "write"]},
    ],
    "skills": [{"id": "round-prices", "description": "Rounds a price for the till.", "instructions": STEP}],
}


@pytest.fixture
def repo(foldmem, tmp_path):
    (tmp_path / "till.json").write_text(json.dumps(BLUEPRINT))
    foldmem("agent", "new", "--blueprint", tmp_path / "till.json", "--out", tmp_path / "till")
    return tmp_path / "till"


def loading(host, skill):
    """How this host's model opens a skill. Codex is given its path."""
    read = f"text(await tools.exec_command({json.dumps({'cmd': f'cat .agents/skills/{skill}/SKILL.md'})}))"
    return {
        "claude": Call("Skill", {"skill": skill}),
        "codex": Call("exec", read),
        "gemini": Call("read_file", {"file_path": f".agents/skills/{skill}/SKILL.md"}),
        "opencode": Call("skill", {"name": skill}),
    }[host.name]


def test_the_hosts_validators_accept_each_mode(started, foldmem, tmp_path):
    claude, gemini, codex = started(Claude), started(Gemini), started(Codex)
    Path("CLAUDE.md").write_text(RULE)
    Path(".claude/agents").mkdir(parents=True)
    Path(".claude/agents/Pricer.md").write_text(f"---\ndescription: Use when: prices\ntools: Read\n---\n{CHARTER}")
    for mode in ("single", "team", "package"):
        foldmem("agent", "new", DESCRIPTION, "--mode", mode, "--out", out := tmp_path / mode)
        for manifest in ("marketplace.json", "plugin.json"):
            assert "Validation passed" in claude.run("plugin", "validate", str(out / ".claude-plugin" / manifest))
        assert "successfully validated" in gemini.run("extensions", "validate", str(out))
        codex.run("plugin", "marketplace", "add", str(out))  # It has no validator, but reads the manifests here.
        codex.run("plugin", "add", f"{mode}@{mode}")


@DRIVERS
def test_an_installed_agent_s_instructions_and_skills_reach_the_model(driver, started, repo):
    host = started(driver)
    if driver is Opencode:  # Its skill tool needs ripgrep, which it cannot download here. Codex ships one.
        ripgrep = next(Path(PREFIX, "node_modules").glob("@openai/*/vendor/*/*/rg"))
        os.environ["PATH"] += f"{os.pathsep}{ripgrep.parent}"
    Path("private.txt").write_text("Not for the model.")
    subprocess.run(["sh", repo / "scripts/install.sh"], check=True)

    first, *_, last = host.say("Price a kettle.", Reply(calls=[loading(host, "round-prices")]), Reply("Done."))

    assert RULE in first.text
    assert "$(touch ran) ${HOME} {{ 7*7 }}" in first.text
    assert "round-prices" in first.text.replace("`skills/round-prices/SKILL.md`", "")
    assert STEP not in first.text
    assert STEP in last.text
    assert "Not for the model." not in last.text
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("driver", "call"),
    [
        (Claude, Call("Agent", {"subagent_type": "pricer", "description": "Price", "prompt": "A kettle."})),
        (Opencode, Call("task", {"subagent_type": "pricer", "description": "Price", "prompt": "A kettle."})),
    ],
    ids=["claude", "opencode"],
)
def test_a_role_starts_as_a_sub_agent(driver, call, started, repo):
    host = started(driver)
    subprocess.run(["sh", repo / "scripts/install.sh"], check=True)
    (own, *_) = (request for request in host.say("Go.", Reply(calls=[call])) if CHARTER in request.text)
    offered = {tool.lower() for tool in own.tools}
    assert "read" in offered
    assert not offered & {"write", "edit"}


@pytest.mark.parametrize("driver", [Codex, Gemini], ids=lambda driver: driver.name)
def test_a_role_s_file_is_accepted(driver, started, repo):
    """From the home: headless, these two do not offer the roles of a project that is new to them."""
    host = started(driver)
    shutil.copytree(repo / f".{host.name}/agents", Path.home() / f".{host.name}/agents")
    (request,) = host.say("Price a kettle.")
    assert all(text in json.dumps(request.body) for text in ("Finds prices.", "Leads the team."))


@pytest.mark.parametrize("driver", [Claude, Codex, Gemini], ids=lambda driver: driver.name)
def test_a_plugin_s_skills_reach_the_model(driver, started, repo):
    host = started(driver)
    if driver is Gemini:
        host.run("extensions", "install", str(repo), "--consent", stdin="y\n")
    else:
        host.run("plugin", "marketplace", "add", str(repo))
        host.run("plugin", "install" if driver is Claude else "add", "till@till")
    (request,) = host.say("Price a kettle.")
    assert "round-prices" in request.text
    assert RULE in request.text if driver is Gemini else "till:till" in request.text
    assert ("till:pricer: Finds prices. (Tools: Read," in json.dumps(request.body)) == (driver is Claude)
