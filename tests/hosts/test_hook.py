import json
import os
import re
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from conftest import SHARED

import foldmem
from foldmem.machine import hook_log

DECISION = "We round café prices half-up because the till does."


def said(memory):
    return [
        turn.text for info in memory.sessions() for turn in memory.session(info.name).turns() if turn.role == "user"
    ]


def test_hooks_and_import_store_each_turn_once(claude, memory, cli):
    host = claude()
    host.turn("yes"), host.turn("yes")
    host.write("user", "after the last hook")
    assert cli("import", "--json").json["turns"] == 1
    memory.repair()
    assert cli("import", "--json").json["turns"] == 0
    assert said(memory) == ["yes", "yes", "after the last hook"]


def test_a_fork_shares_its_past(claude, memory):
    first, fork = claude(), claude("fork")
    first.turn("shared")
    fork.path.write_text(first.path.read_text().replace('"sessionId": "one"', '"sessionId": "fork"'))
    fork.turn("only in the fork")
    assert [turn.text for turn in memory.session("fork").turns()] == ["shared", "Done.", "only in the fork", "Done."]
    assert memory.status().counts["turns"] == 4


def test_the_brief_comes_once_with_the_count_of_tickets(claude, memory):
    claude("old").turn("fix the cart", 'OK <memory_update>{"content": "Be brief", "scope": "team"}</memory_update>')
    memory.pin("auth is frozen")
    host = claude()
    brief = host.hook("SessionStart", source="startup")
    assert all(text in brief for text in ("auth is frozen", "fix the cart", "1 ticket"))
    assert "Be brief" not in brief
    host.turn("hello")
    assert host.hook("SessionStart", source="resume") == ""


def test_after_a_compaction_everything_can_be_unfolded(claude, memory):
    host = claude()
    memory.pin("é" * 1_990), memory.master("m" * 9_000)
    for n in range(60):
        host.turn(f"task {n} " + "word " * 300)
    host.turn("the latest request " + '"quoted"\n' * 3_000)
    host.hook("PreCompact")
    text = host.hook("SessionStart", source="compact")
    assert "é" * 1_990 in text
    assert "the latest request" in text
    unfolded = [turn for handle in re.findall(r"fold_\w+", text) for turn in memory.unfold(handle)]
    assert unfolded == memory.session("one").turns()


def test_a_prompt_recalls_what_is_clearly_relevant_and_not_in_context(claude, cli):
    old, new = claude("old"), claude("new")
    for prompt in (DECISION, "The tests are slow.", "Go on with the cart."):
        old.turn(prompt)
    question = "How do we round café prices?"
    assert old.turn(question) == ""
    assert [new.turn(prompt) for prompt in ("yes", "go on", "write a poem about the slow sea")] == ["", "", ""]
    assert DECISION in new.turn(question)
    assert new.turn(question) == ""
    (why,) = cli("why", "--json").json
    assert DECISION in cli("why").out
    for item in why["reasons"]:
        cli("mute", item)
    assert DECISION not in claude("third").turn(question)
    old.hook("SessionStart", source="compact")
    assert "tests are slow" in old.turn("why are the tests slow?")


@pytest.mark.parametrize("how", ["pause", "variable", "exclude"])
def test_what_is_said_while_off_is_never_imported(claude, memory, cli, monkeypatch, how):
    host = claude()
    host.turn("before"), memory.pin("auth is frozen")
    variable = {"variable": ("FOLDMEM_DISABLE", "1"), "exclude": ("FOLDMEM_EXCLUDE", f"/nowhere,{Path.cwd().parent}")}
    cli("pause") if how == "pause" else monkeypatch.setenv(*variable[how])
    assert host.hook("SessionStart", source="resume") == ""
    host.turn("private")
    cli("pause", "--off"), monkeypatch.delenv("FOLDMEM_DISABLE", raising=False)
    cli("import")
    assert said(memory) == ["before"]
    monkeypatch.delenv("FOLDMEM_EXCLUDE", raising=False)
    host.hook("SessionStart", source="resume"), host.turn("after")
    assert said(memory) == ["before", "after"]


def test_a_disabled_turn_stays_out_when_a_prompt_follows_at_once(claude, memory, monkeypatch):
    host = claude()
    monkeypatch.setenv("FOLDMEM_DISABLE", "1")
    host.turn("private")
    monkeypatch.delenv("FOLDMEM_DISABLE")
    host.turn("after")
    assert said(memory) == ["after"]


def test_a_turn_in_an_excluded_folder_stays_out_of_a_session_that_goes_on(claude, memory, cli, monkeypatch):
    host, folder = claude(), str(Path.home() / "private" / "diary")
    monkeypatch.setenv("FOLDMEM_EXCLUDE", "private")
    host.turn("before")
    host.hook("UserPromptSubmit", prompt="private", cwd=folder), host.write("user", "private", cwd=folder)
    host.hook("Stop", cwd=folder), host.turn("after"), cli("import")
    assert said(memory) == ["before", "after"]


