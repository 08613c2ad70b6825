import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from foldmem.builder import source

KEY, TOKEN = "sk-ant-" + "a1B2" * 8, "ghp_" + "z9Y8" * 9
PEM = "-----BEGIN RSA PRIVATE KEY-----\n" + "QUJD" * 16 + "\n-----END RSA PRIVATE KEY-----"
SAID = '{"type": "user", "sessionId": "s", "message": {"role": "user", "content": "PRIVATE talk"}}\n'
SERVER = {"command": "/Users/ana/bin/gh", "env": {"GITHUB_TOKEN": TOKEN, "DB_PASSWORD": "swordfish"}}
MESSY = {
    "CLAUDE.md": f"\ufeff# Shop\r\n\r\nAnswer in euros.\r\n\r\nData is in /home/ana/data. The key is {KEY}.\r\n",
    "GEMINI.md": "# Shop\n\nAnswer in euros.\n\nBe brief.\n\n## Gemini Added Memories\n- PRIVATE: ana is ill\n",
    "CLAUDE.local.md": "PRIVATE",
    ".claude/agents/Code Reviewer.md": "---\ndescription: For: PRs\ntools: Read, Grep\nmodel: haiku\n---\nBe hard.",
    ".codex/agents/scout.toml": 'description = "Looks."\ndeveloper_instructions = "Look far."\nmodel = "x"',
    ".claude/skills/deploy/SKILL.md": "---\ndescription: Ships.\nallowed-tools: Bash\n---\nRun scripts/go.sh.",
    ".claude/skills/deploy/scripts/go.sh": f'#!/bin/sh\ncd "/home/ana/site"\nexport API_KEY={KEY}\n',
    ".claude/commands/ship.md": r"Copy to C:\Users\Ana Lima\Desktop and c:/users/ana/x",
    ".claude/settings.json": json.dumps({"permissions": {"allow": [r"Read(C:\Users\ana\notes)"]}}),
    ".claude/settings.local.json": '{"PRIVATE": 1}',
    ".claude/projects/shop/memory/MEMORY.md": "PRIVATE",
    ".mcp.json": json.dumps({"mcpServers": {"gh": SERVER}}, indent=1),
    ".env": "PRIVATE=1",
    ".gitignore": ".claude/\nscratch/\n",
    "scratch/draft.md": "PRIVATE",
    "MEMORY.md": "PRIVATE",
    "memory/2026-01-02.md": "PRIVATE",
    "debug.log": "PRIVATE",
    "notes/old.jsonl": SAID,
    "notes/export.json": '[{"role": "user", "content": "PRIVATE"}, {"role": "assistant", "content": "Yes"}]',
    "notes/keys.md": f"Before\n{PEM}\nAfter postgres://app:s3cr3tpw@db/shop",
    "notes/windows.txt": f"token: {TOKEN}".encode("utf-16"),
    "notes/cache.bin": b"\0\1" + KEY.encode(),
    f"notes/{TOKEN}.txt": "PRIVATE",
    "logo.png": b"\x89PNG\0\1\2",
    "src/memory/store.py": 'password = form["pw"]\nurl = "https://example.com/home/page"\n',
    "scripts/install.sh": "echo theirs",
    "README.md": "# Our shop",
}
LEAKS = rb"PRIVATE|a1B2|z9Y8|QUJD|swordfish|s3cr3tpw|\b[Aa]na\b|Lima"


@pytest.fixture
def messy(tmp_path, tree):
    tree(root := tmp_path / "messy", MESSY)
    tree(tmp_path / "outside", {"diary.md": "PRIVATE"})
    (root / ".claude/skills/deploy/scripts/go.sh").chmod(0o755)
    links = {"diary.md": "../outside/diary.md", "away": "../outside", "plain.txt": ".env", "loop": ".", "gone": "no"}
    for name, target in (links | {"AGENTS.md": "CLAUDE.md"}).items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return root


