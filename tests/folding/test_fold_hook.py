"""The command that the mod and the plugin call, with a transcript as Claude Code writes it."""

import io
import json
import os
import re
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from foldmem.folding import occasions
from foldmem.hosts import fold_hook, hook
from foldmem.machine import hook_log

TASK = "Build every step, and leave tax.py alone."


def output(step):
    return "".join(f"step {step} printed line {line}\n" for line in range(200))


class Claude:
    """A session's transcript, and the entries that the mod would make of its context."""

    def __init__(self, capsys, monkeypatch):
        self.session = str(uuid.uuid4())
        self.path = Path.home() / ".claude" / "projects" / "shop" / f"{self.session}.jsonl"
        self.path.parent.mkdir(parents=True)
        self.entries = []
        self.capsys = capsys
        self.monkeypatch = monkeypatch
        self.steps = 0

    def row(self, role, content, entry, is_written=True, **more):
        row_id = str(uuid.uuid4())
        message = {"id": f"msg_{self.steps}", "content": content}
        row = {"type": role, "uuid": row_id, "sessionId": self.session, "cwd": os.getcwd(), "message": message}
        if is_written:
            with self.path.open("a") as file:
                file.write(json.dumps(row | {"timestamp": datetime.now(UTC).isoformat()} | more) + "\n")
        self.entries.append({"role": role, "id": row_id, "bytes": len(str(content))} | entry)

    def say(self, text, role="user", **more):
        self.steps += 1
        self.row(role, text, {"text": text}, **more)

    def work(self, count, is_written=True):
        for _ in range(count):
            self.steps += 1
            call_id = f"toolu_{self.steps}"
            call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": f"make {self.steps}"}}
            result = {"type": "tool_result", "tool_use_id": call_id, "content": output(self.steps)}
            self.row("assistant", [call], {"calls": [call_id]}, is_written)
            self.row("user", [result], {"role": "tool", "answers": [call_id]}, is_written)

    def ask(self, occasion="compaction", **more):
        request = {"session_id": self.session, "occasion": occasion, "entries": self.entries} | more
        self.monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(request).encode())))
        assert fold_hook.main(["claude-code", "--fold"]) == 0
        return json.loads(self.capsys.readouterr().out or "null")

    def compact(self):
        """Keep what the answer says. As in the host, the rows that stay get new ids."""
        cut = self.ask(unfold_call="unfold(HANDLE)")
        kept = [self.entries[index] for index in cut["carried"]] + self.entries[cut["start"] :]
        self.entries = []
        self.say(cut["text"], rowSource="hook")
        self.entries += [entry | {"id": str(uuid.uuid4())} for entry in kept]
        return cut["text"]

    def event(self, name, **more):
        event = {"hook_event_name": name, "session_id": self.session, "transcript_path": str(self.path)} | more
        hook.run(["claude-code"], lambda: json.dumps(event).encode())
        return self.capsys.readouterr().out


@pytest.fixture
def claude(capsys, monkeypatch):
    session = Claude(capsys, monkeypatch)
    session.say(TASK)
    return session


def folded_texts(memory, text):
    def behind(handle):
        found = memory.peek(handle)
        return [turn.text for turn in found.turns] + [text for inner in found.folds for text in behind(inner)]

    return [text for handle in re.findall(r"(?m)^fold_\w+", text) for text in behind(handle)]


def test_through_many_folds_each_output_is_either_kept_or_behind_the_map_once(claude, memory):
    for _ in range(4):
        claude.work(12)
        text = claude.compact()

        kept = [output(int(entry["answers"][0][6:])) for entry in claude.entries if "answers" in entry]
        folded = [each for each in folded_texts(memory, text) if "printed" in each]
        assert folded + kept == [output(step) for step in dict.fromkeys(outputs_so_far(claude))]
        assert [entry.get("text") for entry in claude.entries[:2]] == [text, TASK]
        assert 0 < len(kept) < 8
    assert re.search(r"call unfold\(fold_\w+\)", text)


def outputs_so_far(claude):
    return map(int, re.findall(r'"tool_use_id": "toolu_(\d+)"', claude.path.read_text()))


