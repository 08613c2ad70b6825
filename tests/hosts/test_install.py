import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldmem.formats import jsonc
from foldmem.hosts import codex_config

THEIRS = {
    ".claude/settings.json": '{\n    "model": "é",\n    "hooks": {"Stop": [{"hooks": [{"command": "say hi"}]}]}\n}\n',
    ".claude.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"other": {}\r\n\t}\r\n}',
    ".codex/config.toml": '# mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"\n',
    ".gemini/settings.json": '{\n  // mine\n  "theme": "a//b" // why\n}\n',
    ".config/opencode/opencode.jsonc": '/* mine */ {\n  "share": "disabled",\n}\n',
}


def files():
    found = (path for path in Path.home().rglob("*") if path.is_file())
    kept = (path for path in found if ".foldmem" not in path.parts and "before-foldmem" not in path.name)
    return {path.relative_to(Path.home()).as_posix(): path.read_bytes().decode() for path in kept}


@pytest.fixture
def theirs():
    for name, text in THEIRS.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_bytes(text.encode())


def test_a_failed_import_does_not_hide_that_the_hosts_were_wired(cli, theirs, home):
    home.mkdir(parents=True, exist_ok=True)
    (home / "memory.db").write_text("not a database, but long enough to be looked at")
    ran = cli("install", "--yes")
    assert (ran.code, "settings.json" in ran.out) == (1, True)
    assert "are wired, but" in ran.err


def test_install_is_idempotent_and_uninstall_restores_every_byte(cli, theirs):
    assert "Would change" in cli("install", "--dry-run").out
    assert files() == THEIRS
    done = cli("install", "--yes", "--json").json
    assert sorted(Path(path).read_bytes().decode() for path in done["backups"]) == sorted(THEIRS.values())
    assert "/hooks" in done["left_to_do"][0]
    after = files()
    assert all(text in "".join(after.values()) for text in ("// mine", "// why", "/* mine */", "# why", "say hi"))
    assert jsonc.loads(after[".claude.json"][1:])["mcpServers"]["foldmem"]["alwaysLoad"]
    assert "mcp__foldmem__search" in after[".claude/settings.json"]
    assert "mcp__foldmem__remember" not in after[".claude/settings.json"]
    assert (
        tomllib.loads(after[".codex/config.toml"])["mcp_servers"]["foldmem"]["args"][-1] == os.environ["FOLDMEM_HOME"]
    )
    assert cli("install", "--json").json["changes"] == []
    assert [host["problems"] for host in cli("doctor", "--json").json["hosts"]] == [[], done["left_to_do"], [], []]
    cli("uninstall")
    assert files() == THEIRS
    assert list(Path.cwd().iterdir()) == []


def test_nothing_is_approved_unasked_and_a_moved_foldmem_replaces_its_entries(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    cli("install", "claude-code")
    monkeypatch.setenv("FOLDMEM_HOME", str(tmp_path / "moved"))
    assert "start another foldmem" in cli("doctor").out
    cli("install", "claude-code")
    settings = json.loads((tmp_path / "claude/settings.json").read_text())
    assert (list(settings), len(settings["hooks"]["Stop"])) == (["hooks"], 1)
    assert (tmp_path / "claude/.claude.json").exists()


@pytest.mark.parametrize("text", ['{"a": }', "[1]", '{"hooks": 3}'])
def test_a_broken_file_stops_the_whole_install(cli, theirs, text):
    (Path.home() / ".gemini/settings.json").write_text(text)
    before = files()
    assert "settings.json" in cli("install").err
    assert files() == before


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.gh.command = "gh"\nmodel="x"\n',
        '[mcp_servers.gh]\r\ncommand = "gh"\r\n\r\n# about the next\r\n[tui]\r\n',
        'note = """\n[mcp_servers.foldmem]\n"""\nlist = [\n[1],\n]\n\n',
    ],
)
def test_codex_s_table_comes_and_goes_and_nothing_else_moves(cli, theirs, text):
    (path := Path.home() / ".codex/config.toml").write_bytes(text.encode())
    cli("install", "codex")
    after = path.read_bytes().decode()
    assert text in after
    assert tomllib.loads(after)["mcp_servers"]["foldmem"].keys() == {"command", "args", "env_vars", "omit_tools_from"}
    later = "\n# mine\n[later]\n"
    path.write_bytes((after + later).encode())
    cli("uninstall", "codex")
    assert path.read_bytes().decode() == text + later


TOP_LEVEL_LINES = [
    "",
    "# mine",
    'model="m"  # why',
    "tui = { x = 1 }",
    'mcp_servers.gh.command = "gh"',
    "l = [\n[1],\n]",
]
TABLE_LINES = ["", "# about the next", "[[a]]\nx = 1", "[ b ]", "[[a]]\nx = 2", "[mcp_servers.other]", "  "]