def test_erasing_a_live_session_covers_what_its_hooks_had_yet_to_capture(claude, memory):
    host = claude()
    host.turn("before"), host.write("user", "erase all this")
    memory.erase(session="one")
    host.hook("Stop")
    assert memory.sessions() == []
    host.turn("after")
    assert said(memory) == ["[erased]", "after"]


def test_erasing_a_session_takes_its_sub_agents(claude, memory):
    host, other, child = claude(), claude("other"), claude()
    host.turn("private"), other.turn("public")
    child.path = host.path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    child.write("user", "a private task", isSidechain=True, agentId="a1")
    host.hook("SubagentStop", agent_type="Explore", agent_transcript_path=str(child.path))
    assert {info.parent for info in memory.sessions()} == {None, "one"}
    memory.erase(session="one")
    assert ([info.name for info in memory.sessions()], memory.search("private")) == (["other"], [])


def test_an_erasure_covers_a_sub_agent_that_was_yet_to_be_captured(claude, memory):
    host, child = claude(), claude()
    host.turn("private")
    child.path = host.path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    child.write("user", "a private task", isSidechain=True, agentId="a1")
    memory.erase(session="one")
    host.hook("SubagentStop", agent_type="Explore", agent_transcript_path=str(child.path))
    assert memory.search("private") == []


def test_gemini_s_sub_agents_are_captured_with_their_session(claude, memory):
    host, chats = claude(), Path.home() / ".gemini/tmp/shop/chats"
    (chats / "one").mkdir(parents=True)
    host.path = chats / "session-one.jsonl"
    for path, name, kind in ((host.path, "one", "main"), (chats / "one/a1.jsonl", "a1", "subagent")):
        asked = {"id": "1", "timestamp": "2026-03-01T10:00:00Z", "type": "user", "content": f"the {kind} task"}
        path.write_text(f"{json.dumps({'sessionId': name, 'kind': kind})}\n{json.dumps(asked)}\n")
    host.hook("AfterAgent", host="gemini"), host.hook("SessionEnd", host="gemini")
    assert {info.name: (info.parent, info.turns) for info in memory.sessions()} == {"one": (None, 1), "a1": ("one", 1)}


def test_an_erasure_names_a_git_branch_that_holds_the_text(claude, memory):
    host = claude()
    host.write("user", "hello", gitBranch="fix/ana-refund"), host.hook("Stop")
    assert "the git branch of session one" in memory.erase(matching="Ana").copies


def test_every_live_session_is_caught_up(claude, memory):
    for host in (claude("one"), claude("two")):
        host.hook("UserPromptSubmit", prompt="x"), host.write("user", host.session)
    assert (memory.catch_up(), sorted(said(memory))) == ("two", ["one", "two"])


