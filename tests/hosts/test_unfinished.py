import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from host_files import Claude, Codex, stored, turns_in

from foldmem.hosts import capturing
from foldmem.readers import base
from foldmem.transfer import host_capture

pytestmark = pytest.mark.sqlite


@pytest.fixture(autouse=True)
def installed(cli, monkeypatch):
    monkeypatch.setattr(capturing, "LOCK_SECONDS", 0)
    monkeypatch.setattr(capturing, "SUBAGENT_LOCK_SECONDS", 0)
    monkeypatch.setattr(capturing, "CAPTURE_SECONDS", 60)
    cli("install", "claude-code")
    cli("note", "The store exists.")


@pytest.fixture
def doctor(cli, capsys):
    def findings():
        capsys.readouterr()
        (report,) = (each for each in cli("doctor", "--json").json["hosts"] if each["host"] == "claude-code")
        return " ".join(report["problems"]), " ".join(report["notes"])

    return findings


@contextmanager
def locked(home):
    with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("event", ["SessionStart", "Stop", "SessionEnd"])
def test_what_a_lock_kept_out_is_caught_up_by_another_host_in_another_project(home, tmp_path, doctor, event):
    chat = Claude().user("walnut").reply("Done.")
    with locked(home):
        chat.stopped(chat.subagent("a1").user("task"))
        chat.hook("SessionEnd")
    assert "yet to finish 2 transcripts" in doctor()[0]
    Codex(tmp_path).hook(event)
    assert stored() == {"shop": ["Done.", "task", "walnut"]}
    assert doctor() == ("", "checked: the store has the 3 turns of its newest 2 transcripts")


def test_what_a_deadline_or_a_kill_left_is_caught_up(monkeypatch):
    monkeypatch.setattr(base, "BATCH_BYTES", 1)
    late, killed = Claude().user("one").user("two").user("three"), Claude().user("four")
    with monkeypatch.context() as patch:
        patch.setattr(capturing, "CAPTURE_SECONDS", -1)
        late.hook("SessionEnd")
        patch.setattr(host_capture, "append", sys.exit)
        killed.hook("SessionEnd")
    assert stored() == {"shop": ["one"]}
    Claude().hook("SessionStart")
    assert stored() == {"shop": ["four", "one", "three", "two"]}


def test_a_turn_or_a_sub_agent_that_ends_without_an_event_is_caught_up(doctor):
    chat = Claude()
    chat.hook("UserPromptSubmit", prompt="walnut")
    chat.user("walnut").reply("The terminal is closed here.").subagent("a1").user("task")
    assert doctor()[0] == ""
    Claude().hook("SessionStart")
    assert stored() == {"shop": ["The terminal is closed here.", "task", "walnut"]}


def test_a_transcript_that_has_been_deleted_holds_up_nothing(home, doctor):
    gone, kept = Claude().user("one"), Claude().user("two")
    with locked(home):
        gone.hook("Stop")
        kept.hook("Stop")
    gone.path.unlink()
    Claude().hook("SessionStart")
    assert (stored(), "yet to finish" in doctor()[0]) == ({"shop": ["two"]}, False)


def test_a_huge_turn_keeps_its_place_until_an_import(cli, monkeypatch, doctor):
    monkeypatch.setattr(host_capture, "HOOK_TURN_CHARS", 100)
    chat = Claude().user("first").user("walnut " * 20).reply("last")
    chat.hook("Stop")
    chat.user("later").hook("Stop")
    assert [turn.text[:10] for turn in turns_in("shop")] == ["first", "[This turn", "last", "later"]
    assert "too large for a hook" in doctor()[0]
    assert cli("import", "--json").json["turns"] == 1
    assert [turn.text[:10] for turn in turns_in("shop")] == ["first", "walnut wal", "last", "later"]
    assert ("walnut" in cli("search", "walnut").out, doctor()[0]) == (True, "")


def test_eight_sub_agents_that_end_together_lose_nothing():
    chat = Claude().user("Go.")
    hooks = []
    for number in range(8):
        agent = chat.subagent(f"a{number}").user(f"task {number}").reply(f"done {number}")
        event = {"hook_event_name": "SubagentStop", "session_id": chat.session, "cwd": chat.folder}
        event |= {"agent_type": "Explore", "agent_transcript_path": str(agent.path)}
        (path := Path(f"event-{number}.json")).write_text(json.dumps(event))
        with path.open() as given:
            hooks.append(subprocess.Popen([sys.executable, "-m", "foldmem", "hook", "claude-code"], stdin=given))
    assert [each.wait() for each in hooks] == [0] * 8
    chat.hook("Stop")
    assert len(stored()["shop"]) == 17


def test_doctor_tells_a_host_whose_hooks_never_ran(cli, doctor):
    assert doctor() == ("", "its hooks have never run, and it has not been used since they were installed")
    chat = Claude().user("walnut").reply("Done.")
    os.utime(chat.path, (4e9, 4e9))
    assert "hooks have never run" in doctor()[0]
    assert "lacks 2 of the 2 turns" in doctor()[0]
    cli("import")
    assert "hooks have never run" in doctor()[0]
    assert "lacks" not in doctor()[0]


def test_doctor_reports_skipped_rows_and_an_unknown_version(doctor):
    chat = Claude(version="2.1.9999").user("one")
    chat.hook("Stop")
    assert doctor()[0] == ""
    assert "version 2.1.9999 is newer" in doctor()[1]
    chat.user("two", version="3.0.0").append({"type": "turn.next"}).hook("Stop")
    assert "skipped 1 row of its newest 1 transcript, which it cannot read (turn.next)" in doctor()[0]
    assert "version 3.0.0 is newer" in doctor()[0]


def test_doctor_does_not_miss_what_was_kept_out_on_purpose(cli, tmp_path, doctor):
    cli("config", "set", "exclude", tmp_path / "secret")
    Claude(tmp_path / "secret").user("excluded")
    erased = Claude().user("erased")
    erased.hook("Stop")
    erased.user("erased before a hook came")
    cli("erase", "--session", erased.session, "--yes")
    cli("pause")
    Claude().user("paused")
    cli("pause", "--off")
    assert doctor()[0] == ""
