import json
from pathlib import Path

import pytest


def problems(cli, host):
    return next(each["problems"] for each in cli("doctor", "--json").json["hosts"] if each["host"] == host)


def test_codex_must_trust_each_of_our_hooks_at_its_own_position(cli):
    (hooks := Path.home() / ".codex/hooks.json").parent.mkdir(parents=True)
    hooks.write_text('{"hooks": {"Stop": [{"hooks": [{"command": "say hi"}]}]}}')
    cli("install", "codex")
    events = ("session_start", "user_prompt_submit", "stop", "subagent_stop", "pre_compact", "session_end")
    events += ("pre_tool_use", "post_tool_use", "subagent_start")
    for place in [*(f"{event}:0:0" for event in events), "stop:1:0"]:
        assert "/hooks" in problems(cli, "codex")[0]
        with hooks.with_name("config.toml").open("a") as file:
            file.write(f"[hooks.state.'{hooks}:{place}']\ntrusted_hash = 'sha256:0'\n")
    assert problems(cli, "codex") == []


@pytest.mark.parametrize(
    ("host", "folder", "setting"),
    [("claude-code", ".claude", {"disableAllHooks": True}), ("gemini", ".gemini", {"hooks": {"enabled": False}})],
)
def test_a_host_with_its_hooks_switched_off_needs_attention(cli, host, folder, setting):
    (Path.home() / folder).mkdir(parents=True)
    (Path.home() / folder / "settings.json").write_text(json.dumps(setting))
    cli("install", host)
    assert "runs no hooks" in problems(cli, host)[0]


def test_the_skill_alone_is_no_fault(cli):
    cli("skill-install", "codex")
    assert problems(cli, "codex") == []


def test_a_longer_timeout_is_kept(cli):
    cli("install", "claude-code")
    path = Path.home() / ".claude/settings.json"
    path.write_text(path.read_text().replace('"timeout": 10', '"timeout": 45'))
    assert (problems(cli, "claude-code"), cli("install", "claude-code", "--json").json["changes"]) == ([], [])


def test_an_import_makes_up_for_a_hook_that_failed(claude, cli):
    cli("install", "claude-code")
    (host := claude()).write("user", "hello")
    host.send(b"{")
    assert problems(cli, "claude-code")[0].endswith("above. To bring in what it missed, run: foldmem import")
    cli("import")
    assert problems(cli, "claude-code") == []


def test_a_read_only_store_needs_attention_and_a_broken_one_fails(cli, home, monkeypatch):
    cli("pin", "auth is frozen")
    monkeypatch.setenv("FOLDMEM_READ_ONLY", "1")
    assert "read_only" in cli("doctor", "--json").json["store"][0]
    monkeypatch.delenv("FOLDMEM_READ_ONLY")
    (home / "memory.db").write_bytes(b"x" * 9_000)
    ran = cli("doctor")
    assert (ran.code, "cannot be used" in ran.out, "opencode: " in ran.out) == (1, True, True)