def test_a_cut_prefers_the_start_of_a_users_turn(claude):
    claude.work(20)
    claude.say("Done.", "assistant")
    claude.say("Now the rest.")
    claude.work(5)

    cut = claude.ask()

    assert (claude.entries[cut["start"]]["text"], cut["carried"]) == ("Now the rest.", [])
    assert f"turn 1: {TASK}" in cut["text"]


def test_the_persons_request_stays_though_a_notice_came_after_it(claude):
    claude.work(10)
    claude.say("<task-notification>The build has finished.</task-notification>")
    claude.work(20)

    assert [claude.entries[index]["text"][:6] for index in claude.ask()["carried"]] == [TASK[:6], "<task-"]


def test_nothing_is_folded_that_the_transcript_does_not_have_yet(claude):
    claude.work(10)
    written = len(claude.entries)
    claude.work(10, is_written=False)

    assert claude.ask()["start"] == written


def test_a_hosts_own_notice_of_an_error_does_not_stop_a_fold(claude):
    claude.work(1)
    claude.say("API Error: overloaded", "assistant", isApiErrorMessage=True)
    claude.say("Try again.")
    claude.work(12)

    assert claude.ask()["start"] > 10


@pytest.mark.parametrize("with_calls", [False, True])
def test_turns_that_a_pause_left_out_are_not_folded(with_calls, claude, cli):
    claude.work(1)
    cli("pause")
    claude.say("A private question.")
    claude.work(1) if with_calls else claude.say("A private answer.", "assistant")
    assert claude.ask() == {}
    cli("pause", "--off")
    claude.say("Back to work.")
    claude.work(20)

    assert claude.ask() == {}


@pytest.mark.parametrize("variable", ["FOLDMEM_DISABLE", "FOLDMEM_EXCLUDE"])
def test_the_host_compacts_where_foldmem_is_off(variable, claude, memory, monkeypatch):
    claude.work(12)
    monkeypatch.setenv(variable, os.getcwd())

    assert claude.ask() == {}
    assert memory.sessions() == []


def test_a_map_does_not_quote_what_was_muted(claude, memory):
    claude.say("Understood.", "assistant")
    claude.say("Now the rest.")
    claude.work(12)
    claude.event("Stop")
    memory.mute(next(iter(memory.session(claude.session).turns())).id)

    assert "tax.py" not in claude.compact()


def test_the_hook_adds_no_second_map_after_a_fold_but_does_after_a_summary(claude):
    claude.work(12)
    claude.compact()
    assert claude.event("SessionStart", source="compact") == ""

    claude.event("PreCompact")
    assert "fold_" in claude.event("SessionStart", source="compact")


@pytest.mark.sqlite
def test_with_the_store_locked_the_host_compacts_and_doctor_says_why(claude, memory, home, monkeypatch):
    monkeypatch.setattr(occasions, "LOCK_SECONDS", 0.01)
    claude.work(12)
    with closing(sqlite3.connect(home / "memory.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert claude.ask() is None

    assert hook_log.last("claude-code", "error").text.startswith("could not fold: ")


def test_before_a_request_the_same_cut_is_given_until_the_history_outgrows_it(claude):
    claude.work(12)
    assert claude.ask("request", limit=30_000) == {}
    first = claude.ask("request", limit=30_000, used_tokens=25_000)
    claude.work(2)
    assert claude.ask("request", limit=30_000, used_tokens=9_000) == first

    claude.work(20)
    assert claude.ask("request", limit=30_000)["start"] > first["start"]


def test_status_why_and_doctor_show_the_folds(claude, cli):
    cli("install", "claude", "--fold", "--yes")
    assert "folding: on; it has not folded yet" in cli("doctor").out
    claude.work(12)
    text = claude.compact()
    unfolding = {"type": "tool_use", "id": "toolu_u", "name": "mcp__foldmem__unfold", "input": {}}
    claude.row("assistant", [unfolding], {})
    claude.row("user", [{"type": "tool_result", "tool_use_id": "toolu_u", "content": "Text."}], {})
    claude.event("Stop")

    folded = cli("status", "--json").json["folded"]
    assert (folded["folds"], folded["unfolds"]) == (1, 1)
    assert f"-{folded['turns']}," in text
    assert re.search(rf"Folded +{folded['turns']} turns .*\nUnfolded +1 time", cli("status").out)
    assert re.search(r"fold_\w+", text)[0] in cli("why").out
    assert re.search(rf"folding: on; last folded .*, session {claude.session}", cli("doctor").out)
