"""What foldmem imports: the frequent commands load only the standard library, and no modules import in a circle."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest
from readers.agent_samples import event as copilot_event
from readers.agent_samples import pi_entry, qwen_row

from foldmem.core.hosts import HOSTS
from foldmem.hosts import watch_list
from foldmem.hosts.events import EVENT_KINDS
from foldmem.hosts.quirks import QUIRKS
from foldmem.machine import hook_log

pytestmark = pytest.mark.sqlite

# The real entry point, followed by a list of the modules that it loaded.
WATCHED = """
import sys
before = set(sys.modules)
from foldmem.__main__ import run
status = run()
print(*set(sys.modules) - before, file=sys.stderr)
sys.exit(status)
"""
SLOW_TO_IMPORT = {"dataclasses", "hashlib", "logging", "pathlib", "shutil", "subprocess"}

DECISION = "We round café prices half-up because the till does."
QUESTION = "How do we round café prices?"
REQUEST = "Migrate the cart."
REPLY = 'Done. <memory_update>{"content": "The cart is migrated"}</memory_update>'
AT = "2026-03-01T10:00:00Z"


def run_lightly(*arguments, stdin=""):
    """Run foldmem in a new process, check that it loaded nothing heavy, and return its output."""
    command = [sys.executable, "-c", WATCHED, *arguments]
    process = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=True)
    packages = {module.partition(".")[0] for module in process.stderr.splitlines()[-1].split()}
    assert packages - sys.stdlib_module_names == {"foldmem"}
    assert packages & SLOW_TO_IMPORT == set()
    return process.stdout


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def claude_code_transcript(folder):
    reply = {"role": "assistant", "id": "m", "stop_reason": "end_turn", "content": [{"type": "text", "text": REPLY}]}
    common = {"sessionId": "live", "timestamp": AT}
    rows = [
        common | {"type": "user", "uuid": "1", "message": {"role": "user", "content": REQUEST}},
        common | {"type": "assistant", "uuid": "2", "message": reply},
    ]
    return write_rows(folder / "live.jsonl", rows)


def codex_transcript(folder):
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
    request = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": REQUEST}]}
    payloads = [
        ("session_meta", {"id": "live"}),
        ("response_item", request),
        ("event_msg", {"type": "user_message", "message": REQUEST}),
        ("response_item", reply),
        ("event_msg", {"type": "task_complete"}),
    ]
    rows = [{"timestamp": AT, "type": kind, "payload": payload} for kind, payload in payloads]
    return write_rows(folder / "rollout-live.jsonl", rows)


def gemini_transcript(folder):
    rows = [
        {"sessionId": "live", "kind": "main"},
        {"id": "1", "timestamp": AT, "type": "user", "content": REQUEST},
        {"id": "2", "timestamp": AT, "type": "gemini", "content": REPLY},
    ]
    return write_rows(folder / "session-live.jsonl", rows)


def opencode_transcript(folder):
    path = folder / "opencode.db"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated)")
        db.execute("CREATE TABLE message (id, session_id, time_created, time_updated, data)")
        db.execute("CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data)")
        db.execute("INSERT INTO session VALUES ('live', NULL, ?, 'Cart', 1, 2)", [os.getcwd()])
        for n, (role, text) in enumerate([("user", REQUEST), ("assistant", REPLY)], start=1):
            message = json.dumps({"role": role, "time": {"created": n, "completed": n}, "finish": "stop"})
            part = json.dumps({"type": "text", "text": text})
            db.execute("INSERT INTO message VALUES (?, 'live', ?, ?, ?)", [f"msg_{n}", n, n, message])
            db.execute("INSERT INTO part VALUES (?, ?, 'live', ?, ?, ?)", [f"prt_{n}", f"msg_{n}", n, n, part])
    return path


def qwen_transcript(folder):
    rows = [qwen_row(1, "user", {"text": REQUEST}), qwen_row(2, "assistant", {"text": REPLY})]
    return write_rows(folder / "live.jsonl", [row | {"sessionId": "live", "cwd": os.getcwd()} for row in rows])


def copilot_transcript(folder):
    rows = [
        copilot_event(1, "session.start", sessionId="live", startTime=AT, context={"cwd": os.getcwd()}),
        copilot_event(2, "user.message", content=REQUEST),
        copilot_event(3, "assistant.message", content=REPLY),
    ]
    return write_rows(folder / "events.jsonl", rows)


def pi_transcript(folder):
    rows = [
        {"type": "session", "version": 3, "id": "live", "timestamp": AT, "cwd": os.getcwd()},
        pi_entry(0, {"role": "user", "content": REQUEST}),
        pi_entry(1, {"role": "assistant", "content": [{"type": "text", "text": REPLY}]}, "e0"),
    ]
    return write_rows(folder / "2026_live.jsonl", rows)


TRANSCRIPTS = {
    "claude-code": claude_code_transcript,
    "codex": codex_transcript,
    "gemini": gemini_transcript,
    "opencode": opencode_transcript,
    "qwen": qwen_transcript,
    "copilot": copilot_transcript,
    "pi": pi_transcript,
}


@pytest.fixture
def remembered(memory, home):
    """A store with something for each part of a briefing, and a config file to read."""
    earlier = memory.start("prices", name="earlier")
    earlier.capture("user", DECISION)
    earlier.capture("user", "The tests are slow.")
    earlier.capture("user", "Go on with the invoices.")
    memory.pin("auth is frozen")
    memory.note("moved CI")
    memory.remember("Orders live in PostgreSQL", by_person=True)
    memory.hand_over("earlier")
    (home / "config.toml").write_text('exclude = ["private"]\n')
    return memory


@pytest.mark.parametrize("event", [*EVENT_KINDS, "compacted"])
@pytest.mark.parametrize("host", HOSTS)
def test_a_hook_loads_only_light_parts_of_the_standard_library(remembered, tmp_path, host, event):
    transcript = str(TRANSCRIPTS[host](tmp_path))
    payload = {
        "hook_event_name": event,
        "session_id": "live",
        "cwd": str(Path.cwd()),
        "prompt": QUESTION,
        "transcript_path": transcript,
        "agent_transcript_path": transcript,
        "agent_type": "Explore",
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
    }
    if event == "compacted":
        payload |= {"hook_event_name": "SessionStart", "source": "compact"}

    output = run_lightly("hook", host, stdin=json.dumps(payload))

    # A hook hides its failures, and one that did nothing would load nothing.
    assert hook_log.last(host, "error") is None
    kind = EVENT_KINDS.get(event, event)
    if kind == "delegated":
        assert "sub-agent" in output
    elif kind in ("calling", "called"):
        assert watch_list.is_current(str(Path.cwd()))
    elif kind not in ("start", "prompt"):
        assert remembered.session("live").turns()[0].text == REQUEST
    if kind == "compacted":
        assert "auth is frozen" in output
        assert "fold_" in output
    if kind == "prompt":
        assert DECISION in output
    if kind == ("prompt" if QUIRKS[host].briefs_at_prompt else "start"):
        assert "handed you" in output
        assert "PostgreSQL" in output


def test_a_tool_call_that_needs_no_advice_does_not_open_the_store(remembered):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "live", "cwd": os.getcwd(), **call})
    command = [sys.executable, "-c", WATCHED, "hook", "claude-code"]
    first, second = (subprocess.run(command, input=payload, capture_output=True, text=True) for _ in range(2))
    assert "sqlite3" in first.stderr.split()
    assert "foldmem.hosts.watch_list" in second.stderr.split()
    assert {"sqlite3", "typing"}.isdisjoint(second.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["note", "renamed the cart"], "Merge these two"),
        (["wake"], "moved CI"),
        (["capture", "hello"], "turn_"),
        (["search", "prices"], DECISION),
    ],
)
def test_a_frequent_command_loads_only_light_parts_of_the_standard_library(remembered, arguments, expected):
    assert expected in run_lightly(*arguments)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("foldmem", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    del imports["foldmem"]  # The root names the whole public API, and front ends import the root.
    assert "foldmem.hosts.inject" in imports["foldmem.hosts.hook"]  # It is imported inside a function.
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail("Each of these is imported by the next: " + ", ".join(error.args[1]))
