"""What a hook says around a tool call."""

import json
import os

import pytest
from briefing.conftest import REFUSAL, Project

from foldmem.hosts import watch_list
from foldmem.machine import hook_log, pause
from foldmem.store import rewound, work_index

pytestmark = pytest.mark.sqlite

UNKNOWN_FLAG = "unknown flag: --stat"


@pytest.fixture
def project(memory):
    project = Project(memory)
    with project.session("earlier") as session:
        session.user("Reinstall it, and look at the pull request")
        reason = f"{REFUSAL} To tell you how to proceed, the user said:\nnever delete vendor, it has our patches"
        session.call("Bash", {"command": "rm -rf vendor"}, reason, is_error=True)
        session.run("make reinstall")
        session.fail("gh pr diff 88 --stat", UNKNOWN_FLAG)
        session.run("gh pr diff 88 --name-only")
        session.fail("pytest", "ModuleNotFoundError: No module named 'shop_protos'")
        session.run("make protos")
        session.run("pytest")
    return project


def before(live, command, **more):
    return live.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **more)


def after_failure(live, command, output):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return live.hook("PostToolUseFailure", **call, error=f"Exit code 1\n{output}")


def test_a_refusal_is_told_once_with_the_persons_words_and_what_ran_instead(project, claude):
    live = claude("live")
    told = before(live, "cd . && rm -rf vendor 2>&1")
    assert "the user refused: `rm -rf vendor`" in told
    assert "never delete vendor, it has our patches" in told
    assert "`make reinstall`" in told
    assert before(live, "rm -rf vendor") == ""
    assert before(live, "rm -rf vendor", agent_id="a1") == told
    assert before(claude("next"), "rm -rf build") == ""


def test_a_command_that_failed_and_was_replaced_brings_its_replacement(project, claude):
    assert "this worked instead: `gh pr diff 88 --name-only`" in before(claude("live"), "gh pr diff 88 --stat")
    assert before(claude("live"), "pytest") == ""


def test_a_known_error_brings_its_fix_and_another_does_not(project, claude):
    live = claude("live")
    assert after_failure(live, "pytest -x", "ModuleNotFoundError: No module named 'numpy'") == ""
    assert "`make protos`" in after_failure(live, "pytest -x", "ModuleNotFoundError: No module named 'shop_protos'")


def test_of_several_edits_a_finding_brings_the_one_that_changed_its_line(project, claude):
    finding = "{}:9:2: os/exec.Command must not be called (noctx)\n\tcmd := exec.Command(name)\n"
    other = "run.go:30:2: Error return value is not checked (errcheck)\n\tfile.Close()\n"
    with project.session("linting") as session:
        session.user("lint it")
        session.fail("make lint", finding.format("run.go") + other)
        for old, new in [
            ("file.Close()", "_ = file.Close()"),
            ("exec.Command(name)", "exec.CommandContext(ctx, name)"),
        ]:
            session.call("Edit", {"file_path": "run.go", "old_string": old, "new_string": new})
        session.run("make lint")
    told = after_failure(claude("live"), "make lint", other + finding.format("main.go"))
    assert "+ exec.CommandContext(ctx, name)" in told
    assert "Close" not in told


@pytest.mark.parametrize(
    ("words", "is_told"),
    [("too slow.", True), ("不要推送", True), ("don't push for now", False), ("oh wait, there are conflicts", False)],
)
def test_the_refusal_of_an_everyday_command_holds_only_if_the_person_objected(project, claude, words, is_told):
    for name in ("first", "second", "third"):
        with project.session(name) as session:
            session.user("ship it")
            session.run("git push")
            if name == "third":
                session.call("Bash", {"command": "git push"}, f"{REFUSAL} the user said:\n{words}", is_error=True)
    assert (words in before(claude("live"), "git push")) == is_told


def test_removing_a_lock_is_told_neither_after_an_error_nor_on_a_prompt(project, claude):
    error = "fatal: Unable to create '.git/index.lock': another git process is running"
    with project.session("locked") as session:
        session.user("update it")
        session.fail("git pull", error)
        session.run("rm .git/index.lock")
        session.run("git pull")
    assert after_failure(claude("live"), "git pull", error) == ""
    assert "fixed by" not in project.prompt(error)