def test_a_messy_workspace_packages_clean_and_is_not_changed(cli, messy, tree):
    before = tree(messy)
    ran = cli("agent", "package", messy, "--out", "shop")
    out = tree(Path("shop"))
    assert (ran.code, tree(messy)) == (0, before)
    assert [name for name, data in out.items() if re.search(LEAKS, data.replace(b"\0", b"") + name.encode())] == []
    assert not re.search(LEAKS, (ran.out + ran.err).encode())
    assert not any(path.is_symlink() for path in Path("shop").rglob("*"))
    assert cli("agent", "verify", "shop").out.startswith("No faults")
    expected = """CLAUDE.md:5: a secret; CLAUDE.md:5: a home path; GEMINI.md:7: private memory; .env: credentials;
    CLAUDE.local.md: private memory; .claude/projects/: a transcript; notes/old.jsonl: a transcript; debug.log: a log;
    away: a link out of the workspace; plain.txt: credentials; scratch/: ignored by git; notes/keys.md:2: a secret;
    notes/cache.bin: a binary file that holds a secret; .claude/commands/ship.md:1: a home path; MEMORY.md: private"""
    assert [each for each in re.split(r";\s+", expected) if each not in ran.out] == []


def test_a_package_keeps_the_behaviour_on_every_host(cli, messy, tree):
    cli("agent", "package", messy, "--out", "shop")
    out = {name: data.decode("latin-1") for name, data in tree(Path("shop")).items()}
    assert out["AGENTS.md"].startswith("# Shop\n\nAnswer in euros.\n\nData is in ~/data.")
    assert (out["AGENTS.md"].count("Answer in euros."), out["AGENTS.md"].count("Be brief.")) == (1, 1)
    assert "tools: Read, Grep\nmodel: haiku\n---\n\nBe hard." in out[".claude/agents/code-reviewer.md"]
    assert "edit: deny" in out[".opencode/agents/code-reviewer.md"]
    assert tomllib.loads(out[".codex/agents/scout.toml"])["model"] == "x"
    assert "Look far." in out[".gemini/agents/scout.md"]
    for folder in ("skills", ".claude/skills", ".agents/skills"):
        assert "allowed-tools: Bash" in out[f"{folder}/deploy/SKILL.md"]
        assert out[f"{folder}/deploy/scripts/go.sh"] == '#!/bin/sh\ncd "${HOME}/site"\nexport API_KEY=${API_KEY}\n'
        assert os.access(f"shop/{folder}/deploy/scripts/go.sh", os.X_OK)
    variables = {name: f"${{{name}}}" for name in SERVER["env"]}
    assert json.loads(out[".mcp.json"])["mcpServers"]["gh"] == {"command": "${HOME}/bin/gh", "env": variables}
    assert json.loads(out[".claude/settings.json"])
    assert (out["src/memory/store.py"], out["logo.png"]) == (MESSY["src/memory/store.py"], "\x89PNG\0\1\2")
    assert out["scripts/install.original.sh"] == "echo theirs"
    assert re.match(r"(?s)# Our shop\n.*sh scripts/install.sh PROJECT", out["README.md"])


def test_git_takes_all_of_a_package(cli, messy, tree):
    cli("agent", "package", messy, "--out", "shop")
    files = sorted(tree(Path("shop")))
    listed = subprocess.check_output("git init -q && git add -A && git ls-files", shell=True, cwd="shop", text=True)
    assert sorted(listed.splitlines()) == files


@pytest.mark.parametrize(
    "name", ["AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", "system_prompt.txt", ".cursorrules", "bot.md"]
)
def test_each_kind_of_workspace_gives_its_instructions(cli, tree, name):
    tree(Path("old"), {name: "Answer in euros."})
    cli("agent", "new", "Repackage ./old", "--out", "new")
    assert source.read_from_repo(Path("new")).instructions == "Answer in euros."


def test_a_plugin_keeps_its_manifest_s_own_fields(cli, tree):
    manifest = {"name": "Till Tools", "version": "2.0.1", "hooks": "./hooks/all.json", "agents": ["./agents/a.md"]}
    tree(Path("old"), {".claude-plugin/plugin.json": json.dumps(manifest), "agents/a.md": "Count the till."})
    cli("agent", "package", "old", "--out", "new")
    made = json.loads(Path("new/.claude-plugin/plugin.json").read_text())
    assert (made["name"], made["version"], made["hooks"]) == ("till-tools", "2.0.1", "./hooks/all.json")
    assert cli("agent", "verify", "new").code == 0