@given(
    st.lists(st.sampled_from(TOP_LEVEL_LINES), unique=True),
    st.lists(st.sampled_from(TABLE_LINES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n", "\n\n"]),
)
def test_any_codex_config_is_restored_byte_for_byte(top_level, tables, newline, ending):
    text = ("\n".join(top_level + tables) + ending).replace("\n", newline)
    installed = codex_config.with_server(text, {"command": "foldmem", "args": ["mcp"]})
    assert codex_config.server(installed) == {"command": "foldmem", "args": ["mcp"]}
    assert codex_config.without_server(installed) == text


def test_what_the_user_put_in_codex_s_table_stays(cli, theirs):
    own = 'env_vars = ["A"]\ntool_timeout_sec = 9  # slow\n[mcp_servers.foldmem.env]\nargs = "b"\n'
    (path := Path.home() / ".codex/config.toml").write_text(f'[mcp_servers."foldmem"]\ncommand = "old"\n{own}')
    cli("install", "codex")
    entry = tomllib.loads(path.read_text())["mcp_servers"]["foldmem"]
    assert (entry["env_vars"], entry["env"]) == (["A", "FOLDMEM_DISABLE"], {"args": "b"})
    assert ("# slow" in path.read_text(), entry["command"] != "old") == (True, True)


def test_servers_in_an_inline_table_are_refused(cli, theirs):
    (Path.home() / ".codex/config.toml").write_text('mcp_servers = {gh = {command = "gh"}}\n')
    before = files()
    assert "[mcp_servers.NAME]" in cli("install", "codex").err
    assert files() == before


def test_settings_beside_the_hooks_stay_and_a_broken_file_stops_no_other_uninstall(cli, theirs):
    own = {".gemini/settings.json": '{"hooks":{"enabled":true,"disabled":["my-hook"]}}'}
    (Path.home() / ".gemini/settings.json").write_text(own[".gemini/settings.json"])
    assert cli("install").code == 0
    (Path.home() / ".claude/settings.json").write_text("{")
    ran = cli("uninstall")
    assert (ran.code, "settings.json cannot be read" in ran.err) == (1, True)
    assert files() == THEIRS | own | {".claude/settings.json": "{"}


@pytest.mark.skipif(os.name == "nt", reason="runs sh")
def test_the_command_works_from_a_path_with_spaces_and_succeeds_once_foldmem_is_gone(cli, monkeypatch, tmp_path):
    (folder := tmp_path / "my 'own' tools").mkdir()
    (folder / "foldmem").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m foldmem "$@"\n')
    (folder / "foldmem").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    cli("install", "gemini"), cli("pin", "auth is frozen")
    command = json.loads(files()[".gemini/settings.json"])["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]

    def run(session):
        event = json.dumps({"hook_event_name": "BeforeAgent", "session_id": session})
        return subprocess.run(command, shell=True, input=event, text=True, capture_output=True, env={}, check=True)

    assert "auth is frozen" in run("a").stdout
    shutil.rmtree(folder)
    assert (run("b").stdout, run("b").stderr) == ("", "")


def test_the_standalone_executable_names_itself(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "foldmem"))
    cli("install", "claude-code")
    server = json.loads(files()[".claude.json"])["mcpServers"]["foldmem"]
    assert (server["command"], server["args"][0]) == (sys.executable, "mcp")


def test_no_host_is_wired_to_a_cache(cli, monkeypatch, tmp_path):
    cli("install", "gemini")
    before = files()
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive" / "1"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "archive" / "1" / "python"))
    ran = cli("install", "gemini")
    assert (ran.code, "uv tool install" in ran.err, files()) == (1, True, before)
    assert cli("install", "--print").code == 0
    assert "another foldmem" not in cli("doctor").out


def test_the_skill_alone_and_the_block_for_other_agents(cli):
    cli("skill-install", "codex", "--project")
    skill = Path(".agents/skills/foldmem/SKILL.md")
    assert skill.read_text().startswith("---\nname: foldmem\ndescription: ")
    skill.write_text("my own")
    assert "Kept your own" in cli("skill-install", "codex", "--project").out
    cli("skill-install", "codex", "--project", "--force")
    assert (block := cli("install", "--print").out) in skill.read_text()
    assert len(block.encode()) / 4 < 400
    assert files() == {}


VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text('a/*,"}\\', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
)
OBJECTS = st.dictionaries(st.sampled_from("abcd"), VALUES)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]))
def test_any_change_to_json_keeps_its_outer_comments(old, new, indent):
    text = "// first\n" + json.dumps(old, indent=indent).replace("{", "{ /* inside */", 1)[:-1] + "// last\n}"
    result = jsonc.patched(text, new)
    assert jsonc.loads(result) == new
    assert all(comment in result for comment in ("// first", "/* inside */", "// last"))