@pytest.mark.parametrize(
    ("host", "event", "tool", "response"),
    [
        ("claude-code", "PostToolUse", "Bash", {"stdout": "", "stderr": UNKNOWN_FLAG}),
        ("codex", "PostToolUse", "Bash", f"{UNKNOWN_FLAG}\n"),
        ("opencode", "PostToolUse", "bash", UNKNOWN_FLAG),
        (
            "gemini",
            "AfterTool",
            "run_shell_command",
            {"llmContent": f"<untrusted_context>\nOutput: {UNKNOWN_FLAG}\nExit Code: 1\n</untrusted_context>"},
        ),
    ],
)
def test_each_host_s_result_is_read(project, claude, host, event, tool, response):
    call = {"tool_name": tool, "tool_input": {"command": "gh pr diff 104 --stat"}, "tool_response": response}
    assert "--name-only" in claude("live").hook(event, host, **call)


def test_a_host_that_cannot_be_told_before_a_call_is_told_after_it(project, claude):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "rm -rf vendor"}, "tool_response": {}}
    assert "the user refused" in claude("live").hook("AfterTool", "gemini", **call)


def test_a_refusal_lapses_once_the_command_is_let_run_again_and_again(project, claude):
    for number in range(5):
        with project.session(f"later-{number}") as session:
            session.user("start afresh")
            session.run("rm -rf vendor")
    assert before(claude("live"), "rm -rf vendor") == ""


def test_what_is_muted_or_rewound_is_not_told(project, claude, memory):
    turns = memory.session("earlier").turns()
    memory.mute(turns[2].id)
    with project.namespace.write():
        rewound.mark(project.namespace, "earlier", [turn.id for turn in turns[7:9]])
    assert before(claude("live"), "rm -rf vendor") == ""
    assert before(claude("live"), "gh pr diff 88 --stat") == ""


def test_nothing_is_said_during_a_pause_or_with_advice_off(project, claude, monkeypatch):
    pause.set_paused(True)
    assert before(claude("live"), "rm -rf vendor") == ""
    pause.set_paused(False)
    monkeypatch.setenv("FOLDMEM_ADVICE", "false")
    assert before(claude("live"), "rm -rf vendor") == ""


def test_the_watch_list_rules_out_other_commands_until_the_store_changes(project, claude):
    def is_ruled_out(command):
        event = {"hook_event_name": "PreToolUse", "cwd": os.getcwd(), "tool_input": {"command": command}}
        return watch_list.rules_out(json.dumps(event).encode())

    before(claude("live"), "ls")
    assert is_ruled_out("make deploy")
    assert not is_ruled_out("make clean; rm -rf 'vendor' 2>&1 | tail")
    with project.session("meanwhile") as session:
        session.user("ship it")
        session.refuse("make deploy")
    assert not is_ruled_out("make deploy")


@pytest.mark.parametrize("tool_input", [None, "ls", [], {"command": None}, {"command": "echo '\ud800"}])
def test_an_odd_call_gets_no_advice_and_is_no_error(project, claude, tool_input):
    assert claude("live").hook("PostToolUse", tool_name="Bash", tool_input=tool_input) == ""
    assert hook_log.last("claude-code", "error") is None


def test_a_sub_agent_is_told_to_write_no_notes_and_gets_no_recap_of_its_parent(project, claude):
    assert "write no notes" in claude("live").hook("SubagentStart", agent_id="a1", agent_type="reviewer")
    assert claude("live").hook("SessionStart", source="compact", agent_id="a1") == ""


def test_the_end_of_a_turn_builds_an_index_that_is_missing(project, claude):
    with project.namespace.write():
        work_index.forget_sessions(project.namespace, [1])
        work_index.mark_incomplete(project.namespace)
    live = claude("live")
    assert before(live, "rm -rf vendor") == ""
    live.turn("Hello")
    assert "the user refused" in before(live, "rm -rf vendor")
