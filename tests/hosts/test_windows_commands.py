"""The hooks' commands as they are written on Windows. PowerShell runs them where it is installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foldmem.hosts import shells

pytestmark = pytest.mark.sqlite

PWSH = shutil.which("pwsh")
QUIET_PWSH = {
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
# Each host's file of hooks, and an event at which it is given the brief.
BRIEFED_AT = {
    "claude-code": (".claude/settings.json", "SessionStart"),
    "codex": (".codex/hooks.json", "SessionStart"),
    "gemini": (".gemini/settings.json", "BeforeAgent"),
    "qwen": (".qwen/settings.json", "UserPromptSubmit"),
    "copilot": (".copilot/hooks/foldmem.json", "UserPromptSubmit"),
}


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A folder with an awkward name, from which foldmem is installed on a Windows that has no Git Bash."""
    folder = tmp_path / "Ana's $tools; ‘é’"
    folder.mkdir()
    (folder / "foldmem").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m foldmem "$@"\n')
    (folder / "foldmem").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    monkeypatch.setattr(shells, "is_windows", lambda: True)
    monkeypatch.setenv("PATH", str(folder))
    return folder


def installed_hook(cli, host):
    cli("install", host, "--no-import")
    path, event = BRIEFED_AT[host]
    [group] = json.loads((Path.home() / path).read_text("utf-8"))["hooks"][event]
    return group["hooks"][0] if "hooks" in group else {"command": group["powershell"]}


@pytest.mark.parametrize("host", BRIEFED_AT)
def test_the_command_has_nothing_that_powershell_5_lacks(cli, tools, host):
    command = installed_hook(cli, host)["command"]
    assert command.startswith("try { & '")
    assert "||" not in command
    assert '"' not in command


def test_claude_code_is_told_to_use_git_bash_where_there_is_one(cli, tools, monkeypatch):
    assert installed_hook(cli, "claude-code")["shell"] == "powershell"
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", "bash.exe")
    hook = installed_hook(cli, "claude-code")
    assert hook["shell"] == "bash"
    assert hook["command"].endswith("|| exit 0")


@pytest.mark.skipif(not PWSH or os.name == "nt", reason="runs a shell script from PowerShell")
@pytest.mark.parametrize("host", BRIEFED_AT)
def test_powershell_runs_the_command_and_succeeds_once_foldmem_is_gone(cli, tools, host):
    command = installed_hook(cli, host)["command"]
    cli("pin", "auth is frozen in the café")

    def run(session):
        event = json.dumps({"hook_event_name": BRIEFED_AT[host][1], "session_id": session, "prompt": "Hello"})
        dotnet = {"DOTNET_ROOT": str(Path(PWSH).parents[1] / "lib" / "dotnet")}  # Where conda-forge has it.
        environment = os.environ | QUIET_PWSH | dotnet | {"PATH": os.defpath}
        words = [PWSH, "-NoProfile", "-Command", command]
        return subprocess.run(words, input=event, encoding="utf-8", capture_output=True, env=environment, check=True)

    output = json.loads(run("a").stdout)
    answer = output if host == "copilot" else output["hookSpecificOutput"]
    assert "auth is frozen in the café" in answer["additionalContext"]
    shutil.rmtree(tools)
    gone = run("b")
    assert (gone.stdout, gone.stderr) == ("", "")
