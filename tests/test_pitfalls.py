"""Faults that users report in other memory tools, where the tests of no one package would notice them."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hosts.conftest import Claude
from promises import assert_lossless
from scripted import Call, ModelServer, Reply

import foldmem
from foldmem.agent import Agent, summariser
from foldmem.hosts import hook
from foldmem.hosts.events import EVENT_KINDS

DAY = 86_400
# Every command that memory needs, as on Windows, with a record of each process started and each connection made.
WATCHED = """
import io, json, sys
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "termios", "tty", "pty", "resource"]))
outward = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.exec", "os.system", "socket.connect")
sys.addaudithook(lambda event, _: event in outward and print(event, file=sys.stderr))
from foldmem.cli.main import main
from foldmem.hosts import hook
commands, events = json.load(sys.stdin)
assert not any(main(words) for words in commands)
assert not any(hook.run(["claude-code"], json.dumps(event).encode) for event in events)
"""


@pytest.fixture
def host(capsys):
    return Claude("one", capsys)


def texts(memory, name):
    return [turn.text for turn in memory.session(name).turns()]


@pytest.mark.sqlite
def test_repair_backs_up_first(memory, session):
    turn = session.capture("user", "kept")
    with foldmem.open(memory.repair().backup) as backup:
        assert backup.unfold(turn.id) == [turn]


def test_a_cap_on_turns_folds_them_and_evicts_nothing(monkeypatch):
    monkeypatch.setenv("AGRES_MAX_WINDOW_ITEMS", "10")
    monkeypatch.setenv("AGRES_MAX_WINDOW_ITEM_CHARS", "300")
    with foldmem.open() as memory:
        turns = (session := memory.start()).extend({"role": "assistant", "content": f"{n} " * 400} for n in range(30))
        window = session.window()
        assert window.turns <= 10
        assert_lossless(memory, window, turns)


@pytest.mark.sqlite
@pytest.mark.parametrize("folder", ["Dropbox", "OneDrive - Shop", "Library/Mobile Documents"])
def test_doctor_warns_of_a_store_in_a_synced_folder(cli, monkeypatch, tmp_path, folder):
    monkeypatch.setenv("FOLDMEM_HOME", str(tmp_path / folder / "foldmem"))
    assert any("synced folder" in each and "foldmem sync" in each for each in cli("doctor", "--json").json["store"])


@pytest.mark.sqlite
@pytest.mark.parametrize(("mounted", "warns"), [("my files", True), ("my", False)])
def test_doctor_warns_of_a_store_in_a_network_folder(cli, monkeypatch, tmp_path, mounted, warns):
    place = str(tmp_path.resolve() / mounted).replace(" ", r"\040")
    (tmp_path / "mounts").write_text(f"/dev/sda1 / ext4 rw 0 0\nfiler:/home {place} nfs4 rw 0 0\n")
    monkeypatch.setattr("foldmem.machine.drives.MOUNTS", str(tmp_path / "mounts"))
    monkeypatch.setenv("FOLDMEM_HOME", str(tmp_path / "my files" / "foldmem"))
    assert any("network folder" in each for each in cli("doctor", "--json").json["store"]) == warns


def test_memory_outlives_the_host_s_transcript(host, memory, cli):
    host.turn("the launch code name is heron")
    host.path.unlink()
    cli("import"), memory.gc(), memory.repair()
    assert memory.unfold(memory.search("heron")[0].id)[0].text == "the launch code name is heron"


def test_an_injection_that_comes_back_in_a_transcript_is_not_found_again(host, memory):
    memory.pin("the launch code name is heron")
    brief = host.hook("SessionStart")
    assert "heron" in brief
    host.write("attachment", "", attachment={"type": "hook_additional_context", "content": [brief]})
    host.write("user", [{"type": "tool_result", "tool_use_id": "c", "content": brief}])
    host.turn(f"<system-reminder>{brief}</system-reminder>\nhello", f"I was told: {brief}")
    assert "hello" in texts(memory, "one")
    assert memory.search("heron") == []


def test_capture_that_has_stopped_is_noticed(host, cli):
    cli("install", "claude-code", "--yes")
    host.turn("hello"), host.send(b"{")
    assert cli("status", "--json").json["hosts"]["claude-code"].keys() == {"capture", "error"}
    assert "may not be running" not in cli("doctor").out
    os.utime(host.path, (later := host.path.stat().st_mtime + 84 * DAY, later))
    assert "may not be running" in cli("doctor").out


@pytest.mark.sqlite
@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreCompact"])
def test_a_hook_gives_up_on_a_lock_and_the_next_catches_up(host, memory, monkeypatch, event):
    def connect(*given, **named):
        db = real(*given, **named)
        waits.append(db.value("PRAGMA busy_timeout"))
        return db

    real, waits = hook.connect, []
    monkeypatch.setattr(hook, "connect", connect)
    host.turn("hello"), host.write("user", "more")
    with memory._namespace.write():
        host.hook(event)
    assert max(waits) < 1_000
    assert texts(memory, "one") == ["hello", "Done."]
    host.hook("Stop")
    assert texts(memory, "one") == ["hello", "Done.", "more"]


def test_the_brief_describes_this_branch_s_work_first(capsys):
    Path(".git").mkdir()
    for branch, request in [("cart", "fix the cart"), ("auth", "rework the login")]:
        (host := Claude(branch, capsys)).write("user", request, gitBranch=branch)
        host.hook("Stop")
    Path(".git/HEAD").write_text("ref: refs/heads/cart\n")
    brief = Claude("new", capsys).hook("SessionStart")
    assert brief.index("fix the cart") < brief.index("rework the login")


@pytest.mark.sqlite
def test_memory_needs_no_daemon_no_network_and_no_posix_module(host, cli, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a key is no permission to spend")
    host.write("user", "fix the cart")
    commands = [
        *(["capture", "hello"], ["window"], ["note", "one"], ["wake"], ["remember", "Deploys are manual"], ["brief"]),
        *(["search", "hello"], ["context", "hello"], ["status"], ["export", "-o", "out"], ["import", "out"]),
        *(["erase", "--matching", "hello", "--yes"], ["sync", "../peer"], ["install", "gemini", "--yes"], ["doctor"]),
    ]
    events = [{"hook_event_name": name, "session_id": "one", "transcript_path": str(host.path)} for name in EVENT_KINDS]
    given = json.dumps([commands, events])
    ran = subprocess.run([sys.executable, "-c", WATCHED], input=given, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert cli("status", "--json").json["hosts"]["claude-code"].keys() == {"capture"}


def test_mcp_speaks_utf8_on_a_cp1252_console(session, monkeypatch):
    def ask(method, **params):
        request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        server.stdin.write(json.dumps(request, ensure_ascii=False).encode() + b"\n")
        return json.loads(server.stdout.readline().decode())["result"]

    session.capture("user", "東京 café")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "foldmem", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "1"})
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        assert "東京 café" in ask("tools/call", name="search", arguments={"query": "東京"})["content"][0]["text"]


def test_an_overflow_too_big_for_the_summariser_is_summarised_in_pieces(memory, session):
    session.extend({"role": role, "content": f"item{n} " * 200} for n in range(60) for role in ("user", "assistant"))
    answers = iter([Reply(calls=[Call("glob", {"pattern": "*"})]), "Done."])
    with ModelServer(lambda request: "So far." if request.model == "small" else next(answers)) as server:
        settings = {"summary_model": "small", "budget": 100_000, "fold_every": 1}
        Agent("m", base_url=f"{server.url}/v1", memory=memory, session="work", settings=settings).run_sync("go")
    pieces = [request.prompt for request in server.requests if request.model == "small"]
    assert max(map(len, pieces)) < summariser.PIECE_BYTES + 500 < sum(map(len, pieces))
    assert "So far." in pieces[1]


def test_a_sub_agent_cannot_use_a_denied_tool_or_spend_past_the_cap(memory):
    def script(request):
        if request.prompt == "go":
            return Reply(calls=[Call("delegate", {"task": "touch a file"})])
        return Reply(calls=[Call("Bash" if (n := next(numbers)) % 2 else "bash", {"command": f"touch made{n}"})])

    numbers = count()
    rules = {"permissions": {"bash": "deny"}, "skip_permissions": True, "max_cost_usd": 0.0035}
    with ModelServer(script) as server:
        result = Agent("m", base_url=f"{server.url}/v1", memory=memory, settings={"price": "1/0"}, **rules).run_sync(
            "go"
        )
    assert (result.stop, [request.prompt for request in server.requests]) == ("max_cost", ["go", *["touch a file"] * 3])
    assert list(Path.cwd().iterdir()) == []
