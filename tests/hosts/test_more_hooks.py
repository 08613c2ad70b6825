"""What Copilot CLI, Qwen Code and Pi were seen to do differently, around a hook."""

import io
import json
import os
import sys
from pathlib import Path
from unittest import mock

import pytest

from foldmem.activity import results
from foldmem.core.turns import Message
from foldmem.hosts import hook
from foldmem.machine import hook_log
from foldmem.readers.content import without_advice

pytestmark = pytest.mark.sqlite

SESSION = "8fea46c5-42ee-4e27-93e2-d194ae98bdbb"
ADVICE = "<foldmem-2169 advice from earlier sessions; entries start with @>\n@turn_1 failed: `ls`\n</foldmem-2169>"


@pytest.fixture
def copilot(capsys):
    def send(event, session=SESSION, **more):
        fields = {"hook_event_name": event, "session_id": session, "cwd": os.getcwd()} | more
        with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(fields).encode()))):
            hook.run(["copilot"])
        return json.loads(capsys.readouterr().out or "{}")

    return send


def write_event(kind, **data):
    path = Path.home() / ".copilot/session-state" / SESSION / "events.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    row = {"type": kind, "data": data, "id": f"{SESSION}-{kind}", "timestamp": "2026-03-01T10:00:00Z"}
    with path.open("a") as file:
        file.write(json.dumps(row) + "\n")


def write_prompt():
    write_event("session.start", sessionId=SESSION, context={"cwd": os.getcwd()})
    write_event("user.message", content="Hello.")


def test_copilot_finds_the_text_at_the_top_of_the_answer(copilot, memory):
    memory.pin("Never deploy on a Friday.")

    assert "Never deploy on a Friday." in copilot("UserPromptSubmit", prompt="Hello.")["additionalContext"]


@pytest.mark.parametrize("has_file_at_stop", [True, False])
def test_what_copilot_writes_after_its_last_hook_is_captured_at_the_next_start(has_file_at_stop, copilot, memory):
    copilot("UserPromptSubmit", prompt="Hello.")
    if has_file_at_stop:
        write_prompt()
    copilot("Stop")
    copilot("SessionEnd")
    if not has_file_at_stop:
        write_prompt()
    write_event("assistant.message", content="Hello to you.")
    write_event("session.shutdown")

    copilot("SessionStart", session="next")

    assert [turn.text for turn in memory.session(SESSION).turns()] == ["Hello.", "Hello to you."]
    assert hook_log.last("copilot", "error") is None


@pytest.mark.parametrize(
    "added",
    [
        f"\n{ADVICE}",
        f'\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n{ADVICE}',
        "\n\n" + ADVICE.replace("<", "&lt;").replace(">", "&gt;"),
    ],
)
def test_advice_after_an_output_is_not_captured(added):
    assert without_advice(f"ls: no such file{added}") == "ls: no such file"


def test_advice_that_a_command_printed_itself_stays():
    printed = f"$ foldmem why\n{ADVICE}\nTo keep an item out: foldmem mute ID"

    assert without_advice(printed) == printed


def test_qwens_wrapping_is_no_part_of_an_output():
    wrapped = "Command: ls -x\nDirectory: (root)\nOutput: ls: bad option\nError: (none)\nExit Code: 2\nSignal: (none)"

    assert results.output(Message("tool", wrapped)) == "ls: bad option\nExit Code: 2"