@pytest.mark.parametrize("given", [b"", b'{"hook_event_name": "SessionStart", "session_id": "s"}'])
def test_a_hook_does_not_wait_for_its_input_to_close(memory, given):
    memory.pin("auth is frozen")
    command = [sys.executable, "-m", "foldmem", "hook", "codex"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(given)
        assert process.wait(20) == 0
        assert b"frozen" in process.stdout.read() if given else "no input" in hook_log.last("codex", "error").text


def test_inside_a_host_the_prompt_being_answered_is_evidence(claude, cli, monkeypatch):
    host = claude()
    host.hook("UserPromptSubmit", prompt="x")
    host.write("user", "Remember that staging is in Ohio.")
    monkeypatch.setenv("CLAUDECODE", "1"), monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    assert cli("remember", "Staging is in Ohio", "--json").json["trust"] == "verified"


def test_no_write_lands_in_a_host_s_session_by_a_guess(claude, cli):
    claude().turn("hello")
    assert cli("capture", "mine", "--json").json["session"] != "one"
    cli("end")
    assert cli("sessions", "rewind", "--to", "0").code == 1
    status = cli("status", "--json").json
    assert (status["model"], status["tokens"], status["window_pct"]) == ("claude-x", 150_000, 75.0)


def test_work_is_handed_from_one_host_to_another(claude, cli):
    claude().turn("migrate the cart", "Half of it is done.")
    assert re.search("(?s)No session of codex.*migrate the cart", cli("resume", "--host", "codex").out)
    assert "handed you" not in claude("same").hook("SessionStart")
    assert re.search(r"(?s)handed you.*migrate the cart.*Half of it", claude("two").hook("SessionStart", host="codex"))
    assert "handed you" not in claude("three").hook("SessionStart", host="codex")


@pytest.mark.parametrize(
    ("fault", "told"),
    [("garbage", "not an event"), ("missing", "No such file"), ("locked", "locked"), ("corrupt", "not a database")],
)
def test_a_hook_never_fails_and_doctor_says_what_happened(claude, cli, home, fault, told):
    host = claude()
    host.turn("hello"), host.write("user", "more")
    with closing(sqlite3.connect(home / "memory.db")) as other:
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        if fault == "missing":
            host.path.unlink()
        if fault == "corrupt":
            (home / "memory.db").write_bytes(b"x" * 9_000)
        assert (host.send(b"\xff{") if fault == "garbage" else host.hook("Stop")) == ""
    assert told in cli("doctor").out


def test_an_erasure_reaches_what_hooks_derived(claude, memory, home):
    claude("old").turn("My cat Zyxwvut is ill.")
    assert "Zyxwvut" in claude().hook("SessionStart")
    memory.erase(memory.search("Zyxwvut")[0].id)
    assert not any(b"zyxwvut" in file.read_bytes().lower() for file in home.rglob("*") if file.is_file())


def test_claude_s_memory_files_become_tickets_of_their_project(claude, cli, memory, monkeypatch, tmp_path):
    host = claude()
    host.write("user", "hello")
    (folder := host.path.with_name("memory")).mkdir()
    (folder / "MEMORY.md").write_text("# Memory\n- [Staging](staging.md) — where it is\n- The linter is ruff\n")
    (folder / "staging.md").write_bytes(b"---\r\nname: staging\r\n---\r\n\r\nStaging is in Ohio.\r\n")
    monkeypatch.chdir(tmp_path)
    assert [cli("import", "--json").json["others"] for _ in "12"] == [{"ticket": 2}, {}]
    assert sorted(fact.text for fact in memory.facts()) == ["Staging is in Ohio.", "The linter is ruff"]
    assert str(folder / "staging.md") in memory.erase(matching="Ohio").copies


@pytest.fixture
def samples():
    if not SHARED.exists():
        pytest.skip("the hosts' samples are not part of the repository")
    return SHARED / "hosts/samples"


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_every_recorded_payload_is_handled(samples, claude, host):
    transcript = min((samples / host).rglob("*.jsonl"), key=lambda path: (len(path.parts), path))
    for path in sorted((samples / host / "hook-input").iterdir()):
        payload = json.loads(path.read_text()) | {"cwd": os.getcwd()}
        claude().send(
            json.dumps(payload | dict.fromkeys(["transcript_path", "agent_transcript_path"], str(transcript))).encode(),
            host,
        )
    assert hook_log.last(host, "error") is None
    assert hook_log.last(host, "capture")


def test_real_files_import_whole_and_only_once(samples, tmp_path):
    with tarfile.open(SHARED / "data/public-transcripts.tar.xz") as archive:
        archive.extractall(tmp_path / "public", filter="data")
    with closing(sqlite3.connect(tmp_path / "public/opencode.db")) as db:
        db.executescript((samples / "opencode/opencode.sql").read_text())
    with foldmem.open(namespace="all") as memory:
        first, again = (memory.ingest(samples, tmp_path / "public") for _ in "12")
        assert {info.host for info in memory.sessions()} == {"claude-code", "codex", "gemini", "opencode"}
        assert (first.turns > 500, again.turns, first.namespaces) == (True, 0, ["all"])
        assert not any("MEM[" in text for text in said(memory))


def test_hooks_learn_a_skill_give_it_once_and_see_how_it_fared(claude, memory):
    def run(host, command, output, failed=False):
        call = os.urandom(4).hex()
        host.write("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}])
        host.write("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}])

    first, second = claude("one"), claude("two")
    first.write("user", "Do the cart tests pass?")
    run(first, "pytest", "Exit code 127\nbash: pytest: command not found", failed=True)
    run(first, "uv run pytest", "9 passed")
    first.hook("Stop")
    (skill,) = memory.skills()

    assert skill.id not in second.turn("Rename the login button")
    prompt = "Add VAT to invoices, and then run the tests"
    assert skill.text in second.hook("UserPromptSubmit", prompt=prompt)
    assert skill.id in {item for each in memory.why(last=2) for item in each.reasons}
    second.write("user", prompt)
    run(second, "uv run pytest", "10 passed")
    second.hook("Stop")
    assert skill.id not in second.turn("Run the tests again")
    assert memory.skill(skill.id)[5:8] == (1, 1, 0)
    memory.mute(skill.id)
    assert skill.id not in claude("three").turn(prompt)


def test_hooks_use_only_the_local_store(claude, memory, postgres_url):
    os.environ["FOLDMEM_URL"] = postgres_url
    claude().turn(DECISION)
    assert said(memory) == [DECISION]
    with foldmem.open() as remote:
        assert remote.sessions() == []
        assert "only the local store" in remote.status().warnings[0]


@pytest.mark.parametrize("name", ["claude-code", "Claude", "claude-cli"])
def test_a_search_takes_a_host_s_name_as_people_write_it(claude, memory, name):
    (host := claude("one")).write("user", "migrate the cart")
    host.hook("Stop")
    assert len(memory.search("cart", host=name)) == 1
