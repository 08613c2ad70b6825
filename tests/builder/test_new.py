import io
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import ModelServer

from foldmem.builder import draft, host_files, render, router, source
from foldmem.builder.blueprint import HOSTS
from foldmem.builder.documents import Document
from foldmem.hosts import installer

HOSTILE = (
    "Say \"hi\" and 'bye' --- twice\n$(touch ran) `touch ran` ${HOME}\n{{ 7*7 }} {% raw %}\n```\n@./x\n---\nname: evil"
)
DRAFT = {
    "summary": "Reviews SQL migrations.",
    "criteria": ["Every lock is named."],
    "roles": [{"id": "dba", "description": "Reviews.", "instructions": "Look for locks.", "skills": ["locks"]}],
    "skills": [{"id": "locks", "description": "Finds locks.", "instructions": "Read each ALTER."}],
}


@pytest.mark.parametrize(
    ("description", "mode"),
    [
        ("Answer questions about our billing code", "single"),
        ("A code reviewer for a small team", "single"),
        ("An editor that helps writers in my team", "single"),
        ("Package Python wheels from ./src and upload them", "single"),
        ("A researcher passes findings to a writer", "team"),
        ("A support team", "team"),
        ("Drafts go through a QA gate before they ship", "team"),
        ("Three agents that hand off tickets", "team"),
        ("A senior engineer and code reviewer", "single"),
        ("Summarise the team standup notes", "single"),
        ("Help me manage my fantasy football team", "single"),
        ("Assign each issue to the right developer or designer", "single"),
        ("Explain logic gates, and research a company", "single"),
        ("Write shift handoff notes for nurses", "single"),
        ("A travel agency assistant", "single"),
        ("Migrate our Slack bot to TypeScript", "single"),
        ("Build me a marketing team for our launch", "team"),
        ("One agent researches and another writes", "team"),
        ("A lawyer and an accountant", "team"),
        ("A PM and a QA person who ship features together", "team"),
        ("A bot with sub-agents for each service", "team"),
        ("build me a company for this workflow", "team"),
        ("Set up a small law firm that reviews contracts", "team"),
        ("I need a research department", "team"),
        ("A design studio, to make our launch posters", "team"),
        ("Given a ticker, write a profile of a company", "single"),
        ("Find the right contact at a firm", "single"),
        ("Answer questions for a company", "single"),
        ("给我建一家内容公司", "team"),
        ("Turn my Claude Code setup into a plugin", "package"),
        ("I already have an agent; make it portable", "package"),
        ("Repackage my existing Claude agent", "package"),
        ("Make ./old-bot shareable.", "package"),
    ],
)
def test_the_router_chooses(description, mode, tree):
    tree(Path(), {"old-bot/CLAUDE.md": "Be kind.", "src/a.py": ""})
    assert router.route(description).mode == mode


@pytest.mark.parametrize("mode", ["single", "team"])
def test_a_starter_says_so_and_verifies(cli, mode):
    ran = cli("agent", "new", "Fix bugs", "--mode", mode, "--out", "My Bot")
    assert all(text in ran.out for text in ("because you chose it", "This is a starter", "Assumed: Who is it for?"))
    assert "This is a starter" in Path("My Bot/AGENTS.md").read_text()
    assert cli("agent", "verify", "My Bot", "--json").json == []
    company = json.loads(Path("My Bot/.agentlas/company-blueprint.json").read_text())
    kinds = ["hq", "pm", "curator", "policy", "worker", "judge", "qa"] if mode == "team" else ["worker"]
    assert [node["role"] for node in company["nodes"]] == kinds


