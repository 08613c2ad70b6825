"""Odd or oversized input either stays out, or leaves a store that can be read, exported and synced."""

import io
import json
import sys

import pytest

import foldmem
from foldmem.formats import text_files
from foldmem.machine import files
from foldmem.readers import jsonl_tail
from foldmem.transfer import import_files, inputs

AT = "2026-03-01T10:00:00Z"
HEADER = {"type": "foldmem", "version": 1}
SESSION = {"type": "session", "name": "s", "started": AT, "last_active": AT, "goal": "", "state": "open"}
SESSION |= {"turns": 0, "tokens": 0}
NOTE = {"type": "note", "id": "note_" + "0" * 16, "number": 0, "text": "fine", "at": AT}
OPERATION = {"type": "operation", "origin": "o", "sequence": 1, "clock": 1, "kind": "erase", "subject": "", "at": AT}


def said(text, **more):
    return {"type": "user", "sessionId": "s", "message": {"content": text}} | more


def copied(memory, tmp_path):
    """The turns that reach another namespace by way of an export."""
    memory.export(tmp_path / "out.jsonl")
    with foldmem.open(namespace="copy") as copy:
        return copy.ingest(tmp_path / "out.jsonl").turns


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (NOTE | {"id": "mine"}, "not the id of a note"),
        (NOTE | {"type": "entry", "kind": "task", "id": "fact_" + "0" * 16}, "not the id of a task"),
        (NOTE | {"text": "x" * 16_001}, "over the limit"),
        (SESSION | {"goal": "x" * 16_001}, "over the limit"),
        (SESSION | {"context_size": 1}, "out of range"),
        (OPERATION | {"detail": {"ids": [[]]}}, "a list of names"),
        (OPERATION | {"kind": "skill-use", "detail": {}}, '"session" is missing'),
    ],
)
def test_an_export_with_an_odd_record_is_refused_before_any_is_written(memory, transcript, monkeypatch, record, cause):
    monkeypatch.setattr(import_files, "BATCH_BYTES", 1)
    with pytest.raises(foldmem.BadInput, match=f"line 3: .*{cause}"):
        memory.ingest(transcript(HEADER, SESSION, record))
    assert memory.namespaces() == []


def test_another_tool_s_record_that_could_not_be_exported_is_refused(memory, transcript):
    with pytest.raises(foldmem.BadInput, match='"model" is'):
        memory.ingest(transcript({"sessionId": "s", "model": "a\0", "messages": []}))
    turn = {"role": "user", "blocks": [{"kind": "image", "mediaType": [], "data": "AAAA"}]}
    with pytest.raises(foldmem.BadInput, match='"mediatype" is'):
        memory.ingest(transcript({"type": "node", "node": {"id": "a", "turn": turn}}))


def test_another_tool_s_entry_past_the_limit_is_reported_and_stops_nothing(memory, transcript):
    entries = [{"content": "x" * 16_001, "type": "master_context"}, {"content": "Deploys are manual"}]
    done = memory.ingest(transcript({"memoryKey": "k", "entries": entries}))
    assert (done.others, memory.master()) == ({"ticket": 1}, "")
    assert "16,001 bytes" in done.skipped[0]


def test_what_was_pooled_is_not_said_to_be_skipped(cli, transcript):
    paths = [transcript({"memoryKey": key, "entries": []}, name=key) for key in "ab"]
    assert cli("import", *paths).out.startswith('Pooled 2 of orager\'s memory keys in one namespace: "a", "b"\n')


@pytest.mark.parametrize("folder", ["a\0b", "a\ud800", "a/" * 9_000], ids=["NUL", "surrogate", "long"])
def test_a_host_s_session_in_an_impossible_folder_is_unfiled(memory, transcript, folder):
    assert memory.ingest(transcript(said("hi", cwd=folder))).namespaces == ["unfiled"]


@pytest.mark.parametrize("count", [1, 1 << 60])
def test_a_host_s_odd_count_spoils_no_window_or_export(transcript, tmp_path, count):
    counts = {
        "type": "token_count",
        "info": {"model_context_window": count, "last_token_usage": {"total_tokens": count}},
    }
    events = [{"type": "user_message", "message": "hi"}, counts]
    with foldmem.open(namespace="shop") as memory:
        memory.ingest(transcript(*({"type": "event_msg", "payload": event} for event in events)))
        assert memory.session("chat").window().turns == 1
        assert copied(memory, tmp_path) == 1


def test_spaces_in_a_name_stop_no_import(memory, transcript, tmp_path):
    assert memory.ingest(transcript({"role": "user", "text": "hi"}, name="9\u202fAM .jsonl")).sessions == ["9 AM "]
    assert copied(memory, tmp_path) == 1


def test_a_host_s_line_past_the_limit_is_passed_over_once_it_is_whole(transcript, monkeypatch):
    monkeypatch.setattr(jsonl_tail, "RECORD_BYTES", 200)
    whole = (path := transcript(said("before"), said("x" * 900), said("after"))).read_bytes()
    with foldmem.open(namespace="shop") as memory:
        path.write_bytes(whole[:600])
        assert memory.ingest(path).skipped == []
        path.write_bytes(whole)
        assert "line over" in memory.ingest(path).skipped[0]
        assert [turn.text for turn in memory.session("s").turns()] == ["before", "after"]


@pytest.mark.parametrize(
    "document",
    [[], {"memoryKey": "k"}, {"sessionId": "s", "projectHash": "h"}, {"info": {"id": "ses_1"}}],
    ids=["messages", "orager", "gemini", "opencode"],
)
def test_a_document_past_the_limit_is_refused_unread(cli, tmp_path, document):
    with (tmp_path / "big.json").open("w") as file:
        file.write(json.dumps(document, indent=1) + "\n \n,\n")
        file.truncate(text_files.RECORD_BYTES + 1)
    ran = cli("import", tmp_path / "big.json")
    assert "over the limit of 256 MB" in ran.out + ran.err


def test_a_pipe_past_the_limit_is_refused(cli, monkeypatch):
    monkeypatch.setattr(inputs, "PIPE_BYTES", 100)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"y\n" * 51)))
    assert "for a pipe" in cli("import", "-").err


def test_a_failed_write_names_its_file_and_leaves_the_old_one(session, cli, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.jsonl").write_text("old")
    monkeypatch.setattr(files.os, "fsync", full)
    assert cli("export", "-o", path).err == f"foldmem: {path.resolve()}: No space left on device.\n"
    assert path.read_text() == "old"