def test_our_own_repo_packages_to_itself_less_its_private_tickets(cli, build, tree):
    ticket = {"id": "1", "timestamp": "2026-01-02T03:04:05Z", "sourceAgent": "a", "trustLabel": "verified"}
    ticket |= {"summary": "Tills round", "evidence": [], "action": "promote", "status": "accepted", "scope": "project"}
    shared = tree(repo := build(), {".agentlas/memory-tickets.jsonl": json.dumps(ticket) + "\n", "memory.md": "Ours."})
    private = json.dumps(ticket | {"scope": "user_identity"})
    tree(repo, {".agentlas/memory-tickets.jsonl": f"{json.dumps(ticket)}\n{private}\n", ".env": "A=1"})
    assert "memory-tickets.jsonl:2: private memory" in cli("agent", "package", repo, "--out", "copy").out
    assert tree(Path("copy")) == shared


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("old --out old/new", "inside the workspace"),
        ("old --out full", "not empty"),
        ("absent --out new", "not a folder"),
        ("full --out new", "no instructions"),
        ("latin --out new", "CLAUDE.md is not UTF-8"),
    ],
)
def test_what_cannot_be_packaged_is_refused_and_nothing_is_written(cli, tree, words, cause):
    before = tree(Path(), {"old/CLAUDE.md": "Hi", "full/a.py": "", "latin/CLAUDE.md": "café".encode("latin-1")})
    ran = cli("agent", "package", *words.split())
    assert (ran.code, cause in ran.err, tree(Path()), Path("new").exists()) == (1, True, before, False)


def test_mentions_follow_the_files_that_move(cli, tree):
    written = {".claude/CLAUDE.md": "Run .codex/skills/Go/go.sh. Read @rules.md, @bob.", ".claude/rules.md": "Rules."}
    written |= {
        ".codex/skills/Go/SKILL.md": "Go.",
        ".codex/skills/Go/go.sh": "",
        "hook.sh": "sh .codex/skills/Go/go.sh",
    }
    tree(Path("old"), written)
    cli("agent", "package", "old", "--out", "new")
    assert source.read_from_repo(Path("new")).instructions == "Run skills/go/go.sh. Read @./.claude/rules.md, @bob."
    assert (Path("new/hook.sh").read_text(), Path("new/skills/go/go.sh").exists()) == ("sh skills/go/go.sh", True)


def test_an_odd_workspace_loses_nothing_and_verifies(cli, tree):
    written = {
        "gemini-extension.json": '{"contextFileName": ["ONE.md", "TWO.md"]}',
        "ONE.md": "First.",
        "TWO.md": "Second.",
        "README.md": "Hello".encode("utf-16"),
        "scripts": "A file.",
        "scripts.original": "Another.",
        ".claude/skills/logs/SKILL.md": "Read the logs.",
        ".claude/skills/logs/examples/SKILL.md": "An example.",
        ".claude/agents/a/b/deep.md": "---\ntools: 3\n---\nDig.",
        ".codex/agents/dated.toml": "since = 2026-01-02",
        ".codex/config.toml": '[projects."/home/ana"]\nx = 1\n[projects."/Users/ana"]\nx = 1\n[tools]\ny = 2\n',
    }
    tree(Path("old"), written)
    made = cli("agent", "package", "old", "--out", "new", "--json").json
    out = tree(Path("new"))
    assert (made["roles"], made["skills"]) == (["new", "deep", "dated"], ["logs"])
    assert (out["AGENTS.md"][:15], out["README.md"][:15]) == (b"First.\n\nSecond.", b"Hello\n\n## Using")
    assert (out["scripts.original"], out["scripts.original.original"]) == (b"Another.", b"A file.")
    assert out[".codex/config.toml"] == b"[tools]\ny = 2\n"
    assert cli("agent", "verify", "new").code == 0


def test_a_project_that_an_agent_was_installed_in_is_refused_before_anything_is_built(cli):
    Path("project/.agentlas/installed").mkdir(parents=True)
    assert "project is a project" in cli("agent", "package", "project", "--out", "made").err
    assert not Path("made").exists()


def test_a_bare_word_is_a_secret_in_settings_and_a_variable_in_code(cli, tree):
    line = "password = swordfish\n"
    tree(Path("old"), {"CLAUDE.md": f"Write:\n\n```python\n{line}```", "db.ini": line, "db.py": line})
    assert cli("agent", "package", "old", "--out", "new", "--json").json["notes"] == []
    assert (Path("new/db.ini").read_text(), Path("new/db.py").read_text()) == ("password = [redacted:secret]\n", line)
    tree(Path("new"), {"db.ini": line})
    assert cli("agent", "verify", "new").out == "db.ini:1: it holds a secret. Remove that.\n"