def test_a_thin_request_gets_three_questions_on_a_terminal(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Our support staff\n\npytest -q\n" + "\n\nNone\n"))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert cli("agent", "new", "Fix bugs", "--out", "a").err.count("?") == 3
    built = source.read_from_repo(Path("a"))
    assert (built.audience, built.checks) == ("Our support staff", ["pytest -q"])
    assert cli("agent", "new", "Fix bugs " * 6, "--out", "b").err == ""
    cli("agent", "new", "Fix bugs", "--out", "c")
    assert source.read_from_repo(Path("c")).checks == []


def test_a_model_fills_in_the_blueprint_and_is_told_its_faults(cli):
    grasping = DRAFT | {"roles": [DRAFT["roles"][0] | {"hosts": {"claude-code": {"permissionMode": "bypass"}}}]}
    answers = ["Gladly!", json.dumps(DRAFT | {"skills": [DRAFT["skills"][0] | {"id": "other"}]})]
    with ModelServer([*answers, f"Here:\n```json\n{json.dumps(grasping)}\n```"]) as server:
        made = cli("agent", "new", "Review SQL", "-o", "a", "-m", "m", "--base-url", f"{server.url}/v1", "--json").json
    assert (made["starter"], made["roles"], made["skills"]) == (False, ["dba"], ["locks"])
    assert "dba needs the skill locks" in server.requests[2].prompt
    assert "Every lock is named." in Path("a/AGENTS.md").read_text()
    assert "bypass" not in Path("a/.claude/agents/dba.md").read_text()
    assert cli("agent", "verify", "a").code == 0


@pytest.mark.parametrize(("flags", "mode"), [([], "team"), (["--mode", "single"], "single")])
def test_a_model_chooses_the_mode_unless_the_user_did(cli, flags, mode):
    with ModelServer([json.dumps(DRAFT | {"mode": "team", "why": "one finds locks, another checks."})]) as server:
        made = cli("agent", "new", "Review SQL", "-o", "a", "-m", "m", "--base-url", f"{server.url}/v1", *flags)
    why = "the model chose it: one finds locks" if mode == "team" else "you chose it"
    assert f"Mode: {mode}, because {why}" in made.out
    assert source.read_from_repo(Path("a")).mode == mode
    assert cli("agent", "verify", "a").code == 0


def test_the_readmes_one_line_installs_the_agent_from_its_git_url(cli, tree, tmp_path):
    tree(Path(), {"bot/CLAUDE.md": "Be kind.", "bot/README.md": "# Bot", "project/main.py": ""})
    url = "https://example.org/acme/bot.git"
    assert cli("agent", "package", "bot", "-o", "a", "--repository", url).code == 0
    subprocess.run(
        "git init -q && git add -A && git -c user.name=a -c user.email=a@example.org commit -qm a"
        f" && git config --global url.{(tmp_path / 'served').as_uri()}.insteadOf {url}",
        shell=True,
        cwd="a",
        check=True,
    )
    Path("a").rename(tmp_path / "served")
    [line] = [line for line in (tmp_path / "served/README.md").read_text().splitlines() if url in line]
    subprocess.run(line, shell=True, cwd="project", check=True)
    assert Path("project/.agentlas/agent-card.json").exists()


@pytest.mark.parametrize("url", ["https://example.org/a; echo hi", "https://me:hunter2@example.org/a", "--help=x"])
def test_a_git_url_that_is_unsafe_in_a_readme_is_refused(cli, url):
    ran = cli("agent", "new", "Review SQL", "-o", "a", f"--repository={url}")
    assert (ran.code, "repository" in ran.err, Path("a").exists()) == (1, True, False)


def test_a_model_that_never_manages_leaves_nothing(cli):
    with ModelServer(lambda _: "No.") as server:
        ran = cli("agent", "new", "Review SQL", "-o", "a", "-m", "m", "--base-url", f"{server.url}/v1")
    assert (ran.code, len(server.requests), Path("a").exists()) == (1, 3, False)


def test_a_model_setting_with_no_key_gives_a_starter_and_says_why(cli, monkeypatch):
    monkeypatch.setenv("FOLDMEM_MODEL", "claude-sonnet-5-5")
    assert "ANTHROPIC_API_KEY" in cli("agent", "new", "Review SQL", "-o", "a").out
    assert source.read_from_repo(Path("a")).starter


def parsed_everywhere(description, mode):
    blueprint = draft.starter_blueprint("bot", description, mode, {})
    files = render.generated_files(blueprint, Path("absent")) | render.initial_files(blueprint)
    assert source.read(Document("blueprint.yaml", source.as_text(blueprint))) == blueprint
    for name, text in ((name, file.data.decode()) for name, file in files.items()):
        if name.endswith(".json"):
            assert json.loads(text).get("description", blueprint.summary) == blueprint.summary
        elif name.endswith(".toml"):
            assert tomllib.loads(text)["name"] in name
        elif text.startswith("---\n"):
            fields = yaml.safe_load(text.split("---")[1])
            assert set(fields) <= {"name", "description", "tools", "mode", "permission"}
            assert name != "skills/bot/SKILL.md" or fields["description"].endswith(blueprint.summary)
    return blueprint, files


@pytest.mark.parametrize("mode", ["single", "team"])
def test_a_description_stays_text_in_every_file(mode):
    _, files = parsed_everywhere(HOSTILE, mode)
    _, plain = parsed_everywhere("plain", mode)
    assert f"\n````text\n{HOSTILE}\n````\n" in files["AGENTS.md"].data.decode()
    assert files["scripts/install.sh"] == plain["scripts/install.sh"]
    for name in (name for name in files if name.endswith(".md")):
        prose = re.sub(r"(?ms)\A---\n.*?^---$|^(`{3,})text\n.*?^\1$", "", files[name].data.decode())
        assert "touch" not in prose, name


@settings(max_examples=30)
@given(
    st.text(
        st.sampled_from("\"'`\\\n\r\t\x1b\x85\u2028 -:#{}%$@&*!|é語") | st.characters(codec="utf-8", min_codepoint=1)
    )
)
def test_any_description_survives_the_blueprint(text):
    blueprint, _ = parsed_everywhere(f"Do {text}.", "single")
    assert blueprint.description == re.sub(r"\r\n?", "\n", f"Do {text}.")


def test_a_secret_in_the_description_goes_nowhere(cli, tree):
    key = "sk-ant-" + "a1B2" * 8
    ran = cli("agent", "new", f"Use {key} on /home/ana/data", "--out", "a")
    assert "taken out" in ran.out
    assert not re.search(rb"a1B2|/ana", b"".join(tree(Path("a")).values()))


def test_rendering_again_follows_the_blueprint_and_keeps_memory_and_comments(cli, build, tree):
    repo = build()
    blueprint = repo / source.BLUEPRINT
    text = blueprint.read_text().replace("clerk", "cashier") + "# Mine.\n"
    tree(repo, {source.BLUEPRINT: text, "memory.md": "Ours."})
    assert cli("agent", "new", "--blueprint", blueprint, "--out", repo).code == 0
    assert (blueprint.read_text(), (repo / "memory.md").read_text()) == (text, "Ours.")
    assert [name for name in tree(repo) if "clerk" in name] == []
    assert cli("agent", "verify", repo).code == 0


def test_a_file_that_a_person_wrote_is_never_replaced(cli, build, tree):
    before = tree(repo := build(), {"skills/round/SKILL.md": "Round down."})
    ran = cli("agent", "new", "--blueprint", repo / source.BLUEPRINT, "--out", repo)
    assert (ran.code, "skills/round/SKILL.md" in ran.err, tree(repo)) == (1, True, before)
    assert "holds an agent already" in cli("agent", "new", "Another", "--out", repo).err
    before = tree(Path("project"), {"AGENTS.md": "Ours."})
    assert (cli("agent", "new", "Fix bugs", "--out", "project").code, tree(Path("project"))) == (1, before)


def test_a_blueprint_reads_as_people_save_it(cli):
    text = "\ufeffName: a\r\nSummary: B\r\nMode: Single\r\nchecks:\r\n\r\nroles:\r\n- ID: c\r\n  description: 12\r\n"
    Path("b.yml").write_bytes(text.encode())
    assert cli("agent", "new", "--blueprint", "b.yml", "--out", "a", "--json").json["roles"] == ["c"]


@pytest.mark.parametrize(
    ("ending", "fault"),
    [
        ("- {id: ../up, description: d}", "b.yml:6: roles.1.id: use lower-case"),
        ("  skils: []", "b.yml:6: roles.0.skils: there is no such field"),
        ("  skills: [x]", "b.yml:6: c needs the skill x"),
        ("- {id: c, description: d}\ncriteria: [e]", "b.yml:6: two roles have the id c"),
        ("watch: ['file:///etc/hosts']", "b.yml:6: watch.0: give an http"),
        ("watch: [../outside.txt]", "b.yml:6: watch.0: give an http"),
        ('checks: ["a\\0"]', "b.yml:6: checks.0: it holds a NUL"),
        ("  hosts: {codex: {model: null}}", "b.yml:6: roles.0.hosts:"),
        ("hosts: {cursor: {a: 1}}", "it is not a host. Use one of: claude-code, codex, gemini, opencode."),
        ("audience: a\x01", "b.yml:6: it holds a control character"),
        ("criteria: [a", "b.yml:6: it cannot be parsed"),
        ("roles: [{id: d, description: e}]", "b.yml:6: it cannot be parsed: roles is given twice"),
    ],
)
def test_a_fault_in_a_blueprint_is_named_with_its_line(cli, ending, fault):
    Path("b.yml").write_text(f"name: a\nsummary: b\nroles:\n- id: c\n  description: d\n{ending}")
    ran = cli("agent", "new", "--blueprint", "b.yml", "--out", "a")
    assert (ran.code, Path("a").exists()) == (1, False)
    assert fault in ran.err


@pytest.mark.parametrize(
    "page", [installer.FILES / "skill-building.md", Path(__file__).parents[2] / "docs/agent-repos.md"]
)
def test_the_blueprints_that_we_teach_build(cli, page):
    Path("b.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page.read_text())[1])
    assert cli("agent", "new", "--blueprint", "b.yaml", "--out", "a").code == 0
    assert cli("agent", "verify", "a").code == 0


def test_every_host_gets_a_file_for_each_role():
    assert tuple(host_files.AGENTS) == HOSTS


def test_only_running_needs_the_agent_extra():
    script = """
import sys
sys.modules.update(dict.fromkeys(["pydantic_ai", "genai_prices", "prompt_toolkit", "markdownify"]))
from foldmem.cli.main import main
lines = "new Fix --out a --evolve", "package a --out b", "verify b", "refresh b", "evolve b", "run b task"
print([main(["agent", *line.split()]) for line in lines])"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout.endswith("[0, 0, 0, 0, 0, 1]\n"), ran.stderr
    assert "needs the agent extra" in ran.stderr


def test_a_build_in_place_names_its_folder_in_words(cli, build, monkeypatch):
    monkeypatch.chdir(build())
    assert "Built till in this folder. " in cli("agent", "new", "--blueprint", source.BLUEPRINT, "--out", ".").out
